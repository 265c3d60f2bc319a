"""A card's SQL. `{{name}}` is a filter's value, and `[[...]]` is left out while its filter is unset.

That much is Metabase's own syntax. These shorthands are expanded first:

    $fleet                   the filters that choose instances, on `instance_id`
    $query                   the query filter
    $dates(day)              the two date filters
    $dates(first, last)      the same, for rows that span days. A NULL `last` is still open
    $period(day, N)          as $dates, and the newest N days while they are unset
    $period(first, last, N)
    $first_day(N)            the first day of that period
    $last_day                its last
    $newest_day              the newest published day
    $is_now                  whether the dates include that day
    $facts(table)            a fact table under each instance's latest id, which is the one that verdicts use
"""

import re
from collections.abc import Mapping

from publish.dashboards.model import Card
from publish.dashboards.observed import why_empty as why_empty  # Released under this module.

FILTERS = {
    "instance": "Instance",
    "engine": "Engine",
    "team": "Team",
    "environment": "Environment",
    "region": "Region",
    "cluster": "Cluster",
    "query": "Query id",
    "kind": "Evidence for",
    "from": "From",
    "to": "To",
    "before": "Before",
    "after": "After",
}
DATE_FILTERS = ("from", "to")
# What each filter that chooses instances compares in dim_instance. As in the commands, `none` is no label.
FLEET_FILTERS = {
    "instance": "instance_name",
    "engine": "engine",
    "team": "coalesce(team_label, 'none')",
    "environment": "coalesce(environment, 'none')",
    "region": "coalesce(region, 'none')",
    "cluster": "coalesce(cluster_label, 'none')",
}

_FLEET = " ".join(
    f"[[and instance_id in (select instance_id from dim_instance where {value} in ({{{{{name}}}}}))]]"
    for name, value in FLEET_FILTERS.items()
)
# The driver binds a date as a timestamp.
_FROM, _TO = "cast({{from}} as date)", "cast({{to}} as date)"
# Each may use those that follow it.
_SHORTHANDS = {
    r"\$fleet\b": _FLEET,
    r"\$query\b": "[[and query_id in ({{query}})]]",
    r"\$facts\((\w+)\)": (
        r"(select facts.* replace (latest_instance_id as instance_id) "
        r"from \1 as facts join dim_instance using (instance_id))"
    ),
    r"\$is_now\b": f"(true [[and {_FROM} <= $newest_day]] [[and {_TO} >= $newest_day]])",
    r"\$dates\((\w+)\)": rf"[[and \1 >= {_FROM}]] [[and \1 <= {_TO}]]",
    r"\$dates\((\w+), (\w+)\)": rf"[[and coalesce(\2, $newest_day) >= {_FROM}]] [[and \1 <= {_TO}]]",
    r"\$period\((\w+), (\d+)\)": r"and \1 >= $first_day(\2) and \1 <= $last_day",
    r"\$period\((\w+), (\w+), (\d+)\)": r"and coalesce(\2, $last_day) >= $first_day(\3) and \1 <= $last_day",
    r"\$first_day\((\d+)\)": rf"coalesce([[{_FROM},]] $last_day - \1 + 1)",
    r"\$last_day\b": f"coalesce([[{_TO},]] $newest_day)",
    r"\$newest_day\b": "(select max(dt) from pipeline_published_days)",
}
_VARIABLE = re.compile(r"\{\{(\w+)\}\}")


def card_sql(card: Card, sql: str, keep: str = "position = 1") -> str:
    """One of the card's queries, whole.

    `keep` chooses among its subjects, by their `position` in the fleet and their `place` in their instance.
    """
    if card.subjects:
        ranked = f"select *, row_number() over () as position from (\n{card.subjects})"
        placed = (
            f"select *, rank() over (partition by instance_id order by position) as place from ({ranked})"
        )
        sql = f"with chosen as (select * exclude (place) from ({placed}) where {keep})\nfrom (\n{sql})"
    return expand(sql)


def expand(sql: str) -> str:
    """Without the shorthands."""
    for shorthand, meaning in _SHORTHANDS.items():
        sql = re.sub(shorthand, meaning, sql)
    return sql.strip()


def filters_in(sql: str) -> list[str]:
    used = set(_VARIABLE.findall(sql))
    return [name for name in FILTERS if name in used]


def bind(sql: str, values: Mapping[str, object]) -> tuple[str, list[object]]:
    """The statement and its parameters, as Metabase would make them. A list or tuple is several values."""
    listed = {name: value if isinstance(value, list | tuple) else [value] for name, value in values.items()}
    given = {name: each for name, each in listed.items() if each}
    sql = re.sub(
        r"\[\[(.*?)\]\]",
        lambda clause: clause[1] if set(_VARIABLE.findall(clause[1])) <= set(given) else "",
        sql,
        flags=re.DOTALL,
    )
    statement = _VARIABLE.sub(lambda variable: ", ".join("?" * len(given[variable[1]])), sql)
    return statement, [value for name in _VARIABLE.findall(sql) for value in given[name]]
