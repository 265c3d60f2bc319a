"""A user's own dbt models: a plain folder, which dbt reads as a package beside our project."""

import json
from collections.abc import Iterable
from pathlib import Path

from elt.errors import UsageError

PACKAGE = "own_models"
_SUFFIXES = (".sql", ".yml", ".yaml", ".md")
_NOT_MODELS = ("macros", "tests")
_PROJECT = {
    "name": PACKAGE,
    # An incremental model would keep its old rows when a published day changes or its SQL is edited.
    "models": {PACKAGE: {"+materialized": "table", "+access": "public", "+full_refresh": True}},
}


def package_files(folder: Path, workdir: Path) -> dict[str, bytes]:
    """The package's files by their paths in it. There are none for a folder without dbt files."""
    files = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in name.parts)
        # The work folder may lie inside the user's, and holds a copy of every model.
        if path.suffix in _SUFFIXES and not hidden and not path.is_relative_to(workdir / "dbt"):
            staged = name if name.parts[0] in _NOT_MODELS else "models" / name
            files[staged.as_posix()] = path.read_bytes()
    return files and files | {"dbt_project.yml": json.dumps(_PROJECT).encode()}


def check_names(own: Iterable[str], ours: Iterable[str]) -> None:
    """Both are paths in a dbt project. DuckDB ignores case, so a clash would overwrite our table."""
    taken = {path.stem.lower() for path in _models(ours)}
    for path in _models(own):
        if path.stem.lower() in taken:
            raise UsageError(
                f"Your model {path} has the name of a built-in model. Rename it, say to my_{path.name}."
            )


def _models(names: Iterable[str]) -> list[Path]:
    paths = map(Path, names)
    return [
        path.relative_to("models") for path in paths if (path.parts[0], path.suffix) == ("models", ".sql")
    ]
