"""One odd row costs only itself."""

import io
from datetime import date, timedelta

import pyarrow.parquet as pq
import pytest

from elt.archive.index import read_index, update_index
from elt.archive.odd_rows import list_files
from elt.source import screening, spool
from elt.specs import HEALTH
from elt.storage.records import update_record
from gate.ledger import read_ledger
from lakehouse.demo.schema import create_schema
from tests.support import roles
from tests.support.site import ON_BOTH, object_key
from tests.support.source import Source, ago, at

DAY = ago(1)
YEARS_EARLY = at(DAY - timedelta(1100), 5)


def kept(site, table):
    files = [file for file in list_files(site.store) if file.table == table]
    return [
        row for file in files for row in pq.read_table(io.BytesIO(site.store.read(file.key)[0])).to_pylist()
    ]


def sample(source, moment, id_, instance=1):
    source.sql("insert into health_sample values (%s, %s, %s, true, 1)", id_, instance, moment)


def stored(site):
    return site.store.tags("raw") | site.store.tags("control/manifests") | site.store.tags("control/index")


@ON_BOTH
def test_odd_rows_are_kept_and_named_once_and_their_days_are_published(site, source):
    for day in (ago(4), ago(3), ago(2), DAY):
        source.fill(day, 1, 2)
    ordinary = source.ids("health_sample")
    times = ["infinity", "-infinity", "0044-03-15 BC", "20026-01-01", "0001-01-01", "1970-01-01", YEARS_EARLY]
    for id_, moment in enumerate(times, 9001):
        sample(source, moment, id_)
    for started_at in (at(DAY, 1), at(DAY, 2), "20026-01-01", "0001-01-01", at(ago(3), 1)):
        source.backup(1, started_at)
    source.sql("update backup_run set verified_at = 'infinity' where id in (2, 5)")
    source.sql("alter table query_snapshot alter instance_id drop not null")
    source.sql("update query_snapshot set instance_id = null where id = 7")

    said = site.run().err
    [alert] = site.alerts.messages
    for named in ("backup_run id 2, 5: verified_at", "health_sample id 9001", "id 7: instance_id is NULL"):
        assert named in said and named in alert
    assert site.published() == [id_ for id_ in source.ids() if id_ != 7]
    assert (site.archived_ids("health_sample"), site.archived_ids("backup_run")) == (ordinary, [1])
    assert {row["sampled_at"][:4] for row in kept(site, "health_sample")} == {str(each)[:4] for each in times}
    assert sorted(row["id"] for row in kept(site, "backup_run")) == ["2", "3", "4", "5"]
    assert {day: each.admitted for day, each in read_ledger(site.store).items()} == dict.fromkeys(
        site.lake_days(), True
    )
    assert "health_sample 7" in site.command("status").out
    assert "All agree" in site.command("verify").out

    before = stored(site)
    site.offload()
    assert stored(site) == before

    source.sql("update backup_run set verified_at = null")
    source.sql("update query_snapshot set instance_id = 1 where id = 7")
    source.sql("update health_sample set sampled_at = %s where id = 9006", at(ago(4), 0.1))
    site.offload()
    assert site.archived_ids() == source.ids()
    assert (site.archived_ids("health_sample"), site.archived_ids("backup_run")) == (
        [*ordinary, 9006],
        [1, 2, 5],
    )
    assert len(site.alerts.messages) == 1


def test_an_archived_row_that_turns_odd_has_not_vanished(site, source):
    source.backup(1, at(DAY, 1))
    source.backup(1, at(DAY, 2))
    site.offload()
    source.sql("update backup_run set verified_at = '0001-01-01 BC' where id = 1")
    source.sql("update backup_run set started_at = 'infinity' where id = 2")
    site.offload()
    [alert] = site.alerts.messages
    assert "backup_run id 1" in alert and "backup_run id 2" in alert and "left the source" not in alert
    assert site.archived_ids("backup_run") == [1, 2]


def test_a_registry_row_stays_without_its_odd_value_and_is_the_same_instance_once_corrected(site, source):
    source.fill(DAY, 1, 2)
    source.backup(1, at(DAY, 1))
    source.sql("insert into backup_policy_entity values (1, 1, 60, 'FULL', true, 'infinity')")
    source.sql("alter table database_instance alter name drop not null")
    source.sql("update database_instance set created_at = '9999-12-31' where id = 1")
    source.sql("update database_instance set name = null, created_at = '-infinity' where id = 2")
    site.offload()
    assert [(row["id"], row["last_run_at"]) for row in site.archived("backup_policy_entity")] == [(1, None)]
    assert [row["last_run_at"] for row in kept(site, "backup_policy_entity")] == ["infinity"]
    source.sql("update database_instance set name = 'db2', created_at = '2020-01-01' where id = 2")
    site.with_real_project().run()
    assert len(site.alerts.messages) == 1
    assert site.lake("select instance_id, instance_name from dim_instance order by 1") == [
        (1, "db1"),
        (2, "db2"),
    ]
    assert site.lake("select instance_id from fct_uptime_daily order by 1") == [(1,), (2,)]


@pytest.mark.parametrize("every", [1, 720], ids=["texts sent once", "sent in full"])
def test_a_null_id_is_odd_and_its_object_can_still_be_repaired(site, source, every):
    source.queries(DAY, 1, every=every, count=2)
    source.sql("alter table query_snapshot drop constraint query_snapshot_pkey, alter id drop not null")
    source.sql("update query_snapshot set id = null where id = 3")
    site.offload()
    site.remove(object_key(DAY))
    site.offload()
    assert site.archived_ids() == source.ids()[:-1]
    assert [row["problem"] for row in kept(site, "query_snapshot")] == ["id is NULL"]


