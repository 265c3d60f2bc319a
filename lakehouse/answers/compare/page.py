"""A comparison as one HTML page. It has no script, and loads nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from lakehouse.answers.compare import charts
from lakehouse.answers.compare.reading import Comparison
from lakehouse.answers.compare.tables import observed, tables
from lakehouse.terminal import printable


def to_html(comparison: Comparison, top: int) -> str:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        comparison=comparison,
        observed=observed,
        timeline=charts.timeline(comparison),
        parts=charts.part_bars(comparison),
        bars={"queries": charts.query_bars(comparison, top), "waits": charts.wait_bars(comparison, top)},
        tables=tables(comparison, top),
    )
    return printable(page)
