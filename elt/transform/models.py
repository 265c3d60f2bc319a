"""Which dbt models are published, and with which columns. dbt's manifest is the only list of them."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from elt.errors import BuildError
from elt.sql import identifier
from elt.transform import own_models
from elt.transform.dbt_runner import Dbt

Node = Mapping[str, Any]


@dataclass(frozen=True)
class TableDefinition:
    name: str
    description: str
    # Each column's type and description.
    columns: Mapping[str, tuple[str, str]]
    # Replaced day by day, on `dt`. Any other table is replaced whole.
    by_day: bool = False


def published_models(dbt: Dbt) -> list[TableDefinition]:
    """The public models in the manifest that dbt's last command wrote."""
    nodes = json.loads((dbt.target / "manifest.json").read_bytes())["nodes"]
    tables = []
    for node in nodes.values():
        if node["resource_type"] != "model":
            continue
        if node["package_name"] == own_models.PACKAGE:
            _check_own_model(node, nodes)
            # It is compiled only by a build that includes the marts.
            if node["access"] == "public" and node.get("compiled") and node["relation_name"]:
                tables.append(_from_warehouse(dbt, node))
        elif node["access"] == "public":
            tables.append(from_contract(node))
    return sorted(tables, key=lambda table: table.name)


def from_contract(node: Node) -> TableDefinition:
    if not node["contract"]["enforced"]:
        raise BuildError(f"The model {node['name']} is public but has no enforced contract. Give it one.")
    columns = {
        name: (column["data_type"].upper(), _description(column)) for name, column in node["columns"].items()
    }
    config = node["config"]
    by_day = (config["materialized"], config["incremental_strategy"]) == ("incremental", "replace_days")
    return TableDefinition(node["alias"], _description(node), columns, by_day)


def _from_warehouse(dbt: Dbt, node: Node) -> TableDefinition:
    """A user's model needs no contract, so its columns are read from what dbt built."""
    import duckdb

    with duckdb.connect(dbt.warehouse, config=dbt.duckdb_config) as con:
        built = con.execute(f"describe main.{identifier(node['alias'])}").fetchall()
    described = {name.lower(): _description(column) for name, column in node["columns"].items()}
    columns = {name: (_lake_type(type_), described.get(name.lower(), "")) for name, type_, *_ in built}
    return TableDefinition(node["alias"], _description(node), columns)


def _lake_type(type_: str) -> str:
    """DuckLake has no ENUM, and would store a HUGEINT, such as a sum of integers, as a rounded DOUBLE."""
    return "VARCHAR" if type_.startswith("ENUM(") else re.sub(r"\bU?HUGEINT\b", "DECIMAL(38,0)", type_)


def _check_own_model(node: Node, nodes: Mapping[str, Node]) -> None:
    model = f"Your model {node['path']}"
    if node["alias"].lower().startswith("pipeline_"):
        raise BuildError(f"{model} has a name that starts with pipeline_, which is reserved. Rename it.")
    if node["access"] == "public" and node["schema"] != "main":
        raise BuildError(f"{model} sets a schema, but the lake has only one. Remove that setting.")
    for key in node["depends_on"]["nodes"]:
        _, package, *_, name = key.split(".")
        if package != own_models.PACKAGE and nodes.get(key, {}).get("access") != "public":
            raise BuildError(
                f"{model} reads {name}, which is internal and may hold only the days being built. "
                "Read one of the published tables, which CONTRACT.md lists."
            )


def _description(node: Node) -> str:
    return " ".join(node["description"].split())
