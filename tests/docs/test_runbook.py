"""RUNBOOK.md names only sections and services that exist."""

import re

from tests.support import compose, runbook

SOURCES = "\n".join(
    path.read_text("utf-8")
    for package in ("dags", "lakehouse", "elt", "gate", "publish")
    for path in (compose.ROOT / package).rglob("*.py")
)


def test_every_section_that_a_message_names_exists():
    named = set(re.findall(r"""['"]([A-Z][\w -]+)['"] in RUNBOOK""", SOURCES))
    named |= set(re.findall(r'runbook="([^"]+)"', SOURCES))
    named |= set(re.findall(r'alerts\.Alert\(.*, "([^"]+)"(?:, raised=True)?\)', SOURCES))
    assert len(named) >= 7
    assert named <= runbook.SECTIONS.keys()


def test_every_service_exists():
    named = re.findall(
        r"docker compose (?:--profile \w+ )?(?:exec|run|stop|logs)(?: -\S+)* ([a-z-]+)", runbook.TEXT
    )
    assert named
    assert set(named) <= compose.config()["services"].keys()
