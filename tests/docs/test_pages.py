"""The manual names only pages, commands and options that exist."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from lakehouse.cli import app

ROOT = Path(__file__).resolve().parents[2]
PAGES = {path: path.read_text("utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}
COMMANDS = re.findall(r"(?:^ *|`|bin/|scheduler )lakehouse (\w[^`>\n]*)", "\n".join(PAGES.values()), re.M)


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        linked = (page.parent / name).resolve() if name else page
        assert linked.exists(), name
        titles = re.findall(r"^#+ (.*)", PAGES.get(linked, ""), re.M)
        assert anchor in ["", *(title.lower().replace(" ", "-") for title in titles)]


@pytest.mark.parametrize("line", sorted(set(COMMANDS)))
def test_every_command_takes_its_options(line):
    name, *words = shlex.split(line)
    parameters = typer.main.get_command(app).commands[name].params
    known = {option for parameter in parameters for option in (*parameter.opts, *parameter.secondary_opts)}
    assert {word for word in words if word.startswith("--")} <= known
