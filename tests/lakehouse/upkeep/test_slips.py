"""An operator's slips cost no row and change no number: another source, lost records, a wrong catalog."""

import shutil
from datetime import timedelta

import pytest
from psycopg2.extensions import parse_dsn

from elt import clock
from elt.archive.origin import LAKE_ID_STEP, first_days
from gate.ledger import read_ledger
from lakehouse.doctor import grants
from tests.support.roles import login
from tests.support.site import ON_BOTH, object_key
from tests.support.small_lake import write_lake
from tests.support.source import Source, ago, at

pytestmark = ON_BOTH

FACTS = "from fct_samples order by all"
INSTANCES = "select instance_id, min(dt), max(dt) from fct_samples group by 1 order by 1"
BASELINE = """create table mart_baseline_longterm as select instance_id, 'q' as query_id, 0 as dow, 0 as hour,
    instance_id // 1e12 as mean_delta_calls, 0 as stddev_delta_calls, 9 as observations
    from unnest({}) t (instance_id)"""


def everything(site):
    return site.store.tags("raw") | site.store.tags("control/manifests") | site.store.tags("control/index")


def remove_all(site, folder):
    saved = {key: site.store.read(key)[0] for key in site.store.tags(folder)}
    for key in saved:
        site.remove(key)
    return saved


def put_back(site, saved):
    for key, content in saved.items():
        stored = site.store.read(key)
        site.store.write(key, content, stored and stored[1])


def change_the_fact(site):
    """Its rows stay the same, but every day is built again from the archive."""
    model = site.settings.dbt_project / "models" / "fct_samples.sql"
    model.write_text(f"select * from ({model.read_text()})")


@pytest.fixture
def empty_dbtower(postgres, source_template):
    return lambda: Source(postgres.create_database(template=source_template))


@pytest.fixture
def clone(postgres, source):
    return lambda: Source(postgres.create_database(template=parse_dsn(source.url)["dbname"]))


@pytest.fixture
def published(site, source):
    """Three days in the lake, up to the day before yesterday."""
    for day in (4, 3, 2):
        source.fill(ago(day), 1, 2)
    site.start_with("run", "--to", ago(2))
    return site.lake(FACTS)


@pytest.fixture
def purged(site, source):
    """Twelve days in the lake, of which the source has the last six and a half."""
    for day in range(12, 0, -1):
        source.fill(ago(day), 1, 2, every=60)
    site.start_with("run")
    source.purge_queries(at(ago(7), 12))
    source.sql("delete from health_sample where sampled_at < %s", at(ago(7), 12))
    return site.lake(FACTS)


def test_another_dbtower_is_refused_before_any_write(site, source, published, empty_dbtower):
    write_lake(site.env, BASELINE.format([1]))
    before = everything(site)
    for ids, since in (((1, 2), ago(30)), ((7,), ago(30)), ((), ago(30))):
        other = empty_dbtower()
        if ids:
            other.register(*ids, since=since)
            other.fill(ago(2), *ids)
        wrong = site.with_env(LAKEHOUSE_SOURCE_URL=other.url)
        for command in ("offload", "run", "gate", "verify"):
            assert "is not the DBTower that this storage archives" in wrong.command(command, expect=64).err
    assert "lakehouse adopt" in wrong.command("doctor", expect=1).out
    for url in (other.url, login(other.url, grants.for_writer)):
        wrong = site.with_env(LAKEHOUSE_WRITEBACK_URL=url)
        assert "Nothing was written" in wrong.command("writeback", expect=64).err
        assert "Nothing was written" in wrong.command("doctor", expect=1).out
    assert other.sql("select * from baseline_longterm") == []
    assert everything(site) == before and site.lake(FACTS) == published
    site.with_env(LAKEHOUSE_WRITEBACK_URL=login(source.url, grants.for_writer)).command("writeback")


def test_a_moved_dbtower_needs_no_command(site, published, clone):
    moved = clone()
    moved.fill(ago(1), 1, 2)
    site.with_env(LAKEHOUSE_SOURCE_URL=moved.url).run()
    assert site.published() == moved.ids() and site.alerts.messages == []


