"""The dashboards as one HTML file that needs no server and no network."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from uuid import uuid4

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from elt import clock
from publish.dashboards.words import ENGINES
from publish.lake import Lake, connect
from publish.report import units
from publish.report.content import Content, read_content

_ASSETS = files(__name__) / "assets"


def write_report(lake: Lake, path: Path, filters: Mapping[str, object] | None = None) -> None:
    """`filters` are those of the dashboards, by name. A failure leaves an earlier file as it was."""
    with connect(lake) as con:
        # One transaction, so that every card shows the same publish.
        con.execute("begin")
        content = read_content(con, filters or {})
    page = render(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.html")
    try:
        draft.write_text(page, "utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def render(content: Content) -> str:
    templates = Environment(
        loader=PackageLoader(__name__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    # Every report is a copy of the library, so it carries the library's licences.
    licences = _read("vendor/chart.js-LICENSE.md") + _read("vendor/kurkle-color-LICENSE.md")
    scripts = [f"/*\n{licences}*/\n{_read('vendor/chart.umd.min.js')}", _read("charts.js") + _read("page.js")]
    now = clock.now()
    return templates.get_template("report.html").render(
        content=content,
        written_at=now,
        days_behind=(now.date() - content.newest_day).days - 1,
        engines=ENGINES,
        units=units,
        style=Markup(_read("report.css")),
        scripts=[Markup(script) for script in scripts],
        allowed_scripts=" ".join(f"'sha256-{_digest(script)}'" for script in scripts),
    )


def _read(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _digest(script: str) -> str:
    return b64encode(hashlib.sha256(script.encode()).digest()).decode()
