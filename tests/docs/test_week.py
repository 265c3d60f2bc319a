"""The examples in docs/week.md, run in order on a copy of the demo."""

import re
import shlex
from contextlib import chdir
from pathlib import Path

import pytest

from tests.support.demo_lake import copy_lake
from tests.support.small_lake import command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "week.md").read_text("utf-8")
EXAMPLES = "".join(re.findall(r"^```sh\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)).splitlines()
# For the example that has these words, what its output must have.
EXPECTED = {
    "findings --team commerce": "fc0a7c4",
    "findings fc0a7c4": "order_items",
    "findings --all": "A larger disk is ordered",
    "compare --instance orders-pg": "1 plan flip",
    "--out yesterday.html": "yesterday.html",
    "--around": '"status": "slower"',
    "--undo": "back on the list",
    "--format markdown": "## Resolved: fixed",
    "mark --list": "release 4.3",
    "where referrer_id": "-8278407126727408862",
    "queries --id": 'the mark "release 4.2"',
    "from mart_uptime_monthly": "the budget ran out",
    "--format prometheus": "lakehouse_last_success_timestamp_seconds 1",
}


def test_the_examples_run(demo, tmp_path, capsys):
    env, outputs = copy_lake(demo, tmp_path / "home"), {}
    for line in EXAMPLES:
        program, *args = shlex.split(line, comments=True)
        with chdir(tmp_path):
            outcome = command(capsys, env, *args)
        assert (program, outcome.status) == ("lakehouse", 0) and outcome.out, (line, outcome.err)
        outputs[line] = outcome.out

    for words, expected in EXPECTED.items():
        assert any(words in line and expected in output for line, output in outputs.items()), words
