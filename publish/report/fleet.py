"""The report's instances, and the days on which each was observed."""

from collections import defaultdict
from collections.abc import Sequence

from elt.errors import UsageError
from publish.dashboards.model import Card
from publish.dashboards.words import ENGINES
from publish.report import units
from publish.report.reader import CHOSEN_INSTANCES, Reader, Row, day_number

_LABELS = {"team": "team_label", "environment": "environment", "region": "region", "cluster": "cluster_label"}


def choose_instances(reader: Reader) -> list[Row]:
    """Each instance under its latest registration. Retired ones too, since their history stays."""
    latest = "from dim_instance where instance_id = latest_instance_id $fleet"
    reader.rows(
        f"create or replace temp table {CHOSEN_INSTANCES} as select instance_id, latest_instance_id "
        f"from dim_instance where latest_instance_id in (select instance_id {latest})"
    )
    instances = reader.rows(f"{latest} order by instance_name, is_retired, instance_id desc")
    if not instances and reader.is_narrowed:
        raise UsageError(
            "The lake has no such instance: none matches all the filters. "
            '`lakehouse sql "from dim_instance"` lists names, engines and labels.'
        )
    return instances


def describe(instances: list[Row]) -> list[Row]:
    """For the browser. `key` names an instance in an address: by name, and by id too if the name is taken."""
    described, names = [], set()
    for row in instances:
        name = units.text(row["instance_name"])
        described.append(
            {
                "id": row["instance_id"],
                "key": f"{name}~{row['instance_id']}" if name in names else name,
                "instance": name,
                "engine": row["engine"].lower(),
                "engineName": ENGINES.get(row["engine"]) or units.text(row["engine"]),
                "state": "retired" if row["is_retired"] else "on" if row["collection_enabled"] else "off",
                **{label: units.text(row[column] or "") for label, column in _LABELS.items()},
            }
        )
        names.add(name)
    return described


def partly_chosen(reader: Reader) -> dict[str, list[str]]:
    """The engines and the teams of which the filters choose only some instances."""
    is_chosen = f"instance_id in (select instance_id from {CHOSEN_INSTANCES})"
    return {
        label: [
            units.text(row["value"])
            for row in reader.rows(
                f"select {value} as value from dim_instance where instance_id = latest_instance_id "
                f"group by all having bool_or({is_chosen}) and not bool_and({is_chosen}) order by all"
            )
        ]
        for label, value in {"engine": "lower(engine)", "team": "coalesce(team_label, '')"}.items()
    }


def judged_days(reader: Reader, cards: Sequence[Card]) -> dict[str, dict[int, list[list[int]]]]:
    """By card and instance, the runs of days that it judged, if that depends on the dates."""
    judged: dict[str, dict[int, list[list[int]]]] = {}
    for card in cards:
        if not (card.judged and "$period" in card.judged):
            continue
        by_instance = judged[card.key] = defaultdict(list)
        for span in reader.rows(
            f"select instance_id, {card.dates[0]} as first, {card.dates[-1]} as last "
            f"from ({card.judged}) where true $fleet order by all"
        ):
            runs = by_instance[span["instance_id"]]
            first, last = day_number(span["first"]), day_number(span["last"])
            if runs and first <= runs[-1][1] + 1:
                runs[-1][1] = max(last, runs[-1][1])
            else:
                runs.append([first, last])
    return judged


def observed_days(reader: Reader) -> dict[str, dict[int, list[list[int]]]]:
    """By source table and instance, the first and last day of each run of days that have rows."""
    runs = reader.rows(
        f"""
        select table_name, instance_id, min(dt) as first, max(dt) as last
        from (
            select
                table_name, latest_instance_id as instance_id, dt,
                dt - (dense_rank() over (partition by table_name, latest_instance_id order by dt))::int as run
            from fct_coverage_daily join {CHOSEN_INSTANCES} using (instance_id)
            where (archived_rows > 0 or reason = 'idle') and {reader.within("dt")}
        )
        group by table_name, instance_id, run
        order by all
        """
    )
    observed: dict[str, dict[int, list[list[int]]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        observed[run["table_name"]][run["instance_id"]].append(
            [day_number(run["first"]), day_number(run["last"])]
        )
    return observed
