"""Only what changed is built, and built facts are fetched from the storage."""

import json
import shutil

import pytest

from elt.storage.directory import DirectoryStore
from elt.transform import build, pieces
from lakehouse.pipeline import steps
from tests.support.child import Boundary, Child
from tests.support.site import ON_BOTH, object_key
from tests.support.source import ago, at

FACTS = {"fct_samples", "fct_row_audit_daily"}
ROLLUP = """{{ config(access='protected', contract={'enforced': false}) }}
select dt, {{ total('calls') }} as calls from {{ ref('fct_samples') }}
where dt in (select dt from {{ source('archive', 'build_days') }})
group by dt
"""
MART = """{{ config(materialized='table', access='protected', contract={'enforced': false}) }}
select sum(calls) as calls from {{ ref('int_calls') }}
"""
CHILD = ROLLUP.replace("{{ total('calls') }}", "(select count(*) from archive.health_sample)")
NO_SEVENS = "select * from {{ ref('fct_samples') }} where calls = 7 and dt in (from archive.build_days)"
MACROS = """
{% macro total(column) %}{{ summed(column) if is_incremental() else 'sum(calls)' }}{% endmacro %}
{% macro summed(column) %}sum({{ column }}){% endmacro %}
"""
DAYS = [ago(3), ago(2), ago(1)]


def edit(site, name, old, new):
    [path] = site.settings.dbt_project.rglob(name)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def rows(site):
    return [site.lake(f"from {table} order by all") for table in (*sorted(FACTS), "mart_total")]


def files(site, folder):
    return {key for key in site.store.tags(folder) if key.endswith(".parquet")}


@pytest.fixture
def three_days(site, source):
    for day in DAYS:
        source.fill(day, 1, 2)
    site.start_with("run")


@pytest.fixture
def computed(monkeypatch):
    """Each model that dbt runs from now on, with the days that it is given."""
    import duckdb

    seen, run_dbt = {}, build.run_dbt

    def watched(dbt, args):
        result = run_dbt(dbt, args)
        with duckdb.connect(dbt.warehouse, config=dbt.duckdb_config) as con:
            given = [day for (day,) in con.sql("from archive.build_days order by dt").fetchall()]
        for each in result:
            if given or each.node.config.materialized != "incremental":
                seen.setdefault(each.node.name, []).extend(given)
        return result

    for module in (build, pieces):
        monkeypatch.setattr(module, "run_dbt", watched)
    return seen


def test_each_edit_builds_what_it_changes_and_no_more(site, three_days, computed):
    project = site.settings.dbt_project
    for name, text in {"models/int_calls": ROLLUP, "models/int_all": MART, "macros/sums": MACROS}.items():
        (project / f"{name}.sql").write_text(text)

    def after(*change):
        computed.clear()
        if change:
            edit(site, *change)
        site.command("publish")
        return {name: days for name, days in computed.items() if name not in ("int_all", "mart_total")}

    published = files(site, "lake/main/fct_samples")
    assert published and after() == {"int_calls": DAYS}
    assert after("sums.sql", "sum({{", "2 * sum({{") == {"int_calls": DAYS}
    assert after("mart_total.sql", "count(*)", "count(id)") == {} and "mart_total" in computed

    edit(site, "fct_samples.sql", "own.id,", "own.id, -- The source's id.\n{# Why. #}")
    after("models.yml", "The day's date.", "The UTC day.")
    assert computed == {}
    assert "The UTC day." in str(site.lake("select comment from duckdb_columns() where column_name = 'dt'"))
    assert files(site, "lake/main/fct_samples") == published

    audit = files(site, "lake/main/fct_row_audit_daily")
    assert after("fct_samples.sql", "own.calls,", "7::bigint as calls,") == {
        "fct_samples": DAYS,
        "int_calls": DAYS,
    }
    assert site.lake("select distinct calls from fct_samples") == [(7,)]
    assert files(site, "lake/main/fct_row_audit_daily") == audit and site.published()

    # The facts of the first logic are still stored.
    assert after("fct_samples.sql", "7::bigint as calls,", "own.calls,") == {"int_calls": DAYS}
    assert site.lake("select count(distinct calls) > 1 from fct_samples") == [(True,)]
    assert "Unused built facts removed: 3." in site.command("maintain").out
    assert len(files(site, "derived")) == len(FACTS) * len(DAYS)
    site.command("verify")


def test_a_changed_fact_keeps_no_day_that_it_cannot_build_again(site, source, three_days):
    source.purge_queries(at(ago(2), 12))
    site.remove(object_key(ago(2)))
    site.run(expect=2)
    edit(site, "mart_total.sql", "count(*)", "count(*) + 0")
    site.command("publish")
    before = rows(site)
    assert site.lake_days() == DAYS
    edit(site, "fct_samples.sql", "own.calls,", "7::bigint as calls,")
    assert str(ago(2)) in site.command("publish", expect=2).err
    assert rows(site) == before
    edit(site, "fct_samples.sql", "7::bigint as calls,", "own.calls,")
    site.command("publish")
    assert rows(site) == before


