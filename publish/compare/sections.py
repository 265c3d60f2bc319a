"""The comparison's tables, in the order in which they are shown."""

from functools import cache
from importlib.resources import files

import yaml

from publish.dashboards.model import Card, Column, Display, Kind, Stroke


def column(name: str, label: str, kind: str = "text") -> Column:
    return Column(name, label, Kind(kind), Stroke.LINE)


@cache
def load_sections() -> tuple[Card, ...]:
    given = yaml.safe_load((files(__package__) / "sections.yml").read_text("utf-8"))
    return tuple(
        Card(
            key=step,
            display=Display.TABLE,
            sql=f"from {step}",
            columns=tuple(column(name, *rest) for name, rest in fields.pop("columns").items()),
            **fields,
        )
        for step, fields in given.items()
    )
