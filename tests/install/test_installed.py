"""The product as a user installs it: outside the checkout, with only what it declares.

No registry is asked. The declared dependencies, and theirs, are linked in from this environment, and pip
has to find every requirement met by those.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import dbtower
from tests.support.session_clock import clock_env

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def pulled_in(requirements):
    """The names of the distributions that installing these brings."""
    seen, waiting = set(), [(Requirement(text), "") for text in requirements]
    while waiting:
        requirement, asked_by_extra = waiting.pop()
        if requirement.marker and not requirement.marker.evaluate({"extra": asked_by_extra}):
            continue
        name = canonicalize_name(requirement.name)
        for extra in {"", *requirement.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                waiting += [(Requirement(text), extra) for text in distribution(name).requires or ()]
    return {name for name, _ in seen}


def link(names, folder):
    folder.mkdir(exist_ok=True)
    for installed in map(distribution, names):
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(installed.locate_file(top))


def own_files(site):
    """Links lead to the dependencies, and are not followed."""
    paths = (Path(folder, name) for folder, _, names in os.walk(site) for name in names)
    # Python compiles the linked single modules into the folder of their links.
    own = (path for path in paths if not path.is_symlink() and path.parent != site / "__pycache__")
    return {path: path.stat().st_mtime_ns for path in own}


def commit_working_tree(folder):
    """A repository of the working tree, less what git ignores."""
    repo = folder / "repo.git"
    git = ["git", f"--git-dir={repo}", f"--work-tree={CHECKOUT}"]
    plain = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    run("git", "init", "--bare", repo, env=plain)
    run(*git, "add", "--all", cwd=CHECKOUT, env=plain)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "All", env=plain)
    run("git", "clone", repo, folder / "clone", env=plain)
    return repo


def build_wheel(folder):
    """From the source distribution, as a release is built."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder / "dist", folder / "clone")
    return next((folder / "dist").glob("*.whl"))


def test_airflow_is_not_pulled_in():
    assert "duckdb" in (names := pulled_in(PROJECT["project"]["dependencies"]))
    assert not [name for name in names if "airflow" in name]


def test_it_runs_and_reports_in_an_empty_directory(source_url, tmp_path):
    repo = commit_working_tree(tmp_path)
    prefix, builder, user, work = (tmp_path / name for name in ("venv", "builder", "user", "empty"))
    venv.create(prefix, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    link(pulled_in(PROJECT["project"]["dependencies"]), site)
    link(pulled_in(PROJECT["build-system"]["requires"]), builder)
    user.mkdir()
    work.mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(user), "LAKEHOUSE_SOURCE_URL": source_url}
    pip = [sys.executable, "-m", "pip", "--python", prefix, "install", "--no-index", "--no-cache-dir"]
    # pip asks the tools on PATH for their versions, and some then write to the home folder.
    for_pip = env | {"PYTHONPATH": str(builder), "HOME": str(tmp_path)}
    run(*pip, "--no-build-isolation", f"git+{repo.as_uri()}", cwd=work, env=for_pip)
    installed = own_files(site)
    dbtower.collect(source_url, {"MYSQL": 2})

    def lakehouse(*args):
        return run(prefix / "bin" / "lakehouse", *args, cwd=work, env=env | clock_env())

    lakehouse("run")
    lakehouse("report", "--out", "report.html")

    found = json.loads(lakehouse("sql", "select instance_name from mart_uptime_slo", "--format", "json"))
    assert found == [{"instance_name": "mysql-1"}]
    assert "mysql-1" in (work / "report.html").read_text("utf-8")
    assert own_files(site) == installed
    assert {path.name for path in work.iterdir()} == {".lakehouse", "report.html"}
    assert list(user.iterdir()) == []
    # Templates, dashboards and SQL that this run did not happen to need are there too.
    packages = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    shipped = run("git", f"--git-dir={repo}", "ls-files", *packages).splitlines()
    assert {name for name in shipped if site / name not in installed and "/unit_tests/" not in name} == set()
    assert site / "lakehouse" / "py.typed" in installed
    # A built wheel would install the same files, with the same requirements and command.
    with zipfile.ZipFile(build_wheel(tmp_path)) as wheel:
        in_wheel = {name: wheel.read(name) for name in wheel.namelist() if not name.endswith("/RECORD")}
    assert in_wheel == {name: (site / name).read_bytes() for name in in_wheel}
    assert {name for name in shipped if "/unit_tests/" not in name} <= in_wheel.keys()
    assert any(name.endswith("/entry_points.txt") for name in in_wheel)
