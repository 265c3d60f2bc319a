import json

import pytest

from elt.archive.layout import ASIDE
from elt.archive.manifest import read_manifest
from elt.errors import LakehouseError
from elt.specs import QUERIES
from gate.results import Axis
from tests.support.site import ON_BOTH, object_key
from tests.support.source import ago, at


def flip_a_bit(site, key):
    content = bytearray(site.store.read(key)[0])
    content[len(content) // 4] ^= 1
    site.overwrite(key, bytes(content))


HARMS = {
    "removed": lambda site, key: site.remove(key),
    "cut short": lambda site, key: site.overwrite(key, site.store.read(key)[0][:100]),
    "one bit": flip_a_bit,
    "another's rows": lambda site, key: site.overwrite(key, site.store.read(key.replace("id=1", "id=2"))[0]),
}


@ON_BOTH
@pytest.mark.parametrize("harm", HARMS)
def test_damage_fails_the_gate_and_is_repaired_while_the_source_has_the_rows(site, source, harm):
    source.fill(ago(4), 1, 2)
    site.offload()
    before = site.archived()
    HARMS[harm](site, object_key(ago(4)))
    assert Axis.RECONCILIATION in site.judge(ago(4)).failed
    site.offload()
    assert site.archived() == before
    assert site.judge(ago(4)).admitted


@ON_BOTH
@pytest.mark.parametrize("harm", ["removed", "one bit"])
def test_damage_past_repair_is_loud_and_lowers_no_manifest(site, source, harm):
    day, key = ago(8), object_key(ago(8))
    source.fill(day, 1, 2)
    site.offload(day)
    good = site.store.read(key)[0]
    HARMS[harm](site, key)
    source.purge_queries(at(day, 18))
    source.late_row(day)
    with pytest.raises(LakehouseError, match="cannot restore"):
        site.offload(day)
    assert read_manifest(site.store, QUERIES, day)[key].rows == 48
    assert len(site.archived(name=ASIDE)) == 13
    assert Axis.RECONCILIATION in site.judge(day).failed

    site.store.write(key, good, site.store.tags("raw").get(key))
    source.purge_queries(at(day, 24))
    site.offload(day)
    assert site.archived_ids() == list(range(1, 98))
    assert site.judge(day).admitted


def test_the_gate_checks_a_manifests_count_too(site, source):
    source.fill(ago(1), 1, 2)
    site.offload()
    key = f"control/manifests/query_snapshot/{ago(1)}.json"
    manifest = json.loads(site.store.read(key)[0])
    manifest["objects"][object_key(ago(1))]["rows"] = 50
    site.overwrite(key, json.dumps(manifest).encode())
    assert "holds 48 rows, and its manifest says 50" in site.judge(ago(1)).detail


@pytest.mark.parametrize("lost", ["control/index", "control/manifests", "control"])
def test_lost_control_records_cost_no_row(site, source, lost):
    source.fill(ago(8), 1, 2)
    site.offload(ago(8))
    for key in site.store.tags(lost):
        site.remove(key)
    source.purge_queries(at(ago(8), 18))
    source.late_row(ago(8))
    site.offload(ago(8))
    assert site.archived_ids() == list(range(1, 98))
    assert site.judge(ago(8)).rows == 97 + 96


def test_the_registrys_history_is_restored_from_its_spare(site, source):
    site.offload()
    source.sql("delete from database_instance where id = 2")
    site.offload()
    before = site.archived("database_instance")
    site.remove("raw/database_instance/part-000.parquet")
    site.offload()
    assert site.archived("database_instance") == before
