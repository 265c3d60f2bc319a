"""RUNBOOK.md's sections and code blocks, so that tests run what it tells a person to."""

import re
from pathlib import Path

TEXT = (Path(__file__).resolve().parents[2] / "RUNBOOK.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^## (.+?)\n(.*?)(?=^## |\Z)", TEXT, re.MULTILINE | re.DOTALL))


def blocks(section: str, language: str) -> list[str]:
    return re.findall(rf"^ *```{language}\n(.*?)^ *```", SECTIONS[section], re.MULTILINE | re.DOTALL)
