"""Reads the graph from dbt's manifest, hashes each model, and caches the result."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from elt.archive.manifest import short_hash
from elt.specs import BY_NAME
from elt.transform import own_models
from elt.transform.code import python_code, sql_code
from elt.transform.dbt_runner import MASKER, Dbt, logic_hash, run_dbt
from elt.transform.graph import Graph, Node
from elt.transform.inputs import CONTROL_TABLES
from elt.transform.models import from_contract

# Raise it when `inputs` gives dbt other rows for the same archive. Every model's hash then changes.
INPUTS_VERSION = 1
_INPUT_TABLES = {*BY_NAME, *CONTROL_TABLES}
# A model may name the schema itself, and not through `source()`. It then reads each table that it mentions.
_PAST_SOURCE = re.compile(r'\barchive"?\.', re.IGNORECASE)
# What a model's settings say to readers, and not to dbt.
_NOT_LOGIC = ("docs", "description", "persist_docs", "tags", "group", "access")

_GRAPH = TypeAdapter(Graph)
_known: dict[str, Graph] = {}


def read_graph(dbt: Dbt) -> Graph:
    """dbt parses the project only if one of its files has changed. No other run may be using `dbt`."""
    graph = cached_graph(dbt)
    if graph is None:
        run_dbt(dbt, ["parse"])
        manifest = json.loads((dbt.target / "manifest.json").read_bytes())
        graph = _Reader(manifest, _variables(dbt.project)).graph(_files_hash(dbt))
        _known[graph.files_hash] = graph
    if _read_cache(dbt) != graph:
        _cache(dbt).parent.mkdir(parents=True, exist_ok=True)
        _cache(dbt).write_bytes(_GRAPH.dump_json(graph))
    return graph


def cached_graph(dbt: Dbt) -> Graph | None:
    files_hash = _files_hash(dbt)
    if files_hash not in _known and (graph := _read_cache(dbt)):
        _known[graph.files_hash] = graph
    return _known.get(files_hash)


def _cache(dbt: Dbt) -> Path:
    return dbt.target / "models.json"


def _read_cache(dbt: Dbt) -> Graph | None:
    with suppress(FileNotFoundError, ValidationError):
        return _GRAPH.validate_json(_cache(dbt).read_bytes())
    return None


def _files_hash(dbt: Dbt) -> str:
    """Another release may read the same project differently, so this package's files count too."""
    ours = map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))
    return short_hash([dbt.pinned_hash or logic_hash(dbt), *ours])


def _variables(project: Path) -> dict[str, Any]:
    settings = yaml.safe_load((project / "dbt_project.yml").read_bytes())
    variables = settings.get("vars") or {}
    return {**variables, **(variables.get(settings["name"]) or {})}


@dataclass
class _Reader:
    manifest: Mapping[str, Any]
    variables: Mapping[str, Any]
    nodes: dict[str, Node] = field(default_factory=dict)

    def graph(self, files_hash: str) -> Graph:
        ours = [
            node for node in self.manifest["nodes"].values() if node["package_name"] != own_models.PACKAGE
        ]
        for node in ours:
            self._add(node)
        tables = tuple(from_contract(node) for node in ours if node.get("access") == "public")
        return Graph(self.nodes, tables, self.variables.get("facts_are_per_instance") is True, files_hash)

    def _add(self, node: Mapping[str, Any]) -> None:
        if node["name"] in self.nodes:
            return
        keys, config = node["depends_on"].get("nodes", ()), node["config"]
        parents = [self.manifest["nodes"][key] for key in sorted(keys) if key in self.manifest["nodes"]]
        for parent in parents:
            self._add(parent)
        code = "\n".join(self._code(node))
        sources = (self.manifest["sources"][key] for key in keys if key in self.manifest["sources"])
        inputs = {each["identifier"] for each in sources}
        if _PAST_SOURCE.search(code):
            inputs |= _words(code.lower()) & _INPUT_TABLES
        ancestors = (self.nodes[parent["name"]].logic_hash for parent in parents)
        self.nodes[node["name"]] = Node(
            short_hash([INPUTS_VERSION, code, *sorted(inputs), *ancestors]),
            config["materialized"],
            config.get("incremental_strategy") == "replace_days",
            tuple(parent["name"] for parent in parents),
            tuple(sorted(inputs)),
            f"{node['schema']}.{node['alias']}",
        )

    def _code(self, node: Mapping[str, Any]) -> list[str]:
        """Macros are found by name: dbt's own list lacks those in branches that it did not take."""
        config = {key: value for key, value in node["config"].items() if value and key not in _NOT_LOGIC}
        columns = [
            (name, each["data_type"], each["constraints"])
            for name, each in node["columns"].items()
            if node["contract"]["enforced"]
        ]
        settings = [node["alias"], config, columns, node.get("constraints"), node.get("test_metadata")]
        read = python_code if node["language"] == "python" else sql_code
        code = [read(node["raw_code"]), json.dumps(settings, sort_keys=True), *self._hooks]
        implied = {
            f"get_incremental_{config.get('incremental_strategy')}_sql",
            *(f"materialization_{config['materialized']}_{adapter}" for adapter in ("default", "duckdb")),
        }
        words, unread = set[str](), _words(*code) | implied | self._overrides
        while unread:
            words |= unread
            unread = _words(*(self._shared[word] for word in unread & self._shared.keys())) - words
        return code + [self._shared[word] for word in sorted(words & self._shared.keys())]

    @cached_property
    def _hooks(self) -> list[str]:
        """The project's `on-run-start`, which may define what any model calls."""
        hooks = (each for each in self.manifest["nodes"].values() if "on-run-start" in each["tags"])
        return [sql_code(each["raw_code"]) for each in sorted(hooks, key=lambda each: each["name"])]

    @cached_property
    def _macros(self) -> dict[str, str]:
        project = self.manifest["metadata"]["project_name"]
        macros = self.manifest["macros"].values()
        return {
            each["name"]: sql_code(each["macro_sql"]) for each in macros if each["package_name"] == project
        }

    @cached_property
    def _shared(self) -> dict[str, str]:
        """The code of everything that a model can call by name."""
        masker = (python_code(path.read_text("utf-8")) for path in sorted(MASKER.glob("*.py")))
        shared = defaultdict(str, mask_literals=short_hash(masker))
        for name, value in self.variables.items():
            shared[name] += json.dumps(value, default=str)
        for name, code in sorted(self._macros.items()):
            # `adapter.dispatch` calls a macro without the adapter's prefix.
            for word in {name, re.sub("^(default|duckdb)__", "", name)}:
                shared[word] += code
        return dict(shared)

    @cached_property
    def _overrides(self) -> set[str]:
        """The project's macros that dbt calls by itself, in place of its own."""
        macros = self.manifest["macros"].values()
        built_in = {each["name"] for each in macros if each["package_name"] in ("dbt", "dbt_duckdb")}
        return {name for name in self._macros if name.removeprefix("duckdb__") in built_in}


def _words(*code: str) -> set[str]:
    """A variable's name may have hyphens and dots."""
    return {word for each in code for kind in (r"\w+", r"[\w.-]+") for word in re.findall(kind, each)}
