"""Runs the packaged dbt project in this process, against a warehouse file."""

import gc
import hashlib
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from elt.errors import BuildError, LakehouseError, TransientError, tells_of_a_full_disk
from elt.transform import own_models

PACKAGED_PROJECT = Path(str(files("elt"))).parent / "dbt_project"
MASKER = Path(str(files("elt"))) / "masking"
_PROJECT_PARTS = ("dbt_project.yml", "models", "macros", "tests")


@dataclass(frozen=True)
class Dbt:
    """Where dbt reads and writes. Nothing is written into `project`."""

    workdir: Path
    project: Path = PACKAGED_PROJECT
    memory_limit: str = "1200MB"
    unit_tests: bool = False
    # A folder of the user's models, which are built and published with the project's.
    own_models: Path | None = None
    # If set, dbt runs only while the project has this `logic_hash`.
    pinned_hash: str = ""

    @property
    def warehouse(self) -> Path:
        return self.workdir / "warehouse.duckdb"

    @property
    def target(self) -> Path:
        """The folder of dbt's artifacts and its parse cache."""
        return self.workdir / "dbt" / "target"

    @property
    def duckdb_config(self) -> dict[str, Any]:
        """Every connection to the warehouse uses this: within a process, DuckDB refuses any other."""
        return {
            "autoinstall_known_extensions": False,
            "memory_limit": self.memory_limit,
            "preserve_insertion_order": False,
            # By default DuckDB keeps hundreds of freed megabytes beyond its limit.
            "allocator_flush_threshold": "16MB",
            "allocator_bulk_deallocation_flush_threshold": "16MB",
            **_threads(),
        }


def _threads() -> dict[str, int]:
    """DuckDB heeds a container's limit on cores, but not that a process is pinned to some."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return {"threads": allowed} if allowed and allowed != os.cpu_count() else {}


def logic_hash(dbt: Dbt) -> str:
    """A hash of the project's files and of the masker's, comments included. The user's own are not in it.

    `elt.transform.project` has the hashes that decide what is built.
    """
    masker = {path.name: path.read_bytes() for path in sorted(MASKER.glob("*.py"))}
    return _hash(_project_files(dbt.project, _PROJECT_PARTS) | masker)


def pinned(dbt: Dbt) -> Dbt:
    """For work of several invocations, whose rows all go under the hashes that the models have now."""
    return replace(dbt, pinned_hash=logic_hash(dbt))


def own_models_hashes(dbt: Dbt) -> list[str]:
    """A hash of the user's own models, or none if there are none, to add to the marts' build key."""
    return [_hash(package)] if (package := _own_package(dbt)) else []


def run_dbt(dbt: Dbt, args: Sequence[str]) -> Any:
    """Run one dbt command and return its result, or raise with the first thing that failed."""
    root = dbt.workdir / "dbt"
    _stage_project(dbt, root / "project")
    if dbt.pinned_hash and dbt.pinned_hash != logic_hash(replace(dbt, project=root / "project")):
        raise TransientError(f"{dbt.project} changed during the build. Run again, and it resumes.")
    _write_profile(dbt, root)
    options = [
        *("--project-dir", str(root / "project"), "--profiles-dir", str(root), "--target", "warehouse"),
        *("--target-path", str(dbt.target), "--log-path", str(root / "logs")),
        *("--log-level", "none", "--log-level-file", "info"),
        *("--no-send-anonymous-usage-stats", "--no-version-check", "--no-use-colors"),
    ]
    outcome = _invoke([*args, *options])
    if outcome.exception is not None and not isinstance(outcome.exception, Exception):
        # dbt catches everything, Ctrl-C and SystemExit included, and reports it as a failed command.
        raise outcome.exception
    if not outcome.success:
        raise _failure(outcome, root / "logs" / "dbt.log")
    return outcome.result


def _invoke(args: list[str]) -> Any:
    # dbt creates millions of long-lived objects. By default, garbage collection takes a tenth of a run.
    gc.set_threshold(100_000)
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    try:
        return dbtRunner().invoke(args)
    finally:
        # The adapter would keep the file open, and so locked, for the life of the process.
        DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]


def _project_files(project: Path, parts: Sequence[str]) -> dict[str, bytes]:
    paths = [path for part in parts for path in (project / part, *(project / part).rglob("*"))]
    return {
        path.relative_to(project).as_posix(): path.read_bytes() for path in sorted(paths) if path.is_file()
    }


def _own_package(dbt: Dbt) -> dict[str, bytes]:
    return own_models.package_files(dbt.own_models, dbt.workdir) if dbt.own_models else {}


def _hash(contents: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in contents.items():
        digest.update(name.encode() + b"\0" + content + b"\0")
    return digest.hexdigest()[:16]


def _stage_project(dbt: Dbt, copy: Path) -> None:
    """Copy the project for dbt, so that the installed files stay untouched and unit tests can be left out."""
    parts = (*_PROJECT_PARTS, "unit_tests")
    wanted = _project_files(dbt.project, parts if dbt.unit_tests else _PROJECT_PARTS)
    package, package_path = _own_package(dbt), f"dbt_packages/{own_models.PACKAGE}"
    own_models.check_names(package, wanted)
    wanted |= {f"{package_path}/{name}": content for name, content in package.items()}
    if not package:
        # dbt fails on a package's folder that has no dbt_project.yml.
        shutil.rmtree(copy / package_path, ignore_errors=True)
    present = _project_files(copy, (*parts, package_path))
    for name in present.keys() - wanted.keys():
        (copy / name).unlink()
    for name, content in wanted.items():
        if present.get(name) != content:
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            (copy / name).write_bytes(content)


def _write_profile(dbt: Dbt, root: Path) -> None:
    output = {
        "type": "duckdb",
        "path": str(dbt.warehouse),
        "threads": 1,
        "config_options": dbt.duckdb_config,
        "settings": {"TimeZone": "UTC"},
        "plugins": [{"module": "elt.transform.functions"}],
    }
    profile = {"lakehouse": {"target": "warehouse", "outputs": {"warehouse": output}}}
    (root / "profiles.yml").write_text(json.dumps(profile, ensure_ascii=False), encoding="utf-8")


def _failure(outcome: Any, log: Path) -> LakehouseError:
    failed = [r for r in getattr(outcome.result, "results", ()) if r.status in ("error", "fail")]
    what = f"{failed[0].node.name}: {failed[0].message}" if failed else str(outcome.exception)
    what = " ".join(what.split())[:900]
    if tells_of_a_full_disk(what):
        return TransientError(f"The disk is full: dbt failed on {what}. Free some space and run again.")
    return BuildError(f"dbt failed on {what}\nThe lake is unchanged. The details are in {log}.")
