"""The six options by which every command that lists chooses its instances."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from publish.selection import Selection


def _option(what: str, metavar: str = "LABEL") -> Any:
    return typer.Option(metavar=metavar, help=f"Only {what}. Repeatable.", show_default=False)


Instances = Annotated[list[str] | None, _option("this instance, by name or id", "NAME")]
Engines = Annotated[list[str] | None, _option("this engine, such as mysql", "NAME")]
Teams = Annotated[list[str] | None, _option("this team, or with `none` the instances without one")]
Environments = Annotated[list[str] | None, _option("this environment")]
Regions = Annotated[list[str] | None, _option("this region")]
Clusters = Annotated[list[str] | None, _option("this cluster")]

_OPTIONS = {
    "instance": Instances,
    "engine": Engines,
    "team": Teams,
    "environment": Environments,
    "region": Regions,
    "cluster": Clusters,
}


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the six options in place of the command's keyword-only parameter `selection`."""

    @wraps(command)
    def filtered(*args: object, **given: Any) -> None:
        selection = Selection.of(**{name: given.pop(name, None) for name in _OPTIONS})
        command(*args, **given, selection=selection)

    signature = inspect.signature(command)
    own = [each for each in signature.parameters.values() if each.name != "selection"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _OPTIONS.items()
    ]
    vars(filtered)["__signature__"] = signature.replace(parameters=[*own, *added])
    return filtered
