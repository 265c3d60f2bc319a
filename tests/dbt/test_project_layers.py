"""The shape of the whole dbt project, as dbt itself parses it."""

import re
from typing import Any

import duckdb
import pytest

from elt.transform import inputs, warehouse
from elt.transform.dbt_runner import Dbt, run_dbt
from elt.transform.project import read_graph
from publish.metabase.provision import dashboard_questions

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("project_layers")]

# Each topic may read what comes before it. Within one, a mart may be built on another.
LAYERS = [("staging",), ("intermediate", "facts"), ("marts", "facts"), ("intermediate",), ("marts",)]
# These change with no day being rebuilt, so a model that keeps old days would go stale.
UNDATED_SOURCES = {"database_instance", "backup_policy_entity", "targets", "published_days"}


@pytest.fixture(scope="module")
def dbt(tmp_path_factory: pytest.TempPathFactory) -> Dbt:
    return Dbt(tmp_path_factory.mktemp("layers"))


@pytest.fixture(scope="module")
def manifest(dbt: Dbt) -> Any:
    return run_dbt(dbt, ["parse"])


@pytest.fixture(scope="module")
def models(manifest: Any) -> dict[str, Any]:
    return {key: node for key, node in manifest.nodes.items() if node.resource_type == "model"}


def layer(model: Any) -> int:
    folders = tuple(model.fqn[1:])
    return next(n for n, prefix in enumerate(LAYERS) if folders[: len(prefix)] == prefix)


def test_only_staging_reads_a_source(manifest: Any) -> None:
    nodes = manifest.nodes.values()
    readers = [node for node in nodes if node.sources or re.search(r"\barchive\.\S", node.raw_code)]

    assert readers
    assert [node.name for node in readers if node.fqn[1] != "staging"] == []


def test_no_layer_reads_a_later_one(models: dict[str, Any]) -> None:
    assert [
        (model.name, models[parent].name)
        for model in models.values()
        for parent in model.depends_on.nodes
        if parent in models and layer(models[parent]) > layer(model)
    ] == []


def test_incremental_models_depend_on_dated_inputs_alone(manifest: Any, models: dict[str, Any]) -> None:
    def sources(key: str) -> set[str]:
        if key in manifest.sources:
            return {manifest.sources[key].name}
        # Part of each day's build key. test_registrations.py shows that a change builds the days again.
        if models[key].name == "stg_registrations":
            return set()
        # Its one incremental reader measures whichever marked days it lacks: see test_marks_and_teams.py.
        if models[key].name == "fct_mark":
            return set()
        return set().union(*map(sources, models[key].depends_on.nodes))

    incremental = [key for key, model in models.items() if model.config.materialized == "incremental"]
    assert incremental
    marked = [
        key for key in incremental if "model.dbtower_lakehouse.fct_mark" in models[key].depends_on.nodes
    ]
    assert [models[key].name for key in marked] == ["int_config_evidence"]
    # Each is keyed by what it reads, the engine or the newest days, and a build adds whichever keys it lacks.
    assert {models[key].name for key in incremental if sources(key) & UNDATED_SOURCES} == {
        "int_masked_texts",
        "int_query_weekdays",
    }


def test_marts_and_nothing_else_are_public(models: dict[str, Any]) -> None:
    assert {key for key, model in models.items() if model.access == "public"} == {
        key for key, model in models.items() if model.fqn[1] == "marts"
    }


def test_every_public_model_has_a_contract_and_descriptions(models: dict[str, Any]) -> None:
    for model in models.values():
        if model.access == "public":
            assert model.contract.enforced, model.name
            assert model.description, model.name
            assert model.columns, model.name
            assert [name for name, column in model.columns.items() if not column.description] == [], (
                model.name
            )


def test_sources_are_the_tables_and_columns_of_the_specs(manifest: Any) -> None:
    with duckdb.connect() as con:
        inputs.create_empty(con)
        tables = con.sql("select name, column_names from (show all tables)").fetchall()

    assert {source.name: set(source.columns) for source in manifest.sources.values()} == {
        name: set(columns) for name, columns in tables
    }


def test_every_source_and_staging_column_has_a_description(manifest, models) -> None:
    staging = [model for model in models.values() if model.fqn[1] == "staging"]
    described = [*manifest.sources.values(), *staging]

    assert [each.name for each in described if not each.description] == []
    assert [
        (each.name, name) for each in described for name, c in each.columns.items() if not c.description
    ] == []


def test_staging_describes_the_columns_that_it_selects(dbt, models) -> None:
    with warehouse.connect(dbt) as con:
        inputs.create_empty(con)
    run_dbt(dbt, ["compile", "--select", "staging"])
    compiled = (dbt.target / "compiled").rglob("stg_*.sql")
    with warehouse.connect(dbt) as con:
        selected = {path.stem: set(con.sql(path.read_text("utf-8")).columns) for path in compiled}

    assert selected == {
        model.name: set(model.columns) for model in models.values() if model.fqn[1] == "staging"
    }


def test_the_overview_links_to_pages_that_exist(manifest) -> None:
    overview = manifest.docs["doc.dbtower_lakehouse.__overview__"].block_contents
    linked = set(re.findall(r"#!/\w+/([\w.]+)", overview))

    assert linked and linked <= {*manifest.nodes, *manifest.sources, *manifest.exposures}


def test_each_dashboard_is_an_exposure_of_the_models_that_it_reads(manifest, models) -> None:
    def read_by(shown):
        sql = " ".join(question.sql for question in shown)
        return {key for key, model in models.items() if re.search(rf"\b{model.name}\b", sql)}

    exposed = {exposure.name: set(exposure.depends_on.nodes) for exposure in manifest.exposures.values()}
    assert exposed == {board.key: read_by(shown) for board, shown in dashboard_questions().items()}


def test_the_models_that_take_the_fleets_pace_are_not_built_by_instance(dbt) -> None:
    graph = read_graph(dbt)

    assert "int_wait_hours" in graph.stored_facts
    assert {"fct_wait_event_hourly", "fct_wait_event_daily", "fct_row_audit_daily"} <= graph.rollups