@pytest.mark.parametrize(("dumped", "ran"), [(6, (20.1, 24)), (0, (10.1, 12))], ids=["later", "briefly"])
def test_a_clone_that_went_its_own_way_is_kept_apart(site, source, published, clone, dumped, ran):
    other = clone()
    for table, column in (("query_snapshot", "captured_at"), ("health_sample", "sampled_at")):
        other.sql(f"delete from {table} where {column} >= %s", at(ago(2), dumped))
        other.sql(f"select setval('{table}_id_seq', max(id)) from {table}")
    other.fill(ago(2), 1, 2, hours=ran)
    other.fill(ago(1), 1, 2, every=20)
    wrong = site.with_env(LAKEHOUSE_SOURCE_URL=other.url)
    assert "clone" in wrong.run(expect=2).err and "clone" in site.alerts.messages[0]
    wrong.command("verify", expect=2)
    assert "clone" in wrong.command("doctor", expect=1).out
    assert site.lake(FACTS) == published
    assert any(key.endswith(object_key(ago(1))) for key in site.store.tags("control/apart"))

    source.fill(ago(1), 1, 2)
    site.run()
    assert site.published() == site.archived_ids() == source.ids()


def test_an_adopted_clone_supplies_only_the_hours_that_we_lack(site, published, clone):
    other = clone()
    other.sql("update query_snapshot set calls = calls * 1000 where captured_at >= %s", at(ago(2), 12))
    other.fill(ago(1), 1, 2)
    site = site.with_env(LAKEHOUSE_SOURCE_URL=other.url)
    site.command("adopt", "--reason", "the clone is the survivor")
    site.run()
    site.run()
    assert site.lake(FACTS)[:288] == published and site.lake_days()[-1] == ago(1)
    [message] = site.alerts.messages
    assert "kept apart" in message


def test_hours_that_are_rewritten_in_place_are_never_summed(site, source, published):
    source.sql("delete from query_snapshot where captured_at >= %s", at(ago(2), 20))
    source.queries(ago(2), 1, 2, hours=(20.1, 24))
    site.command("run", "--to", ago(2))
    assert site.lake(FACTS) == published and "kept apart" in site.alerts.messages[0]
    assert "kept apart" in site.command("verify", "--to", ago(2), expect=2).out


def test_after_adopt_a_reused_id_shares_no_facts(site, source, published, empty_dbtower):
    new = empty_dbtower()
    new.register(1, engine="MONGODB", since=ago(3))
    # It ran beside the old one for an hour.
    new.fill(ago(2), 1, hours=(23.1, 23.2))
    new.fill(ago(1), 1, every=20)
    site = site.with_env(LAKEHOUSE_SOURCE_URL=new.url)
    assert f"From {ago(1)} on, id 1 is" in site.command("adopt", "--reason", "reinstalled").out
    site.run()
    expected = [(1, ago(4), ago(2)), (2, ago(4), ago(2)), (1 + LAKE_ID_STEP, ago(1), ago(1))]
    assert site.lake(INSTANCES) == expected and site.lake(FACTS)[:288] == published
    assert site.coverage(ago(1))[1].engine == "MONGODB"
    site.command("verify")
    [reuse] = site.alerts.messages
    assert "1 ids in raw/database_instance came back with other content" in reuse
    remove_all(site, "control")
    site.run()
    assert site.lake(INSTANCES) == expected and site.alerts.messages == [reuse]
    assert "Nothing needs adopting" in site.command("adopt", "--reason", "again").out
    site.with_env(LAKEHOUSE_SOURCE_URL=source.url).command("offload", expect=64)

    write_lake(site.env, BASELINE.format([1, 1 + LAKE_ID_STEP]))
    site.with_env(LAKEHOUSE_WRITEBACK_URL=login(new.url, grants.for_writer)).command("writeback")
    assert new.sql("select instance_id, round(mean_delta_calls) from baseline_longterm") == [(1, 1)]


def test_a_dbtower_can_be_adopted_before_it_has_instances(site, source, empty_dbtower):
    source.fill(ago(2), 1, 2)
    site.offload(last=ago(2))
    new = empty_dbtower()
    site = site.with_env(LAKEHOUSE_SOURCE_URL=new.url)
    site.command("adopt", "--reason", "reinstalled")
    site.offload(last=ago(2))
    new.register(1, since=ago(1))
    site.offload()
    assert first_days(site.store) == {1: ago(1)}


def test_without_its_registry_a_storage_trusts_only_the_server_that_it_last_read(site, source, clone):
    site.offload()
    site.overwrite("raw/database_instance/part-000.parquet", b"junk")
    assert "differs from its manifest" in site.command("verify", expect=2).err
    site.remove("control/spare/database_instance.copy")
    source.fill(ago(1), 1)
    site.with_env(LAKEHOUSE_SOURCE_URL=clone().url).command("offload", expect=1)
    assert site.archived() == []
    assert "repaired from the source" in site.command("offload").err
    assert site.archived_ids() == source.ids()


def test_corrected_texts_keep_no_late_rows_out(site, source):
    source.fill(ago(1), 1, hours=(0, 14))
    site.offload()
    source.sql("update query_snapshot set query_text = 'masked' where id in (5, 20)")
    source.fill(ago(1), 1, hours=(14, 24))
    site.offload()
    assert [row["id"] for row in site.archived() if row["revision"] == 0] == source.ids()


