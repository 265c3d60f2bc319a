"""Runs beside runs, and readers beside a publish."""

from functools import partialmethod

import pytest

from publish.lake import connect
from publish.publish import _Publish
from tests.support.child import Boundary, Child
from tests.support.site import ON_BOTH, ONE_PUBLISH
from tests.support.source import ago

DAY = ago(1)


@ON_BOTH
@pytest.mark.parametrize("other", [DAY, ago(2)], ids=["the same day", "different days"])
def test_two_runs_at_once_publish_each_row_once(site, source, other):
    for day in {DAY, other}:
        source.fill(day, 1, 2)
    runs = [Child(site.env, "run", "--from", day, "--to", day) for day in (DAY, other)]
    for outcome in [run.outcome() for run in runs]:
        assert outcome.status == 0, outcome.err
    assert site.published() == site.archived_ids() == source.ids()
    assert site.lake("select count(distinct run_id) from pipeline_run_log") == [(2,)]


@ON_BOTH
@pytest.mark.parametrize("boundary", ["before store raw/", "after store raw/"])
def test_an_offload_on_another_host_cannot_write_over_rows_it_never_saw(site, source, tmp_path, boundary):
    source.fill(DAY, 1, 2)
    site.offload()
    source.late_row(DAY)
    offloaded = set(source.ids())
    storage = site.env.get("LAKEHOUSE_STORAGE_URL", str(site.settings.storage))
    elsewhere = site.env | {"LAKEHOUSE_HOME": str(tmp_path / "host"), "LAKEHOUSE_STORAGE_URL": storage}
    # It goes without the catalog, and so without the locks between hosts.
    slow = Child(
        elsewhere | {"LAKEHOUSE_CATALOG_URL": ""}, "offload", hold_at=Boundary(boundary)
    ).until_held()
    source.late_row(DAY)
    site.offload()
    offloaded |= set(source.ids())
    source.sql("delete from query_snapshot where id = %s", max(offloaded))
    assert slow.outcome().status == 0
    assert site.archived_ids() == sorted(offloaded)
    assert site.judge(DAY).status == "PASS"


@pytest.mark.parametrize("backend", ["servers"])
def test_hosts_with_warehouses_of_their_own_take_turns_at_one_lake(site, source, tmp_path):
    other = site.with_env(LAKEHOUSE_HOME=str(tmp_path / "host"))
    source.fill(DAY, 1, 2)
    site.start_with("run")
    source.late_row(DAY)
    first = Child(other.env, "run", hold_at=Boundary("after table")).until_held()
    source.late_row(DAY)
    second = Child(site.env, "run", hold_at=Boundary("after store control/gate/ledger")).until_held()
    assert first.outcome().status == second.outcome().status == 0
    assert site.published() == source.ids()


@ON_BOTH
def test_a_reader_sees_one_publish_or_the_next_at_every_step(site, source):
    source.fill(DAY, 1, 2)
    site.start_with("run")
    with connect(site.settings.lake) as reader:
        for step in (Boundary("after table", 2), Boundary("after commit")):
            before = source.ids()
            source.late_row(DAY)
            run = Child(site.env, "run", hold_at=step)
            seen = set()
            while run.is_busy():
                ids, *counts = reader.execute(ONE_PUBLISH).fetchone()
                seen.add((len(ids), *counts))
            assert site.published() == (source.ids() if step.name == "after commit" else before)
            assert run.outcome().status == 0
            assert (len(before),) * 4 in seen and seen <= {(len(before),) * 4, (len(before) + 1,) * 4}


@ON_BOTH
def test_a_fault_between_two_tables_publishes_neither(site, source, monkeypatch):
    source.fill(DAY, 1, 2)
    site.start_with("run")
    before, check = site.published(), _Publish._check
    source.late_row(DAY)

    def spoil(self, fault, table, *rest):
        if table.name == "fct_samples":
            self.con.execute(fault)
        check(self, table, *rest)

    faults = {
        "select error('injected')": "injected",
        "delete from fct_samples where id = 1": "96 rows in the lake",
    }
    for fault, told in faults.items():
        with monkeypatch.context() as patch:
            patch.setattr(_Publish, "_check", partialmethod(spoil, fault))
            assert told in site.run(expect=1).err
        assert site.published() == before
    site.run()
    assert site.published() == source.ids()
