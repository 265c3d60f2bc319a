import math
import struct
import time
from datetime import timedelta

import pytest

from elt.archive import parquet
from elt.archive.layout import Partition
from elt.archive.manifest import read_manifest
from elt.source.reader import TableReader
from elt.source.schema import inspect
from elt.specs import QUERIES
from lakehouse.pipeline.access import source_session
from tests.support.site import ON_BOTH
from tests.support.source import ago, at

TEXTS = [
    None,
    "",
    " ",
    '"',
    "a,b",
    "it's",
    "a\nb\r\nc\r",
    "\\",
    "\\N",
    "\\.",
    "NULL",
    "느린 쿼리",
    "🐢",
    "가" * 4000,
]
FLOATS = [
    0.1,
    -0.0,
    5e-324,
    1.7976931348623157e308,
    1 / 3,
    2.2250738585072014e-308,
    math.inf,
    -math.inf,
    math.nan,
]
BIGINTS = [-(2**63), 2**63 - 1, 2**53 + 1, 0]


def bits(value):
    return "nan" if math.isnan(value) else struct.pack("d", value)


@pytest.mark.parametrize("count", [28, 1500], ids=["sent in full", "texts sent once"])
def test_every_value_is_archived_exactly(site, source, count):
    rows = [
        (at(ago(1), 0) + timedelta(microseconds=n), f"q{n % 3}", TEXTS[n % 14], BIGINTS[n % 4], FLOATS[n % 9])
        for n in range(count)
    ]
    rows.append((at(ago(1), 24) - timedelta(microseconds=1), "", "first sent late", 1, 1.0))
    columns = [list(column) for column in zip(*rows, strict=True)]
    source.sql(
        "insert into query_snapshot (captured_at, query_id, query_text, calls, total_time_ms, instance_id,"
        " rows_examined) select *, 1, 0 from unnest(%s, %s, %s, %s, %s::text[]::float8[])",
        *columns[:4],
        list(map(repr, columns[4])),
    )
    site.offload()
    names = ("captured_at", "query_id", "query_text", "calls")
    archived = [(*(row[name] for name in names), bits(row["total_time_ms"])) for row in site.archived()]
    assert archived == [(*row[:4], bits(row[4])) for row in rows]
    # However the rows were sent, the source's digest of them is the one on record.
    [entry] = read_manifest(site.store, QUERIES, ago(1)).values()
    with source_session(site.settings) as session:
        reader = TableReader(session, inspect(session)[QUERIES.name])
        assert reader.digest(Partition(QUERIES, ago(1), 1)) == entry.source_digest


def test_nulls_among_the_numbers_of_a_series_stay_nulls(site, source):
    source.queries(ago(1), 1)
    source.sql("alter table query_snapshot alter calls drop not null")
    source.sql("update query_snapshot set calls = case when id % 3 > 0 then -id end")
    site.offload()
    stored = source.sql("select id, calls from query_snapshot order by id")
    assert [(row["id"], row["calls"]) for row in site.archived()] == stored


