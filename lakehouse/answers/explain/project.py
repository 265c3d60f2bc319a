"""The dbt project as a graph. What dbt has to do for it, it does apart from the warehouse."""

import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from elt.storage.locks import scratch_folder
from elt.transform.dbt_runner import Dbt, logic_hash, run_dbt

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    name: str
    # Names of models, and of sources as `archive.NAME`.
    parents: list[str]
    sql: str
    by_day: bool


@dataclass(frozen=True)
class Project:
    models: Mapping[str, Model]
    # The columns of each source, by `archive.NAME`.
    sources: Mapping[str, list[str]]

    def upstream(self, name: str) -> list[str]:
        """The model and all that it comes from, each before its own parents."""
        order: dict[str, None] = {}

        def visit(node: str) -> None:
            if node not in order:
                for parent in self.models[node].parents if node in self.models else ():
                    visit(parent)
                order[node] = None

        visit(name)
        return list(reversed(order))


def load_project(dbt: Dbt) -> Project:
    """As the last whole build compiled it, or else as it is now."""
    fallback = _fallback_manifest(dbt)
    for path in (dbt.target / "manifest.json", fallback):
        try:
            return _from_manifest(json.loads(path.read_bytes()))
        except (OSError, ValueError, KeyError):
            log.debug("%s is missing, half written or of a partial build", path)
    log.info("Compiling the dbt project, since no build has left its manifest")
    with _on_empty_sources(dbt) as apart:
        run_dbt(apart, ["compile", "--select", "resource_type:model"])
    return _from_manifest(json.loads(fallback.read_bytes()))


def write_site(dbt: Dbt, out: Path) -> None:
    """dbt's documentation as one file. The models are built, with no rows, to give it the columns' types."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with _on_empty_sources(dbt) as apart:
        run_dbt(apart, ["run"])
        run_dbt(apart, ["docs", "generate", "--static"])
        shutil.copyfile(apart.target / "static_index.html", out)


@contextmanager
def _on_empty_sources(dbt: Dbt) -> Iterator[Dbt]:
    from elt.transform import inputs, warehouse

    with scratch_folder(dbt.workdir / "scratch") as scratch:
        apart = replace(dbt, workdir=scratch)
        with warehouse.connect(apart) as con:
            inputs.create_empty(con)
        yield apart
        (apart.target / "manifest.json").replace(_fallback_manifest(dbt))


def _fallback_manifest(dbt: Dbt) -> Path:
    return dbt.workdir / f"manifest-{logic_hash(dbt)}.json"


def _from_manifest(manifest: Mapping[str, Any]) -> Project:
    nodes = {key: node for key, node in manifest["nodes"].items() if node["resource_type"] == "model"}
    names = {key: node["alias"] for key, node in nodes.items()}
    names |= {key: f"{node['schema']}.{node['identifier']}" for key, node in manifest["sources"].items()}
    models = [
        Model(
            names[key],
            sorted({names[parent] for parent in node["depends_on"]["nodes"]}),
            # An ephemeral model's SQL is inside its readers'.
            "" if node["config"]["materialized"] == "ephemeral" else node["compiled_code"],
            node["config"].get("incremental_strategy") == "replace_days",
        )
        for key, node in nodes.items()
    ]
    sources = {names[key]: list(node["columns"]) for key, node in manifest["sources"].items()}
    return Project({model.name: model for model in models}, sources)