def test_a_restored_dbtower_that_gives_an_id_away_again_needs_no_command(site, source, published):
    source.sql("delete from database_instance where id = 2")
    source.register(2, since=ago(1))
    source.fill(ago(1), 1, 2)
    site.run()
    assert site.lake(INSTANCES) == [
        (1, ago(4), ago(1)),
        (2, ago(4), ago(2)),
        (2 + LAKE_ID_STEP, ago(1), ago(1)),
    ]


def test_a_lost_storage_cuts_nothing_from_the_lake_and_new_rows_are_saved(site, source, purged):
    saved = remove_all(site, "raw") | remove_all(site, "control")
    assert "the archive has lost rows" in site.command("verify", expect=2).out
    for command in ("run", "rebuild"):
        assert "lakehouse restore" in site.command(command, expect=2).err
    assert site.lake(FACTS) == purged and site.archived_ids() == source.ids()
    assert site.lake("select count(*) from pipeline_day_status") == [(12,)]
    put_back(site, saved)
    site.run()
    assert site.lake(FACTS) == purged


def test_a_lost_mount_is_not_taken_for_a_lake_to_rebuild(site, source, published):
    saved = remove_all(site, "raw") | remove_all(site, "control") | remove_all(site, "lake")
    assert "that it is mounted" in site.command("run", "--to", ago(2), expect=1).err
    remove_all(site, "raw"), remove_all(site, "control")
    source.purge_queries(at(ago(3), 0))
    source.sql("delete from health_sample where sampled_at < %s", at(ago(3), 0))
    for args in (("run", "--to", ago(2)), ("rebuild",)):
        assert "that it is mounted" in site.command(*args, expect=2).err
    put_back(site, saved)
    assert site.lake(FACTS) == published


def test_a_day_that_comes_back_with_fewer_rows_is_refused_too(site, source, published):
    remove_all(site, "raw"), remove_all(site, "control")
    source.purge_queries(at(ago(4), 3))
    assert f"rows for {ago(4)} that" in site.command("run", "--to", ago(2), expect=2).err
    assert site.lake(FACTS) == published


def test_a_published_day_leaves_only_when_an_operator_says_so(site, purged):
    site.remove(object_key(ago(10)))
    change_the_fact(site)
    assert f"rows for {ago(10)} that" in site.run(expect=2).err
    assert "is missing" in site.command("verify", expect=2).out
    assert site.lake(FACTS) == purged
    site.command("hold", ago(10), "--reason", "its object is gone")
    assert f"taken out: {ago(10)}" in site.run().out
    assert site.lake_days() == [ago(day) for day in range(12, 0, -1) if day != 10]
    last = f"select outcome from pipeline_run_log where dt = '{ago(10)}' order by finished_at desc limit 1"
    assert site.lake(last) == [("removed",)]


def test_a_published_day_that_the_gate_holds_later_stays_as_it_was(site, source, published):
    source.register(3, 4, 5)
    site.command("run", "--from", ago(3), "--to", ago(3), expect=2)
    assert site.lake(FACTS) == published


def test_a_hold_takes_data_out_on_the_record_until_it_is_accepted(site, published):
    def run():
        site.command("run", "--to", ago(2))
        site.command("verify", "--to", ago(2))

    assert (
        "nearest are: db2"
        in site.command("hold", ago(3), "--instance", "dd2", "--reason", "x", expect=64).err
    )
    site.command("hold", ago(4), "--instance", "db2", "--reason", "a load test")
    site.command("hold", ago(2), "--reason", "it's all wrong")
    assert site.command("verify", "--to", ago(2), expect=2).out.count("but still in the lake") == 4
    run()
    # A lost record does not let the data back in.
    remove_all(site, "control/holds")
    run()
    assert site.lake("select dt, instance_name from pipeline_holds order by dt") == [
        (ago(4), "db2"),
        (ago(2), None),
    ]
    assert site.lake(INSTANCES) == [(1, ago(4), ago(3)), (2, ago(3), ago(3))]
    [(detail,)] = site.lake("select gate_detail from pipeline_day_status where state = 'held'")
    assert "it's all wrong" in detail and "a load test" in site.command("status").out
    assert site.alerts.messages == [] and len(site.archived()) == 288
    for day in (4, 2):
        site.command("accept", ago(day), "--reason", "it was right after all")
    run()
    assert site.lake(FACTS) == published


