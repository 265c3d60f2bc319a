"""The published models, as dbt's manifest declares them. There is no second list."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from elt.errors import BuildError
from elt.transform.dbt_runner import Dbt


@dataclass(frozen=True)
class TableDefinition:
    name: str
    description: str
    # Each column's type and description.
    columns: Mapping[str, tuple[str, str]]
    # Replaced day by day, on `dt`. Any other table is replaced whole.
    by_day: bool = False


def published_models(dbt: Dbt) -> list[TableDefinition]:
    """From the manifest that dbt's last command wrote."""
    nodes = json.loads((dbt.target / "manifest.json").read_bytes())["nodes"].values()
    public = [node for node in nodes if node["resource_type"] == "model" and node["access"] == "public"]
    return sorted(map(_definition, public), key=lambda table: table.name)


def _definition(node: Mapping[str, Any]) -> TableDefinition:
    if not node["contract"]["enforced"]:
        raise BuildError(f"The model {node['name']} is public but has no enforced contract. Give it one.")
    columns = {
        name: (column["data_type"].upper(), " ".join(column["description"].split()))
        for name, column in node["columns"].items()
    }
    config = node["config"]
    by_day = (config["materialized"], config["incremental_strategy"]) == ("incremental", "replace_days")
    return TableDefinition(node["alias"], " ".join(node["description"].split()), columns, by_day)
