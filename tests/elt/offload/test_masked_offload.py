"""With LAKEHOUSE_MASK_LITERALS, no file holds a literal, and changing the setting changes no row."""

import pytest

from elt.source import reader
from lakehouse.config.settings import load_settings_leniently
from lakehouse.pipeline import stages
from lakehouse.pipeline.runs import new_run
from tests.support.backup import backup as backup
from tests.support.child import Boundary, Child
from tests.support.search import files_holding
from tests.support.source import ago, at

DAY = ago(1)
SECRET = "ann@example.org"
ON = {"LAKEHOUSE_MASK_LITERALS": "true"}


def fill(source, *days):
    """Instance 1's text repeats, and instance 2's differs in every row: the two ways of reading a day."""
    source.sql("update database_instance set type = 'ORACLE'")
    for day in days:
        source.fill(day, 1, 2)
    give_literals(source)


def give_literals(source):
    source.sql(
        f"""update query_snapshot set query_text = 'select "Id" from t where mail = ''{SECRET}'' and n = '
        || case instance_id when 1 then 5 else id end"""
    )


@pytest.mark.slow
def test_no_file_holds_a_literal_whatever_becomes_of_its_row(site, source, backup, tmp_path):
    fill(source, ago(2), DAY)
    shape = f"Seq Scan(t) mail = '{SECRET}'"
    source.sql("insert into plan_snapshot values (1, 1, 'q1', 'hash', %s, %s)", shape, at(DAY, 1))
    source.sql("alter table query_snapshot alter instance_id drop not null")
    source.sql("update query_snapshot set instance_id = null where id = 7")
    home = tmp_path / "home"
    masking = site.with_real_project().with_env(**ON, LAKEHOUSE_HOME=str(home))
    said = masking.command("offload").err

    # Set aside, under drift.
    source.late_row(DAY)
    give_literals(source)
    source.sql("alter table query_snapshot alter calls type numeric")
    masking.offload()
    source.sql("alter table query_snapshot alter calls type bigint")
    said += masking.run().err + masking.command("verify").out
    assert masking.archived_ids() == [id_ for id_ in source.ids() if id_ != 7]

    # Kept apart, as a second history.
    source.sql("update query_snapshot set calls = calls + 1")
    masking.offload(DAY)
    masking.judge(DAY)
    masking.command("backup")

    keys = " ".join(backup.store.tags("raw") | backup.store.tags("control"))
    assert all(place in keys for place in ("odd_rows", "aside-000", "control/apart"))
    assert {row["query_text"] for row in masking.archived()} == {
        'select "Id" from t where mail = ? and n = ?'
    }
    assert files_holding(SECRET, tmp_path) == []
    assert SECRET not in said + "".join(site.alerts.messages)
    # The search can see into each of these.
    found = " ".join(map(str, files_holding("where mail = ?", tmp_path)))
    assert all(
        place in found for place in ("backup/raw", "odd_rows", "apart", "warehouse.duckdb", "dim_query")
    )


def test_a_killed_offload_leaves_no_literal(site, source, home):
    fill(source, DAY)
    killed = Boundary("before store raw/query_snapshot")
    assert Child(site.env | ON, "offload", kill_at=killed).outcome().status < 0
    assert list(home.glob("scratch/*/*")) and files_holding(SECRET, home) == []
    Child(site.env, "offload", kill_at=killed).outcome()
    assert files_holding(SECRET, home / "scratch")


@pytest.mark.parametrize("masks_first", [True, False])
def test_changing_the_setting_doubles_no_row_and_raises_no_alarm(
    site, source, backup, masks_first, monkeypatch
):
    monkeypatch.setattr(reader, "_SPOOL_MEMORY_BYTES", 100)
    fill(source, DAY)
    source.sql("alter table query_snapshot alter instance_id drop not null")
    source.sql("update query_snapshot set instance_id = null where id = 7")
    site.env["LAKEHOUSE_SOURCE_RETENTION_DAYS"] = "1"
    first, then = (site.with_env(**ON), site)[:: 1 if masks_first else -1]
    first.offload()
    first.command("backup")
    odd_files = site.store.tags("raw/odd_rows")

    # With a row gone, only the rows themselves can show the gate that all is archived.
    source.purge_queries(at(DAY, 0.1))
    assert then.judge(DAY).admitted
    source.sql(
        "insert into query_snapshot select id + 1000, instance_id, captured_at + '1 s', query_id, query_text,"
        " calls, total_time_ms, rows_examined from query_snapshot where id in (20, 80)"
    )
    assert not then.judge(DAY).admitted
    then.offload()
    assert site.archived_ids() == [*(id_ for id_ in range(1, 97) if id_ != 7), 1020, 1080]
    assert then.judge(DAY).admitted
    then.command("backup")
    assert backup.archived() == site.archived()
    assert site.store.tags("raw/odd_rows") == odd_files
    odd_row, late_rows = site.alerts.messages
    assert "id 7" in odd_row and "2 source rows" in late_rows


def test_a_text_that_was_really_changed_is_still_kept_as_another_version(site, source):
    fill(source, DAY)
    masking = site.with_env(**ON)
    masking.offload()
    source.sql("update query_snapshot set query_text = 'delete from t where n = 5' where id = 1")
    masking.offload()
    assert [row["revision"] for row in site.archived() if row["id"] == 1] == [0, 1]


def test_rows_are_saved_and_masked_while_the_registry_cannot_be_read(site, source):
    masking = site.with_env(**ON, LAKEHOUSE_STATEMENT_TIMEOUT_SECONDS="1")
    fill(source, ago(2))
    masking.offload()
    source.queries(DAY, 1, 2)
    source.sql("alter table query_snapshot drop constraint if exists query_snapshot_instance_id_fkey")
    source.queries(DAY, 3)
    give_literals(source)
    source.sql("alter table database_instance rename type to kind")
    stages.offload(masking.settings, new_run("offload", DAY, DAY))
    texts = {(row["instance_id"], row["query_text"][:11]) for row in site.archived()}
    assert texts == {(1, 'select "Id"'), (2, 'select "Id"'), (3, "select ? fr")}


@pytest.mark.parametrize(("value", "masks"), [("TRUE", True), ("off", False), ("", False), ("ture", True)])
def test_a_misspelt_setting_masks_and_is_reported(value, masks):
    settings = load_settings_leniently({"LAKEHOUSE_MASK_LITERALS": value})
    assert (settings.mask_literals, bool(settings.problems)) == (masks, value == "ture")
