import pytest

from elt.archive.layout import ASIDE
from gate.results import Axis, Level
from tests.support.source import ago, at


def test_a_retyped_column_holds_the_day_and_its_rows_come_back_after_the_purge(site, source):
    source.fill(ago(1), 1)
    source.sql("alter table query_snapshot alter calls type numeric")
    expected = source.sql("select id, calls::bigint, captured_at from query_snapshot order by id")
    site.offload()
    verdict = site.judge(ago(1))
    assert verdict.failed == {Axis.SCHEMA_DRIFT}
    assert "calls is numeric, not bigint" in verdict.detail
    assert "cannot be accepted" in site.command("accept", ago(1), "--reason", "hurry", expect=2).err

    source.sql("delete from query_snapshot; alter table query_snapshot alter calls type bigint")
    site.offload()
    assert [(row["id"], row["calls"], row["captured_at"]) for row in site.archived()] == expected
    assert site.judge(ago(1)).axes[Axis.SCHEMA_DRIFT] is Level.PASS


@pytest.mark.parametrize(
    ("change", "column", "saved"),
    [
        ("alter calls type text using 'many'", "calls", "many"),
        ("alter calls type numeric using 1.5", "calls", "1.5"),
        ("drop rows_examined", "rows_examined", None),
    ],
)
def test_values_that_fit_no_declared_type_are_saved_as_text_and_never_guessed(
    site, source, change, column, saved
):
    source.fill(ago(1), 1, 2)
    source.sql(f"alter table query_snapshot {change}")
    site.offload()
    assert [(row[column], row["query_text"]) for row in site.archived(name=ASIDE)] == [
        (saved, "select 1")
    ] * 96
    source.sql(f"delete from query_snapshot; alter table query_snapshot drop if exists {column}")
    source.sql(f"alter table query_snapshot add {column} bigint")
    site.offload()
    assert site.archived() == []
    assert "96 rows are saved only as text" in site.judge(ago(1)).detail


@pytest.mark.parametrize(
    "change", ["alter captured_at type timestamptz", "drop captured_at", "drop instance_id"]
)
def test_even_drift_in_a_key_costs_no_row(site, source, change):
    source.sizes(ago(1), 1, 2)
    source.sql(f"alter table size_snapshot {change}")
    site.offload()
    assert len(site.archived("size_snapshot", ASIDE)) == 8
    assert Axis.SCHEMA_DRIFT in site.judge(ago(1)).failed


def test_drift_does_not_hold_a_day_that_was_whole_before_it(site, source):
    source.fill(ago(2), 1, 2)
    site.offload(ago(2))
    assert site.judge(ago(2)).admitted
    source.fill(ago(1), 1, 2)
    source.sql("alter table query_snapshot drop query_text")
    site.offload()
    assert (site.judge(ago(2)).state, site.judge(ago(1)).state) == ("passed", "held")


def test_a_new_column_warns_and_is_not_extracted(site, source):
    source.fill(ago(1), 1, 2)
    source.sql("alter table query_snapshot add api_token text default 'secret'")
    site.offload()
    verdict = site.judge(ago(1))
    assert (verdict.status, verdict.axes[Axis.SCHEMA_DRIFT]) == (Level.WARN, Level.WARN)
    assert "api_token" in verdict.detail and "api_token" not in site.archived()[0]


@pytest.mark.parametrize(
    "change",
    [
        "drop table size_snapshot",
        "alter table database_instance drop region",
        "alter table backup_run drop backup_type",
    ],
)
@pytest.mark.parametrize("seen_before", [False, True])
def test_what_an_older_dbtower_lacks_is_drift_only_if_it_was_there_once(site, source, change, seen_before):
    source.fill(ago(1), 1, 2)
    source.backup(1, at(ago(1), 2))
    if seen_before:
        site.offload(ago(2))
    source.sql(change)
    site.offload()
    assert site.judge(ago(1)).failed == ({Axis.SCHEMA_DRIFT} if seen_before else set())
