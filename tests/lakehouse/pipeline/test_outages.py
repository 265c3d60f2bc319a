"""Servers that stop or fall silent in the middle of a run, and disks that fill."""

import time
from contextlib import contextmanager

import psutil
import pytest

from lakehouse.demo.schema import create_schema
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres
from tests.support import services
from tests.support.child import Boundary, Child
from tests.support.site import ON_BOTH
from tests.support.source import Source, ago

DAY = ago(1)
TIMEOUT = {"LAKEHOUSE_STATEMENT_TIMEOUT_SECONDS": "2"}
# Far above the timeouts and a busy machine's delays together: this tells an error from a hang.
HANG_SECONDS = 90


@pytest.fixture(scope="module")
def own_postgres():
    with services.required(), Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def own_minio():
    with services.required(), Minio() as server:
        yield server


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


@contextmanager
def frozen(server):
    """The kernel still accepts its connections, and nothing answers them."""
    parent = psutil.Process(server._server.pid)
    parent.suspend()
    processes = [parent, *parent.children()]
    try:
        for process in processes:
            process.suspend()
        yield
    finally:
        for process in processes:
            process.resume()


def survive(site, source, server, outage, boundary, named):
    source.fill(DAY, 1, 2)
    site.start_with("run")
    before = site.published()
    source.late_row(DAY, 1)
    source.late_row(DAY, 2)
    child = Child(site.env | TIMEOUT, "run", hold_at=Boundary(boundary)).until_held()
    with outage(server):
        started = time.monotonic()
        outcome = child.outcome()
        assert time.monotonic() - started < HANG_SECONDS
    error = outcome.err.splitlines()[-1]
    assert outcome.status == 1 and error.startswith("error: ") and named in error, outcome.err
    assert "Traceback" not in outcome.err and "Unexpected" not in outcome.err
    assert site.published() == before and len(site.alerts.messages) == 1
    site.run()
    assert site.published() == site.archived_ids() == source.ids()
    assert site.lake("select count(distinct run_id) from pipeline_run_log where outcome = 'failed'") == [(1,)]


@ON_BOTH
@pytest.mark.parametrize("outage", [stopped, frozen])
def test_the_source_goes_during_the_offload(site, own_postgres, outage):
    source = Source(own_postgres.create_database())
    create_schema(source.url)
    source.register(1, 2)
    site = site.with_env(LAKEHOUSE_SOURCE_URL=source.url)
    survive(site, source, own_postgres, outage, "after read", "The source")


@pytest.mark.parametrize(
    ("outage", "boundary"),
    [
        (stopped, "after store raw/"),
        (stopped, "after table"),
        (frozen, "after store raw/"),
        (frozen, "after table"),
    ],
)
def test_the_storage_goes(site, source, own_minio, outage, boundary):
    site = site.with_env(**own_minio.env, LAKEHOUSE_STORAGE_URL=f"s3://{own_minio.create_bucket()}")
    survive(site, source, own_minio, outage, boundary, "storage")


@ON_BOTH
@pytest.mark.parametrize("outage", [stopped, frozen])
def test_the_catalog_goes_during_the_publish(site, source, own_postgres, outage):
    site = site.with_env(LAKEHOUSE_CATALOG_URL=own_postgres.create_database())
    survive(site, source, own_postgres, outage, "after table", "catalog")


@ON_BOTH
def test_a_disk_that_fills_at_any_stage_costs_no_row(site, source):
    """The kernel refuses to let any file grow past the limit, as a full disk would."""
    source.fill(DAY, 1, 2)
    site.start_with("run")
    before = site.published()
    source.queries(DAY, 1, every=5, count=5)
    stages = set()
    for limit in (2_000, 20_000, 200_000):
        outcome = Child(site.env, "run", file_limit=limit).outcome()
        assert outcome.status == 1 and "disk is full" in outcome.err.splitlines()[-1], outcome.err
        assert site.published() == before and set(before) <= set(site.archived_ids())
        stages.add(len(outcome.out.splitlines()))
    assert len(stages) > 1
    site.run()
    assert site.published() == site.archived_ids() == source.ids()
