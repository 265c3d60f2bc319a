"""Lists what a program can rely on. Run it in a checkout of a release to write that release's record:

python tests/compat/surface.py > released/COMMIT.json
"""

import ast
import dataclasses
import enum
import importlib
import inspect
import json
import re
from pathlib import Path

import typer
import yaml

PACKAGES = ("elt", "gate", "publish", "lakehouse", "dags")


def python_names():
    """Each module's own public names. A function has its parameters, and a class its members too."""
    found = {}
    for path in sorted(path for package in PACKAGES for path in Path(package).rglob("*.py")):
        if path.stem != "__main__":
            name = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
            module = importlib.import_module(name)
            found[name] = {each: _describe(getattr(module, each), name) for each in _defined_in(path)}
    return found


def commands():
    from lakehouse.cli import app

    return {
        name: [option for parameter in command.params for option in parameter.opts + parameter.secondary_opts]
        for name, command in typer.main.get_command(app).commands.items()
    }


def settings():
    return sorted(set(re.findall(r"^#?([A-Z_0-9]+)=", Path(".env.example").read_text("utf-8"), re.M)))


def dags():
    modules = (
        importlib.import_module(f"dags.{path.stem}") for path in sorted(Path("dags").glob("[a-z]*.py"))
    )
    return {module.dag.dag_id: sorted(module.dag.task_ids) for module in modules if hasattr(module, "dag")}


def columns():
    from publish.pipeline_tables import PIPELINE_TABLES

    models = {
        model["name"]: {column["name"]: column["data_type"].upper() for column in model["columns"]}
        for path in sorted(Path("dbt_project/models/marts").rglob("*.yml"))
        for model in yaml.safe_load(path.read_text("utf-8"))["models"]
    }
    return models | {
        each.name: {name: kind for name, (kind, _) in each.columns.items()} for each in PIPELINE_TABLES
    }


def parameters(function):
    """As written in a `def`, with `=` after an optional one."""
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    marks[inspect.Parameter.KEYWORD_ONLY] = "keyword "
    return [
        marks.get(each.kind, "") + each.name + "=" * (each.default is not each.empty)
        for each in inspect.signature(function).parameters.values()
    ]


def _defined_in(path):
    for node in ast.parse(path.read_text("utf-8")).body:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        names = [node.name] if hasattr(node, "name") else [getattr(each, "id", "_") for each in targets]
        if not isinstance(node, ast.For):
            yield from (name for name in names if not name.startswith("_") and name not in ("log", "T"))


def _describe(thing, module):
    if getattr(thing, "__module__", None) != module:
        return None
    if inspect.isfunction(thing):
        return {"parameters": parameters(thing)}
    if not inspect.isclass(thing):
        return None
    fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
    members = dict.fromkeys(fields) | {
        name: parameters(getattr(thing, name)) if inspect.isfunction(getattr(thing, name, None)) else None
        for name in vars(thing)
    }
    described = {"members": {name: each for name, each in members.items() if not name.startswith("_")}}
    if "__init__" in vars(thing) and not issubclass(thing, enum.Enum):
        described["parameters"] = parameters(thing)
    return described


if __name__ == "__main__":
    parts = (python_names, commands, settings, dags, columns)
    sections = []
    for part in parts:
        found = part()
        rows = found.items() if isinstance(found, dict) else [(name, None) for name in found]
        lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in rows)
        sections.append(f'"{part.__name__}": {{\n{lines}\n}}')
    print("{" + ",\n".join(sections) + "}")
