"""`lakehouse findings` and `ack`, on a copy of the demo's lake and its records."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from markdown_it import MarkdownIt
from prometheus_client.parser import text_string_to_metric_families

from elt.archive.backup.records import merge
from elt.errors import LakehouseError
from elt.findings import acks, history
from elt.findings.rows import read_rows, rows_hash, stored_rows
from lakehouse.answers.findings.evidence import read_detail
from lakehouse.answers.findings.reading import rows_of
from lakehouse.config.settings import load_settings
from lakehouse.pipeline.finding_history import recover
from lakehouse.upkeep.acknowledgements import acknowledge
from lakehouse.upkeep.record_schemas import fits_schema
from publish.lake import connect
from publish.lock import locked
from tests.support.demo_lake import copy_lake
from tests.support.small_lake import command, read_lake, write_lake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]

HOSTILE = '=1+1 <img src=x> [a](https://b.example) *c* _d_ `e` | "f" \\ &amp;\n# g \x1b[31m'


class Copy:
    def __init__(self, env, capsys):
        self.env, self.capsys, self.settings = env, capsys, load_settings(env)
        [(self.urgent,)] = read_lake(self.settings, "select finding_id from mart_findings where priority = 1")

    def __call__(self, *args, status=0):
        outcome = command(self.capsys, self.env, *map(str, args))
        assert outcome.status == status, outcome.err
        return outcome.err if status else outcome.out

    def rows(self, *args):
        return json.loads(self("findings", "--format", "json", *args))

    def metrics(self):
        families = text_string_to_metric_families(self("findings", "--format", "prometheus"))
        return {family.name.removeprefix("lakehouse_"): family.samples for family in families}

    def matches_the_records(self):
        with connect(self.settings.lake) as con:
            return rows_hash(read_rows(con)) == rows_hash(stored_rows(self.settings.store))


@pytest.fixture
def lake(demo, tmp_path, capsys):
    return Copy(copy_lake(demo, tmp_path), capsys)


def test_an_acknowledgement_shows_at_once_and_its_undo_leaves_no_trace(lake, demo):
    before, until = lake.rows("--all"), demo.today + timedelta(3)
    assert before == json.loads(lake("sql", "from mart_findings order by priority", "--format", "json"))

    lake("ack", lake.urgent.upper(), "--reason", "known", "--until", until)
    assert lake.rows() == [row for row in before[1:] if row["state"] != "acknowledged"]
    changed = {"state": "acknowledged", "ack_reason": "known", "ack_until_dt": str(until)}
    assert lake.rows(lake.urgent) == [before[0] | changed]
    assert lake.matches_the_records()

    lake("ack", lake.urgent, "--undo")
    assert lake.rows("--all") == before and lake.matches_the_records()


def test_an_acknowledgement_waits_for_a_run_that_holds_the_lake(lake):
    with ThreadPoolExecutor() as pool:
        with locked(lake.settings.lake):
            done = pool.submit(acknowledge, lake.settings, [lake.urgent], "known", None, False)
            assert wait([done], timeout=0.7).not_done and len(acks.read_acks(lake.settings.store)) == 1
        assert "Acknowledged" in done.result()[0]


def test_mistakes_are_named_and_record_nothing(lake, tmp_path):
    [(ended,)] = read_lake(lake.settings, "select min(finding_id) from mart_finding_history where is_fixed")
    for args, words in [
        (("ack", lake.urgent, lake.urgent[:-1], "--reason", "x"), f"The nearest are: {lake.urgent}"),
        (("ack", lake.urgent), "--reason is missing"),
        (("ack", lake.urgent, "--reason", " "), "--reason is empty"),
        (("ack", lake.urgent, "--reason", "x", "--until", "yesterday"), "has passed"),
        (("ack", lake.urgent, "--undo"), "not acknowledged"),
        (("ack", ended, "--reason", "x"), "ended on"),
        (("findings", lake.urgent, "--since", "yesterday"), "Leave out --since"),
        (("findings", "--format", "prometheus", "--team", "comerce"), "The nearest are: commerce"),
    ]:
        assert words in lake(*args, status=64)
    assert len(acks.read_acks(lake.settings.store)) == 1


def test_a_digest_has_only_what_changed_from_its_day_on(lake, demo):
    yesterday = str(demo.today - timedelta(1))
    rows = lake.rows("--since", yesterday)
    days = {"new": "first_seen_dt", "worse": "worsened_dt", "resolved": "resolved_dt"}
    assert {"new", "resolved"} <= {row["change"] for row in rows}
    assert {row[days[row["change"]]] for row in rows} == {yesterday}
    assert all(row["state"] != "ongoing" for row in rows)
    assert len(lake.rows("--since", "2020-01-01")) > len(rows)

    write_lake(lake.env, "update mart_finding_history set returned_dt = as_of_dt where state = 'ongoing'")
    assert "Back on the list" in lake("findings", "--since", "today")


def test_every_open_finding_has_evidence(lake):
    with connect(lake.settings.lake) as con:
        query = "select distinct on (kind) * from mart_finding_history where resolved_dt is null"
        details = {
            row["kind"]: read_detail(con, [row], ZoneInfo("Asia/Seoul")) for row in rows_of(con.sql(query))
        }
    assert len(details) >= 10
    assert [kind for kind, detail in details.items() if not detail.evidence] == []
    assert details["plan_regression"].evidence[0]["flipped"].endswith(" KST")


def test_text_stays_text_in_every_format(lake):
    quoted = HOSTILE.replace("'", "''")
    edit = f"update mart_findings set subject = '{quoted}', reason = '{quoted}' where priority = 1"
    write_lake(lake.env, edit, edit.replace("mart_findings", "mart_finding_history"))
    shown = HOSTILE.replace("\x1b", "\\x1b")

    assert "\x1b" not in lake("findings") + lake("findings", lake.urgent)
    assert next(csv.DictReader(io.StringIO(lake("findings", "--format", "csv"))))["subject"] == "'" + shown
    assert lake.metrics()["finding"][0].labels["subject"] == shown
    for args in ((), (lake.urgent,)):
        blocks = MarkdownIt().parse(lake("findings", *args, "--format", "markdown"))
        inline = [token for block in blocks for token in block.children or ()]
        assert {token.type for token in inline} == {"text", "strong_open", "strong_close", "code_inline"}
        assert sum(shown.replace("\n", " ") in token.content for token in inline) == 2


def test_metrics_count_the_findings_and_outlast_the_lake(lake):
    metrics = lake.metrics()
    assert (
        sum(sample.value for sample in metrics["findings"])
        == len(metrics["finding"]) + 1
        == len(lake.rows("--all"))
    )
    assert [metrics[name][0].value for name in ("last_run_failed", "held_days")] == [0, 0]

    lake.settings.lake.catalog.unlink()
    metrics = lake.metrics()
    assert {sample.labels["part"]: sample.value for sample in metrics["readable"]} == {
        "lake": 0,
        "storage": 1,
    }
    assert "findings" not in metrics and metrics["last_success_timestamp_seconds"][0].value > 0


def test_lost_records_come_back_from_the_lake_and_a_damaged_one_is_an_error(lake):
    store = lake.settings.store
    (lake.settings.storage / history.KEY).write_text('{"format_version": 1, "episodes": 3}')
    with pytest.raises(LakehouseError, match=r"history\.json is damaged.*lakehouse restore"):
        stored_rows(store)

    for key in (history.KEY, acks.KEY):
        (lake.settings.storage / key).unlink()
    with connect(lake.settings.lake) as con:
        assert [recover(con, store), recover(con, store)] == [True, False]
    assert lake.matches_the_records()


def test_a_backup_merges_the_records_to_their_later_state(lake):
    def read(key):
        record = json.loads(lake.settings.store.read(key)[0])
        del record["format_version"]
        return record

    older = {key: read(key) for key in (history.KEY, acks.KEY)}
    lake("ack", lake.urgent, "--reason", "known")
    ended = next(each for each in history.read_episodes(lake.settings.store).values() if each.resolved_dt)
    history.save_episodes(lake.settings.store, [ended.model_copy(update={"resolved_dt": None})])

    for key, old in older.items():
        assert merge(old, read(key)) == merge(read(key), old) == read(key) != old
        assert fits_schema(key, old) and not fits_schema(key, {"other": 1})