def test_holding_one_instance_lets_no_other_leave(site, source, published):
    site.command("hold", ago(4), "--instance", "db2", "--reason", "a load test")
    site.command("run", "--to", ago(2))
    before = site.lake(FACTS)
    source.purge_queries(at(ago(3), 0))
    site.remove(object_key(ago(4), 1))
    site.remove(f"control/manifests/query_snapshot/{ago(4)}.json")
    assert f"rows for {ago(4)} that" in site.command("run", "--to", ago(2), expect=2).err
    site.command("verify", "--to", ago(2), expect=2)
    assert site.lake(FACTS) == before

    for key in site.store.tags("lake/main/mart_total"):
        site.remove(key)
    assert "mart_total cannot be read" in site.command("verify", expect=2).err


def test_only_the_lakes_own_catalog_may_write_to_it_or_clean_it_up(site, published, tmp_path, postgres):
    storage = site.env.get("LAKEHOUSE_STORAGE_URL", str(site.settings.storage))
    files = site.store.tags("lake")
    for catalog in ("", postgres.create_database()):
        settings = {"LAKEHOUSE_HOME": str(tmp_path / "other"), "LAKEHOUSE_CATALOG_URL": catalog}
        wrong = site.with_env(**settings, LAKEHOUSE_STORAGE_URL=storage)
        for command in ("maintain", "publish", "maintain", "verify"):
            assert "another catalog" in wrong.command(command, expect=64).err
    site.remove("control/lake.json")
    wrong.command("maintain", expect=64)
    assert site.store.tags("lake") == files
    site.command("maintain")
    assert site.lake(FACTS) == published


def test_an_older_copy_of_the_catalog_may_not_clean_up(site, source, published, tmp_path, postgres, backend):
    if backend == "servers":
        catalog = postgres.create_database(template=parse_dsn(site.env["LAKEHOUSE_CATALOG_URL"])["dbname"])
        old = site.with_env(LAKEHOUSE_CATALOG_URL=catalog)
    else:
        shutil.copytree(
            site.settings.home, tmp_path / "copy", ignore=shutil.ignore_patterns("storage", "dbt")
        )
        old = site.with_env(
            LAKEHOUSE_HOME=str(tmp_path / "copy"), LAKEHOUSE_STORAGE_URL=str(site.settings.storage)
        )
    source.fill(ago(1), 1, 2)
    site.run()
    assert "older copy" in old.command("maintain", expect=64).err
    assert site.published() == source.ids()


@pytest.mark.parametrize("stale", ["control/index", "control/manifests", "control"])
def test_days_that_an_old_record_does_not_know_are_found_again(site, source, stale):
    with clock.set_to(clock.now() - timedelta(days=10)):
        source.fill(ago(1), 1, 2, every=60)
        site.offload()
    old = {key: site.store.read(key)[0] for key in site.store.tags(stale)}
    for day in range(10, 0, -1):
        source.fill(ago(day), 1, 2, every=60)
    site.run()
    before = site.lake(FACTS)
    source.purge_queries(at(ago(7), 0))
    remove_all(site, stale)
    put_back(site, old)
    assert "out of date" in site.command("verify", expect=2).out
    site.run()
    assert site.lake(FACTS) == before
    site.command("verify")


@pytest.mark.parametrize("harm", ["lost", "damaged"])
def test_without_its_control_records_a_day_is_judged_as_before(site, source, harm):
    for day in (12, 9, 8):
        source.fill(ago(day), 1, 2)
    source.fill(ago(11), 1, 2, hours=(0, 6))
    source.health(ago(10), 1, 2)
    site.offload(last=ago(8))
    site.command("gate", "--to", ago(8), expect=2)
    before = {day: result.axes for day, result in read_ledger(site.store).items()}
    source.purge_queries(at(ago(7), 0))
    saved = remove_all(site, "control")
    if harm == "damaged":
        put_back(site, {key: b"{" for key in saved if "/runs/" not in key})
    site.command("verify", "--to", ago(8), expect=2)
    site.offload(last=ago(8))
    site.command("gate", "--to", ago(8), expect=2)
    ledger = read_ledger(site.store)
    assert {day: result.axes for day, result in ledger.items()} == before
    assert [day for day, result in sorted(ledger.items()) if not result.admitted] == [ago(11), ago(10)]


def test_with_a_backup_the_chain_repairs_what_is_lost_by_itself(site, purged, tmp_path):
    site = site.with_env(LAKEHOUSE_BACKUP_URL=str(tmp_path / "backup"))
    assert "No backup has been made" in site.command("status").out
    site.run()
    assert "Last backup: 0.0 hours ago" in site.command("status").out
    site.remove(object_key(ago(10)))
    change_the_fact(site)
    site.run()
    assert site.lake(FACTS) == purged
    remove_all(site, "raw"), remove_all(site, "control")
    site.run()
    assert site.lake(FACTS) == purged and len(site.archived()) == len(purged)
    site.command("verify")
