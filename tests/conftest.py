"""Fixtures for every test package. Under xdist each worker has its own servers."""

import secrets
from collections.abc import Iterator
from contextlib import nullcontext

import pytest

from elt import clock
from lakehouse import redaction
from lakehouse.demo.schema import create_schema
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres
from tests.support import environment, services, session_clock, shortcuts
from tests.support.demo_lake import Demo, DemoLake, copy_to_servers, run_demo

environment.scrub()
environment.keep_temporary_files_in_memory()
session_clock.keep_away_from_midnight()
shortcuts.install()
pytest_plugins = ["tests.support.site"]

# These start first, by xdist group or file, so that no worker is left with a long one at the end.
_LONGEST = (
    "airflow",
    "demo",
    "airflow-workers",
    "test_kills.py",
    "test_healthy_fleet.py",
    "test_any_order.py",
    "test_installed.py",
    "test_outages.py",
)


def _group(node: pytest.Item | pytest.Collector) -> str | None:
    marker = node.get_closest_marker("xdist_group")
    return marker.args[0] if marker else None


@pytest.fixture(scope="module", autouse=True)
def _system_clock_for_airflow(request: pytest.FixtureRequest) -> Iterator[None]:
    """Airflow schedules by the system's time, so its tests go by that too."""
    is_airflow = _group(request.node) in ("airflow", "airflow-workers")
    with clock.set_to(clock.system_now()) if is_airflow else nullcontext():
        yield


@pytest.fixture(autouse=True)
def _own_secrets(monkeypatch: pytest.MonkeyPatch) -> None:
    """One test's password is an ordinary word in the next."""
    monkeypatch.setattr(redaction, "_secrets", set(redaction._secrets))


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    """Shared: a test that stops a server starts one of its own."""
    with services.required():
        server = Postgres()
    with server:
        yield server


@pytest.fixture(scope="session")
def minio() -> Iterator[Minio]:
    with services.required():
        server = Minio()
    with server:
        yield server


@pytest.fixture(scope="session")
def source_template(postgres: Postgres) -> str:
    """For a source of wider scope: `postgres.create_database(template=source_template)`."""
    create_schema(postgres.create_database("dbtower_template"))
    return "dbtower_template"


@pytest.fixture
def source_url(postgres: Postgres, source_template: str) -> Iterator[str]:
    """A fresh database with DBTower's tables, all empty."""
    name = f"dbtower_{secrets.token_hex(6)}"
    yield postgres.create_database(name, template=source_template)
    postgres.drop_database(name)


@pytest.fixture(scope="session")
def demo(postgres: Postgres, source_template: str, tmp_path_factory: pytest.TempPathFactory) -> Demo:
    """Only to be read. Its users are marked `xdist_group("demo")`, so that one worker runs it."""
    return run_demo(postgres.create_database(template=source_template), tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="session")
def demo_lake(
    demo: Demo, postgres: Postgres, minio: Minio, tmp_path_factory: pytest.TempPathFactory
) -> DemoLake:
    return copy_to_servers(demo, postgres, minio, tmp_path_factory.mktemp("demo-lake"))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--quick", action="store_true", help="leave out slow tests and those that need a server")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "slow: runs dbt, a browser or a server of its own; left out by --quick"
    )


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    if config.getoption("--quick"):
        slow = [
            i for i in items if i.get_closest_marker("slow") or {"postgres", "minio"} & set(i.fixturenames)
        ]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]
    if hasattr(config, "workerinput"):
        rank = {name: number for number, name in enumerate(_LONGEST)}
        items.sort(key=lambda item: rank.get(_group(item) or item.path.name, len(rank) + (not _group(item))))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    skipped = [r for r in terminalreporter.stats.get("skipped", []) if services.MISSING in str(r.longrepr)]
    if skipped:
        message = f"{len(skipped)} TESTS DID NOT RUN for want of a service: run `make tools`"
        terminalreporter.write_sep("!", message, red=True, bold=True)
