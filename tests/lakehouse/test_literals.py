"""What the demo's readers see of a query's literals."""

import re

import pytest

from tests.support.small_lake import command, read_lake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]


@pytest.fixture(scope="module")
def example(demo):
    """A finding about a query with a string in it, and that string."""
    findings = read_lake(
        demo.settings,
        "select finding_id, instance_name, query_id, query_text "
        "from mart_findings join dim_query using (instance_id, query_id) order by priority",
    )
    return next((*ids, found[0]) for *ids, text in findings if (found := re.search(r"'[\w%]+'", text)))


@pytest.mark.parametrize(
    "line",
    [
        "findings --format json",
        "findings {finding} --format markdown",
        "queries --id {query} --format markdown",
        "compare --instance {instance} --after yesterday --format json",
        "explain dim_query --query-id={query}",
        "report --instance {instance} --out {file}",
    ],
)
def test_literals_are_shown_only_on_request(demo, example, line, capsys, tmp_path):
    finding, instance, query, string = example
    file = tmp_path / "report.html"
    file.touch()
    args = [word.format(finding=finding, instance=instance, query=query, file=file) for word in line.split()]

    def shown(*options):
        outcome = command(capsys, {"LAKEHOUSE_HOME": str(demo.settings.home)}, *args, *options)
        assert outcome.status == 0, outcome.err
        return (outcome.out + file.read_text("utf-8")).replace("\\u0027", "'")

    assert string not in shown()
    assert string in shown("--literals")
