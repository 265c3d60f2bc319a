"""The dashboards as one HTML file that needs no server and no network.

`content` runs the cards, `blocks` packs their rows, and the scripts in assets/js draw the page that the
address names.
"""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from datetime import UTC, tzinfo
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from elt import clock
from publish.files import write_whole
from publish.lake import Lake, connect
from publish.literals import show_literals
from publish.report import units
from publish.report.content import Content, read_content
from publish.report.scripts import page_scripts, read_asset

_STYLES = ("theme", "layout", "cards", "charts", "phone", "print")


def write_report(
    lake: Lake,
    path: Path,
    filters: Mapping[str, object] | None = None,
    zone: tzinfo = UTC,
    literals: bool = False,
) -> None:
    """`filters` are those of the dashboards, by name, and each label may be a list.

    Hours are shown in `zone`, and query texts masked unless `literals` is set.
    A failure leaves an earlier file as it was.
    """
    with connect(lake) as con:
        # One transaction, so that every card shows the same publish.
        con.execute("begin")
        if literals:
            show_literals(con)
        content = read_content(con, filters or {}, zone)
    # The page allows its scripts by their hashes, so their line ends must stay as they are.
    write_whole(path, render(content).encode())


def render(content: Content) -> str:
    templates = Environment(
        loader=PackageLoader(__name__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    scripts = page_scripts() if content.index else []
    now = clock.now()
    return templates.get_template("report.html").render(
        content=content,
        written_at=now,
        days_behind=(now.date() - content.newest_day).days - 1,
        units=units,
        style=Markup("".join(read_asset("css", f"{name}.css") for name in _STYLES)),
        scripts=[Markup(script) for script in scripts],
        allowed_scripts=" ".join(f"'sha256-{_digest(script)}'" for script in scripts) or "'none'",
    )


def _digest(script: str) -> str:
    return b64encode(hashlib.sha256(script.encode()).digest()).decode()
