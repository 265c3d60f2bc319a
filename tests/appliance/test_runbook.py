"""RUNBOOK.md names only sections, commands, options and services that exist."""

import re
import shlex

import pytest
import typer

from lakehouse.cli import app
from tests.support import compose, runbook

SOURCES = "\n".join(
    path.read_text("utf-8")
    for package in ("dags", "lakehouse", "elt", "gate", "publish")
    for path in (compose.ROOT / package).rglob("*.py")
)


def test_every_section_that_a_message_names_exists():
    named = set(re.findall(r"""['"]([A-Z][\w -]+)['"] in RUNBOOK""", SOURCES))
    named |= set(re.findall(r'runbook="([^"]+)"', SOURCES))
    named |= set(re.findall(r'alerts\.Alert\(.*, "([^"]+)"\)', SOURCES))
    assert len(named) >= 7
    assert named <= runbook.SECTIONS.keys()


def test_every_link_leads_to_a_section():
    anchors = {title.lower().replace(" ", "-") for title in runbook.SECTIONS}
    assert set(re.findall(r"\]\(#([^)]+)\)", runbook.TEXT)) <= anchors


@pytest.mark.parametrize(
    "line", sorted(set(re.findall(r"(?:^|`|bin/|scheduler )lakehouse (\w[^`>\n]*)", runbook.TEXT, re.M)))
)
def test_every_command_takes_its_options(line):
    name, *words = shlex.split(line)
    parameters = typer.main.get_command(app).commands[name].params
    known = {option for parameter in parameters for option in (*parameter.opts, *parameter.secondary_opts)}
    assert {word for word in words if word.startswith("--")} <= known


def test_every_service_exists():
    named = re.findall(r"docker compose (?:exec|run|stop|logs)(?: -\S+)* ([a-z-]+)", runbook.TEXT)
    assert named
    assert set(named) <= compose.config()["services"].keys()