@pytest.mark.parametrize("last_built", [None, *DAYS])
def test_a_home_that_is_behind_fetches_a_frozen_day_and_the_next_as_they_were_published(
    site, source, tmp_path, last_built
):
    warehouse, older = site.settings.dbt.warehouse, tmp_path / "older.duckdb"
    for day in DAYS:
        source.fill(day, 1, 2)
    if last_built:
        site.command("run", "--to", last_built)
        shutil.copy(warehouse, older)
    if last_built == ago(1):
        source.late_row(ago(2))
    site.run()
    before = rows(site)
    source.purge_queries(at(ago(2), 12))
    site.remove(object_key(ago(2)))
    site.run(expect=2)
    site.command("maintain")
    older.replace(warehouse) if last_built else warehouse.unlink()

    site.command("publish")
    assert rows(site) == before
    with build.warehouse.connect(site.settings.dbt) as con:
        assert con.sql("from fct_samples order by all").fetchall() == before[1]
    assert "no day changed" in site.command("transform").out


def test_a_frozen_day_with_a_damaged_file_is_not_taken_in_part(site, source, three_days):
    before = rows(site)
    source.purge_queries(at(ago(2), 12))
    site.remove(object_key(ago(2)))
    site.run(expect=2)
    [key] = (key for key in files(site, "derived/fct_samples") if str(ago(2)) in key)
    site.overwrite(key, b"damaged")
    site.settings.dbt.warehouse.unlink()
    assert str(ago(2)) in site.command("publish", expect=2).err
    assert rows(site) == before
    with build.warehouse.connect(site.settings.dbt) as con:
        assert con.execute("from fct_row_audit_daily where dt = ?", [ago(2)]).fetchall() == []


@ON_BOTH
def test_a_lost_warehouse_fetches_its_facts_and_builds_only_a_damaged_one(site, three_days, computed):
    before = rows(site)
    [key] = (key for key in files(site, "derived/fct_samples") if str(ago(2)) in key)
    [other] = (key for key in files(site, "derived/fct_samples") if str(ago(1)) in key)
    site.overwrite(key, site.store.read(other)[0])
    site.settings.dbt.warehouse.unlink()
    outcome = site.command("transform")
    assert key in outcome.err and "the facts of 2 days came from the storage" in outcome.out
    assert computed.keys() == {"fct_samples", "mart_total"} and computed["fct_samples"] == [ago(2)]
    with build.warehouse.connect(site.settings.dbt) as con:
        assert con.sql("from fct_samples order by all").fetchall() == before[1]


def test_the_summaries_say_what_was_built(site, three_days):
    assert "marts were built" not in site.command("transform").out
    edit(site, "mart_total.sql", "count(*)", "count(id)")
    assert "no day changed; the marts were built again" in site.command("transform").out
    site.settings.dbt.warehouse.unlink()
    assert "the facts of 3 days came from the storage" in site.command("publish").err


def test_an_interrupted_rebuild_resumes_and_readers_keep_the_old_lake(
    site, source, three_days, monkeypatch, computed
):
    before, run_dbt = rows(site), build.run_dbt
    monkeypatch.setattr(build, "CHUNK_ROWS", 1)

    def stop_at_the_third_day(dbt, args):
        if len(computed.get("fct_samples", ())) == 2:
            raise MemoryError
        return run_dbt(dbt, args)

    with monkeypatch.context() as patch:
        patch.setattr(build, "run_dbt", stop_at_the_third_day)
        site.command("rebuild", "--recompute", expect=1)
    assert rows(site) == before
    assert "the facts of 2 of 3 days are built" in site.command("status").out
    source.late_row(ago(1))
    site.command("offload")
    site.command("rebuild")
    assert computed["fct_samples"] == computed["fct_row_audit_daily"] == DAYS
    assert site.published() == source.ids()
    assert "unfinished" not in site.command("status").out


def test_a_build_killed_under_one_logic_leaves_nothing_in_the_next(site, three_days):
    before = rows(site)
    edit(site, "fct_samples.sql", "own.calls,", "7::bigint as calls,")
    assert Child(site.env, "transform", kill_at=Boundary("after dbt")).outcome().status == -9
    edit(site, "fct_samples.sql", "7::bigint as calls,", "own.calls,")
    site.command("publish")
    assert rows(site) == before


