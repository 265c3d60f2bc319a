"""The ways by which an edit reaches a model's hash."""

import pytest

from elt.transform.dbt_runner import Dbt
from elt.transform.project import read_graph
from tests.support.site import tiny_project

MODELS = {
    "dispatched": "select {{ adapter.dispatch('factor')() }}",
    "hyphenated": "select {{ var('min-calls') }}",
    "same_name": "select {{ level() }}",
}
MACROS = """
{% macro default__factor() %}111{% endmacro %}
{% macro level() %}{{ var('level') }}{% endmacro %}
"""
SETTINGS = """
vars: {min-calls: 111, level: 111}
on-run-start: create or replace macro share() as 333
"""


@pytest.fixture
def dbt(tmp_path):
    return Dbt(tmp_path / "home", tiny_project(tmp_path / "project"))


def test_dispatched_macros_variables_and_hooks_are_logic(dbt):
    for name, text in MODELS.items():
        (dbt.project / f"models/{name}.sql").write_text(text)
    macros, settings = dbt.project / "macros/more.sql", dbt.project / "dbt_project.yml"
    macros.write_text(MACROS)
    settings.write_text(settings.read_text().replace("enforced: true", "enforced: false") + SETTINGS)
    settings.write_text(settings.read_text().replace("+access: public", "+access: protected"))

    def changed_by(number):
        before = read_graph(dbt).hashes
        for path in (macros, settings):
            path.write_text(path.read_text().replace(number, "222"))
        return {name for name, hash_ in read_graph(dbt).hashes.items() if hash_ != before[name]}

    assert changed_by("111") == MODELS.keys()
    assert "fct_samples" in changed_by("333")
