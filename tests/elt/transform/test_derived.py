"""Built facts as files: what comes back, and which files make a day."""

from datetime import date

import duckdb
import pytest

from elt.storage.directory import DirectoryStore
from elt.transform import derived
from elt.transform.derived import StoredFacts
from elt.transform.instance_edits import InstanceRange

DAY, EMPTY_DAY = date(2026, 3, 1), date(2026, 3, 2)
KEYS = {DAY: "a" * 16, EMPTY_DAY: "b" * 16}


@pytest.fixture
def stored(tmp_path):
    return StoredFacts(DirectoryStore(tmp_path / "storage"), {"fct": "1" * 16}, KEYS)


@pytest.fixture
def con():
    with duckdb.connect() as con:
        con.execute(f"""
            create table built as select
                date '{DAY}' as dt, range as instance_id, md5_number(range::varchar) as text_hash,
                [170141183460469231731687303715884105727 - range] as sums, to_microseconds(range) as span,
                range / 3 as share, 'inf'::double as extreme, null::varchar as nothing
            from range(1, 7);
            create table fct as from built limit 0""")
        yield con


def save(stored, con, folder, text):
    instances = InstanceRange.parse(text)
    con.execute("truncate fct")
    con.execute(
        "insert into fct from built where instance_id between ? and ?", [instances.first, instances.last]
    )
    stored.save(con, [("fct", day) for day in KEYS], folder, instances)


def assert_loads_whole(stored, con, folder):
    assert stored.load(con, stored.find(), folder) == [("fct", DAY), ("fct", EMPTY_DAY)]
    assert con.sql("from fct order by all").fetchall() == con.sql("from built order by all").fetchall()


def test_every_value_comes_back_exactly(stored, con, tmp_path):
    save(stored, con, tmp_path, "mintomax")
    assert_loads_whole(stored, con, tmp_path)


def test_a_day_is_made_of_files_that_hold_each_instance_once(stored, con, tmp_path):
    for group in ("minto2", "minto3", "5tomax", "2to5"):
        save(stored, con, tmp_path, group)
    assert stored.lacking() == {DAY: {"fct"}, EMPTY_DAY: {"fct"}} and stored.unused() == []
    save(stored, con, tmp_path, "3to4")
    assert_loads_whole(stored, con, tmp_path)
    assert {key.split("/")[-1].split("_")[0] for key in stored.unused()} == {"minto3", "2to5"}


def test_a_group_of_a_fact_without_instances_is_not_stored(stored, con, tmp_path):
    con.execute("alter table fct drop instance_id")
    stored.save(con, [("fct", DAY)], tmp_path, InstanceRange(last=3))
    assert stored.store.tags("derived") == {}


def test_only_built_facts_can_be_removed(stored, con, tmp_path):
    save(stored, con, tmp_path, "mintomax")
    others = ["derived/notes.txt", f"raw/query_snapshot/dt={DAY}/instance_id=1/part-000.parquet"]
    for key in others:
        stored.store.write(key, b"kept", None)
    derived.remove(stored.store, stored.store.all_keys())
    assert stored.store.all_keys() == others and not (tmp_path / "storage/derived/fct").exists()
