"""Puts every card, with all of its filters set, through the stand-in for Metabase and the real JDBC library.

    python -m tests.support.cards STACK_FOLDER

does that on the lake of a running `make stack`, whose folder it prints as "Logs". It runs the appliance's own
`provision`, so it waits for the first publish.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from lakehouse.local.stack import SETTINGS_FILE
from publish.dashboards.sql import FLEET_FILTERS
from publish.metabase.cards import Question, filter_type, target
from publish.metabase.provision import dashboard_questions
from tests.support.metabase import FakeMetabase

QUESTIONS = list(dict.fromkeys(each for shown in dashboard_questions().values() for each in shown))
_NUMBER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL.*")


class Cards:
    """The cards of a provisioned stand-in."""

    def __init__(self, metabase: FakeMetabase) -> None:
        self.metabase = metabase
        [self.driver] = metabase.drivers.values()
        [self.instance] = self.driver.execute(
            "from dim_instance join fct_query_daily using (instance_id) "
            "where instance_id = latest_instance_id order by delta_total_time_ms desc nulls last limit 1"
        )

    def saved(self, question: Question) -> dict:
        stamp = f"provision as {question.key},"
        [card] = [each for each in self.metabase.items["card"].values() if stamp in each["description"]]
        return card

    def result(self, question: Question, **filters) -> dict:
        given = [
            {"type": filter_type(name), "target": target(name), "value": v} for name, v in filters.items()
        ]
        answer = self.metabase.call("POST", f"card/{self.saved(question)['id']}/query", {"parameters": given})
        assert answer["status"] == "completed", (question.key, filters, answer)
        return answer["data"]

    def check(self, question: Question) -> int:
        """Runs it with filters that match the busiest instance, and returns the number of its rows."""
        labels = {
            "team": "team_label",
            "cluster": "cluster_label",
            "instance": "instance_name",
            "query": "query_id",
        }
        values = {
            name: [self.instance.get(labels.get(name, name)) or "none", "it's nobody"]
            for name in (*FLEET_FILTERS, "query")
        } | {"kind": [(*question.card.evidence_for, "capacity")[0]], "from": "1999-01-01", "to": "2999-01-01"}
        result = self.result(question, **{name: values[name] for name in question.filters if name in values})
        _check_settings_fit(self.saved(question), result["cols"])
        return len(result["rows"])


def _check_settings_fit(card: dict, columns: list[dict]) -> None:
    """The browser silently drops a setting that names no column, or a column of the wrong type."""
    settings = card["visualization_settings"]
    types = {column["name"]: column["database_type"] for column in columns}
    formats = {json.loads(key)[1]: each for key, each in settings["column_settings"].items()}
    coloured = [name for rule in settings.get("table.column_formatting", []) for name in rule["columns"]]
    dimensions = settings.get("graph.dimensions", [])
    # With a second dimension, the series are named for its values.
    series = settings.get("series_settings", {}) if len(dimensions) < 2 else {}
    in_tooltip = [json.loads(key)[1] for key in settings.get("graph.tooltip_columns", [])]
    assert {*formats, *coloured, *series, *dimensions, *in_tooltip} <= set(types), card["name"]
    # A table shows any column that is not listed.
    assert [each["name"] for each in settings.get("table.columns", columns)] == list(types), card["name"]
    for name in [
        *settings.get("graph.metrics", []),
        *(n for n, each in formats.items() if "decimals" in each),
    ]:
        assert _NUMBER.fullmatch(types[name]), (card["name"], name, types[name])
    for name in dimensions[:1]:
        assert types[name].startswith(("DATE", "TIMESTAMP")), (card["name"], name, types[name])


def main(folder: Path) -> int:
    given = json.loads((folder / SETTINGS_FILE).read_bytes())
    with FakeMetabase() as metabase:
        command = [sys.executable, "-m", "lakehouse.appliance", "provision"]
        if subprocess.run(command, env=given | {"APPLIANCE_METABASE": metabase.url}, cwd=folder).returncode:
            return 1
        assert metabase.tables, "The schema sync found no table."
        cards = Cards(metabase)
        for question in QUESTIONS:
            print(f"{cards.check(question):5} rows  {question.key}")
        print(f"{len(QUESTIONS)} cards answered through JDBC, and {len(metabase.tables)} tables were synced.")
    return 0


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