def test_pieces_give_the_rows_of_one_process(site, source, three_days, computed):
    edit(
        site,
        "fct_samples.sql",
        "eve.dt = own.dt - 1",
        "eve.dt = own.dt - 1 and eve.instance_id = own.instance_id",
    )
    site.command("publish")
    before = rows(site)
    assert steps.plan_pieces(site.with_env(LAKEHOUSE_PIECE_ROWS="1").settings) == []
    shutil.rmtree(site.settings.storage / "derived")
    site.settings.dbt.warehouse.unlink()

    def plan(size):
        return json.loads(
            json.dumps(steps.plan_pieces(site.with_env(LAKEHOUSE_PIECE_ROWS=str(size)).settings))
        )

    assert plan(600) == [] and [len(piece["days"]) for piece in plan(400)] == [2, 1]
    assert len(plan(100)) == 3
    edit(site, "dbt_project.yml", "models:\n", "vars: {facts_are_per_instance: true}\nmodels:\n")
    groups = plan(100)
    assert [piece["name"] for piece in groups[2:4]] == [
        f"{ago(2)}, instances {each}" for each in ("up to 1", "from 2")
    ]
    computed.clear()
    for piece in (*groups[2:4], *plan(400)[1:]):
        assert steps.build_piece(site.settings, piece)["days"] == piece["days"]
    assert steps.build_piece(site.settings, groups[-1])["days"] == []
    computed.clear()
    site.command("publish")
    # The audit has no instances, so a group's share of it is of no use.
    assert computed["fct_samples"] == [ago(3)] and sorted(computed["fct_row_audit_daily"]) == DAYS[:2]
    with build.warehouse.connect(site.settings.dbt) as con:
        assert con.sql("from fct_samples order by all").fetchall() == before[1]


def test_a_storage_that_takes_no_facts_stops_no_publish(site, source, three_days):
    shutil.rmtree(site.settings.storage / "derived")
    (site.settings.storage / "derived").touch()
    source.late_row(ago(1))
    assert "The facts could not be stored" in site.run().err
    assert site.published() == source.ids()


def test_a_fact_whose_files_cannot_be_read_is_computed_before_its_stored_child(
    site, three_days, computed, monkeypatch
):
    (site.settings.dbt_project / "models/int_calls.sql").write_text(CHILD)
    site.command("publish")
    before, fetch = rows(site), DirectoryStore.fetch

    def refuse_the_audit(store, key, path):
        if key.startswith("derived/fct_row_audit_daily"):
            raise PermissionError(key)
        return fetch(store, key, path)

    monkeypatch.setattr(DirectoryStore, "fetch", refuse_the_audit)
    shutil.rmtree(site.settings.storage / "derived/fct_samples")
    computed.clear()
    assert "could not be read" in site.command("rebuild").err
    assert computed.keys() == {*FACTS, "mart_total"} and rows(site) == before


def test_an_edit_during_a_build_is_not_stored_as_the_old_logic(site, three_days, monkeypatch):
    before, run_dbt = rows(site), build.run_dbt

    def edit_first(dbt, args):
        edit(site, "fct_samples.sql", "own.calls,", "7::bigint as calls,")
        return run_dbt(dbt, args)

    with monkeypatch.context() as patch:
        patch.setattr(build, "run_dbt", edit_first)
        assert "changed during the build" in site.command("rebuild", "--recompute", expect=1).err
    edit(site, "fct_samples.sql", "7::bigint as calls,", "own.calls,")
    site.command("rebuild")
    assert rows(site) == before


def test_a_changed_fact_that_no_rollup_reads_must_pass_the_tests_on_its_old_days(site, three_days):
    project = site.settings.dbt_project
    (project / "tests").mkdir()
    (project / "tests/no_sevens.sql").write_text(NO_SEVENS)
    rollup = ROLLUP.replace("{{ total('calls') }}", "count(*)").replace("fct_samples", "fct_row_audit_daily")
    (project / "models/int_audits.sql").write_text(rollup)
    site.command("publish")
    before = rows(site)
    edit(site, "fct_samples.sql", "own.calls,", "7::bigint as calls,")
    for _ in range(2):
        assert "no_sevens" in site.command("publish", expect=1).err
    assert rows(site) == before


def test_a_model_that_is_no_longer_public_leaves_the_lake(site, three_days):
    edit(site, "models.yml", "name: mart_total\n", "name: mart_total\n    config: {access: protected}\n")
    site.command("publish")
    assert ("mart_total",) not in site.lake("show tables")


def test_a_fact_under_another_name_follows_its_edits(site, source, three_days):
    edit(site, "fct_samples.sql", "select\n", "{{ config(alias='renamed') }} select\n")
    site.command("publish")
    edit(site, "fct_samples.sql", "own.calls,", "7::bigint as calls,")
    site.command("publish")
    assert site.lake("select calls, count(*) from renamed group by calls") == [(7, len(source.ids()))]