def test_an_object_of_many_row_groups_keeps_every_row_through_a_merge(site, source, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP", 1000)
    source.queries(ago(1), 1, every=1, count=8)
    site.offload()
    source.late_row(ago(1))
    site.offload()
    stored = source.sql("select id, query_id, query_text, calls from query_snapshot order by id")
    assert [
        (row["id"], row["query_id"], row["query_text"], row["calls"]) for row in site.archived()
    ] == stored


def test_days_are_utc_whatever_the_zones_of_host_and_server(site, source, monkeypatch):
    source.fill(ago(1), 1)
    source.queries(ago(0), 1, hours=(0, 0.1))
    [(name,)] = source.sql("select current_database()")
    for setting in ("timezone = 'Asia/Seoul'", "datestyle = 'German, DMY'", "extra_float_digits = -5"):
        source.sql(f"alter database {name} set {setting}")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Pacific/Pago_Pago")
        time.tzset()
        site.offload()
    time.tzset()
    assert [row["captured_at"] for row in site.archived()] == [at(ago(1), n / 2) for n in range(48)]
    assert list(site.store.tags("raw/query_snapshot")) == [
        f"raw/query_snapshot/dt={ago(1)}/instance_id=1/part-000.parquet"
    ]


@ON_BOTH
@pytest.mark.parametrize("left", [12, 0], ids=["half purged", "wholly purged"])
def test_a_purge_takes_nothing_from_the_archive(site, source, left):
    source.fill(ago(8), 1)
    site.offload(ago(8))
    objects = site.store.tags("raw")
    source.purge_queries(at(ago(8), 24 - left / 2))
    site.offload(ago(8))
    assert (len(source.ids()), len(site.archived())) == (left, 48)
    assert site.store.tags("raw") == objects
    assert site.judge(ago(8)).admitted
    assert site.alerts.messages == []


def test_a_late_row_joins_a_day_that_is_half_purged(site, source):
    source.fill(ago(8), 1)
    site.offload(ago(8))
    source.purge_queries(at(ago(8), 18))
    source.late_row(ago(8))
    assert site.offload(ago(8)).rows_added == {ago(8): 1}
    assert site.archived_ids() == list(range(1, 50))


def test_a_deleted_instance_keeps_its_rows_and_raises_no_alarm(site, source):
    source.fill(ago(1), 1, 2)
    source.backup(2, at(ago(1), 3))
    site.offload()
    source.sql("delete from database_instance where id = 2")
    site.offload()
    assert (len(site.archived()), len(site.archived("backup_run"))) == (96, 1)
    versions = [(row["id"], row["is_deleted"]) for row in site.archived("database_instance")]
    assert versions == [(1, False), (2, False), (2, True)]
    assert site.alerts.messages == []


def test_rows_that_vanish_early_are_kept_and_alerted_once(site, source):
    source.fill(ago(1), 1)
    site.offload()
    source.purge_queries(at(ago(1), 5))
    site.offload()
    site.offload()
    [message] = site.alerts.messages
    assert "10 rows" in message and "Vanished or changed rows" in message
    assert len(site.archived()) == 48
    assert site.judge(ago(1)).admitted


def test_an_id_that_comes_back_with_other_content_overwrites_nothing(site, source):
    source.fill(ago(1), 1)
    site.offload()
    before = site.archived()
    source.sql("update query_snapshot set calls = 7 where id = 3")
    site.offload()
    assert [row for row in site.archived() if row["revision"] == 0] == before
    assert [(row["id"], row["calls"]) for row in site.archived() if row["revision"]] == [(3, 7)]
    assert "came back with other content" in site.alerts.messages[0]


def test_each_version_of_a_backup_is_kept_however_old_it_is(site, source):
    source.backup(1, at(ago(40), 23))
    site.offload()
    for status in ("VERIFIED", "FAILED", "VERIFIED"):
        source.sql("update backup_run set verify_status = %s", status)
        site.offload()
    assert [row["verify_status"] for row in site.archived("backup_run")] == [
        None,
        "VERIFIED",
        "FAILED",
        "VERIFIED",
    ]
    assert site.alerts.messages == []


@ON_BOTH
def test_unchanged_input_writes_nothing(site, source):
    for day in (ago(3), ago(1)):
        source.fill(day, 1, 2)
        source.backup(1, at(day, 1))
    site.offload()
    objects = site.store.tags("raw") | site.store.tags("control/manifests")
    # The first run by date notes in the indexes that the empty tables were asked too.
    site.offload(ago(3), ago(1))
    before = site.store.tags("control") | objects
    site.offload()
    site.offload(ago(3), ago(1))
    assert site.store.tags("raw") | site.store.tags("control") == before


def test_a_plain_offload_catches_up_after_downtime(site, source):
    source.fill(ago(7), 1)
    site.offload(last=ago(7))
    for day in range(6, 0, -1):
        source.fill(ago(day), 1)
    site.offload()
    assert site.archived_ids() == source.ids()


def test_the_rows_nearest_to_expiry_are_saved_first(site, source):
    source.health(ago(20), 1)
    source.queries(ago(1), 1)
    source.queries(ago(6), 1)
    source.health(ago(34), 1)
    site.offload()
    objects = sorted(site.settings.storage.glob("raw/*/dt=*/*/*"), key=lambda path: path.stat().st_mtime_ns)
    assert [path.parts[-3] for path in objects][2:] == [f"dt={ago(1)}", f"dt={ago(20)}"]


def test_credentials_never_reach_the_storage(site):
    site.offload()
    assert {"host", "username", "password"}.isdisjoint(site.archived("database_instance")[0])