@pytest.mark.parametrize(
    ("encoding", "good", "bad", "escaped"),
    [
        ("SQL_ASCII", "café".encode(), b"caf\xe9 \\", r"caf\xe9 \\"),
        # Valid as UTF-8, but 0x81 is no character of this encoding.
        ("WIN1252", "café".encode("cp1252"), b"\xe9 \xc3\x81", r"é \xc3\x81"),
        ("EUC_JP", "café".encode("euc_jp"), b"\xf5\xa1", r"\xf5\xa1"),
    ],
)
def test_a_text_with_no_utf8_form_costs_only_its_row(site, postgres, encoding, good, bad, escaped):
    roles.run(postgres.url(), f"create database in_{encoding} encoding '{encoding}' template template0")
    source = Source(postgres.url(f"in_{encoding.lower()}"))
    create_schema(source.url)
    source.register(1, 2, 3)
    source.fill(DAY, 1, 2)
    source.late_row(DAY, 3)
    source.sql(f"update query_snapshot set query_text = convert_from(%s, '{encoding}')", good)
    source.sql(
        f"update query_snapshot set query_text = convert_from(%s, '{encoding}') where id in (5, 97)", bad
    )
    source.sql(f"update database_instance set name = convert_from(%s, '{encoding}') where id = 2", bad)
    site = site.with_env(LAKEHOUSE_SOURCE_URL=source.url)
    site.offload()
    assert [row["query_text"] for row in site.archived()] == ["café"] * 95
    assert [row["query_text"] for row in kept(site, "query_snapshot")] == [escaped] * 2
    assert [row["name"] for row in site.archived("database_instance")] == ["db1", escaped, "db3"]
    result = site.judge(DAY)
    assert result.admitted and "2 odd rows" in result.detail

    source.sql("update query_snapshot set query_text = 'fixed' where id in (5, 97)")
    source.sql("update database_instance set name = 'db2' where id = 2")
    site.offload()
    assert site.archived_ids() == source.ids() and len(site.alerts.messages) == 1


@pytest.mark.parametrize("every", [30, 720], ids=["texts sent once", "sent in full"])
def test_a_long_text_is_archived_exactly_and_a_longer_one_is_kept_whole(site, source, monkeypatch, every):
    for module in (screening, spool):
        monkeypatch.setattr(module, "MAX_TEXT_BYTES", 1 << 20)
    source.queries(DAY, 1, every=every, count=2)
    source.sql("alter table query_snapshot alter query_text type text")
    long = 'a "b"\r\n' * 90_000
    source.sql("update query_snapshot set query_text = repeat(%s, id::int) where id <= 2", long)
    site.offload()
    source.late_row(DAY)
    site.offload()
    assert site.archived_ids() == [id_ for id_ in source.ids() if id_ != 2]
    assert site.archived()[0]["query_text"] == long
    assert [row["query_text"] for row in kept(site, "query_snapshot")] == [long * 2]


def test_old_events_and_a_sample_months_early_make_no_days_but_their_own(site, source):
    source.fill(DAY, 1, 2)
    sample(source, at(ago(100), 5), 9001)
    source.sql("insert into plan_snapshot values (1, 1, 'q', 'h', 's', %s)", YEARS_EARLY)
    site.run()
    assert (site.archived_ids("health_sample")[-1], site.archived_ids("plan_snapshot")) == (9001, [1])
    ledger = read_ledger(site.store)
    assert {day for day in ledger if day < ago(2)} == {YEARS_EARLY.date(), ago(100)}
    assert all(result.admitted for result in ledger.values())


def test_a_first_row_from_a_wrong_clock_leaves_the_index(site, source):
    source.fill(DAY, 1, 2)
    sample(source, YEARS_EARLY, 9001)
    wrong = {1: YEARS_EARLY, 2: at(date(1970, 1, 1), 0)}
    update_index(site.store, HEALTH, lambda index: index.note_first_rows(wrong))
    site.offload()
    index = read_index(site.store, HEALTH)
    assert index.first_seen == dict.fromkeys((1, 2), at(DAY, 0)) and min(index.days) == ago(2)


@ON_BOTH
def test_a_day_in_the_year_1_that_an_earlier_release_archived_fails_no_run(site, source):
    source.fill(DAY, 1, 2)
    source.backup(1, at(DAY, 1))
    site.offload()
    site.judge(DAY)
    for key in (f"raw/backup_run/dt={DAY}/part-000.parquet", f"control/manifests/backup_run/{DAY}.json"):
        content = site.store.read(key)[0]
        content = content.replace(str(DAY).encode(), b"0001-01-01") if key.endswith("json") else content
        site.store.write(key.replace(str(DAY), "0001-01-01"), content, None)
    for key in ("control/index/backup_run.json", "control/gate/ledger.json"):
        update_record(
            site.store,
            key,
            lambda old: old | {"days": old["days"] | {date.min.isoformat(): old["days"][str(DAY)]}},
        )
    site.run()
    assert site.published() == source.ids()
    site.command("verify")


def test_verify_finds_a_damaged_file_of_odd_rows_and_an_offload_repairs_it(site, source):
    source.fill(DAY, 1, 2)
    sample(source, "infinity", 9001)
    site.offload()
    [file] = list_files(site.store)
    site.overwrite(file.key, b"rot")
    assert file.key in site.command("verify", expect=2).err
    site.offload()
    assert [row["id"] for row in kept(site, "health_sample")] == ["9001"]
