"""The setting that names a folder of the user's own dbt models."""

from collections.abc import Mapping
from pathlib import Path

from elt.errors import UsageError
from lakehouse.config.values import local_path

_NAME = "LAKEHOUSE_MODELS"


def own_models_folder(env: Mapping[str, str]) -> Path | None:
    if _NAME not in env:
        return None
    folder = local_path(_NAME, env[_NAME])
    # Taken as empty, a folder that is not mounted or not readable would drop the user's tables from the lake.
    try:
        names = {path.name for path in folder.iterdir()}
    except OSError as error:
        raise UsageError(
            f"{_NAME}={env[_NAME]} is not a readable folder: {error.strerror}. Correct it, or unset it."
        ) from None
    if "dbt_project.yml" in names:
        raise UsageError(f"{_NAME}={env[_NAME]} is a whole dbt project. Name a folder of .sql models.")
    return folder
