"""Everything that a release offered still works. `surface.py` wrote released/: never edit it."""

import dataclasses
import inspect
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from elt.compat import moved
from tests.compat import surface

ROOT = Path(__file__).parents[2]
RELEASES = {
    path.stem: json.loads(path.read_bytes()) for path in Path(__file__).with_name("released").iterdir()
}


@pytest.fixture(params=RELEASES)
def released(request, monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    return RELEASES[request.param]


def takes(function, old_parameters):
    """Whether each old parameter has its place and its name, and nothing new is required."""
    now = surface.parameters(function)
    for place, old in enumerate(old_parameters):
        candidates = now if old.startswith(("keyword ", "*")) else now[place : place + 1]
        if old not in candidates and f"{old}=" not in candidates:
            return False
    required = [each for each in now if not each.endswith("=") and not each.startswith("*")]
    return len(required) <= sum(not old.endswith("=") for old in old_parameters)


def broken_names(module, names):
    for name, described in names.items():
        if not hasattr(module, name):
            yield name
        elif described:
            thing = getattr(module, name)
            if "parameters" in described and not takes(thing, described["parameters"]):
                yield f"{name}({', '.join(described['parameters'])})"
            fields = getattr(thing, "__dataclass_fields__", {})
            for member, parameters in described.get("members", {}).items():
                if member not in fields and not hasattr(thing, member):
                    yield f"{name}.{member}"
                elif parameters is not None and not takes(getattr(thing, member), parameters):
                    yield f"{name}.{member}({', '.join(parameters)})"


def test_every_python_name_keeps_its_signature(released):
    broken = {
        module: list(broken_names(import_module(module), names))
        for module, names in released["python_names"].items()
    }
    assert {module: names for module, names in broken.items() if names} == {}


def test_the_check_of_signatures_can_fail():
    assert takes(lambda a, b=1, c=2: 0, ["a", "b="])
    assert not takes(lambda b, a: 0, ["a", "b"])
    assert not takes(lambda a, b: 0, ["a", "b="])
    assert not takes(lambda a, b: 0, ["a"])
    assert not takes(lambda a: 0, ["a", "b="])


def test_every_command_option_setting_and_task_is_still_there(released):
    for part in (surface.commands, surface.dags):
        now = part()
        for name, members in released[part.__name__].items():
            assert set(members) <= set(now[name]), name
    assert released["settings"].keys() <= set(surface.settings())


def test_every_published_column_keeps_its_type(released):
    now = surface.columns()
    for table, columns in released["columns"].items():
        assert columns.items() <= now[table].items(), table


def test_every_renamed_parameter_leads_to_one_that_exists():
    for module, functions in moved.PARAMETERS.items():
        for path, renamed in functions.items():
            function = import_module(module)
            for part in path.split("."):
                function = getattr(function, part)
            assert set(renamed.values()) <= inspect.signature(function.__wrapped__).parameters.keys(), path


def test_old_names_of_fields_work_for_reading_building_and_replacing():
    from elt.manifest import Digest, Entry

    entry = Entry(rows=1, sha256="s", tag="t", content="c", seen=Digest(1, 2))
    assert (entry.tag, entry.etag, entry.seen) == ("t", "t", (1, 2))
    assert dataclasses.replace(entry, content="d") == Entry(1, "s", "t", "d", source_digest=Digest(1, 2))


def test_setting_an_old_name_changes_what_the_product_reads(monkeypatch):
    from elt.transform import build

    with monkeypatch.context() as patch:
        patch.setattr("elt.transform.CHUNK_ROWS", 7)
        assert build.CHUNK_ROWS == 7
    assert build.CHUNK_ROWS > 7


@pytest.mark.parametrize(
    "line",
    [
        "from gate.findings import Finding",
        "from lakehouse import chain, stages; stages.gate, chain.run",
        "import lakehouse.stages.access as access; access.archive_of",
        "from elt.source import TableReader",
    ],
)
def test_an_old_import_works_as_a_programs_first(line):
    subprocess.run([sys.executable, "-c", line], check=True)
