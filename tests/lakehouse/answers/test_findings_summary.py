"""The line on findings that ends a run."""

from collections import Counter

from elt.clock import ago
from lakehouse.answers.findings.summary import closing_line


def test_the_closing_line_is_no_all_clear_for_days_that_were_not_judged():
    assert closing_line(Counter(), ago(1)) == "None to look at. See `lakehouse findings`."
    assert f"as of {ago(3)}: no later day is published" in closing_line(Counter(), ago(3))
    assert closing_line(Counter(), None) == "No day has been published, so nothing was judged."
