"""Every dbt unit test in the project, in one invocation because each start costs seconds."""

from collections import Counter
from pathlib import Path

import duckdb
import pytest
import yaml

from elt.transform import inputs
from elt.transform.dbt_runner import PACKAGED_PROJECT, Dbt, run_dbt

pytestmark = pytest.mark.slow


def test_the_project_builds_on_no_data_and_every_dbt_unit_test_passes(tmp_path: Path) -> None:
    dbt = Dbt(tmp_path, unit_tests=True)
    with duckdb.connect(dbt.warehouse, config=dbt.duckdb_config) as con:
        inputs.create_empty(con)
    files = (PACKAGED_PROJECT / "unit_tests").rglob("*.yml")
    written = [test["name"] for path in files for test in yaml.safe_load(path.read_bytes())["unit_tests"]]

    results = run_dbt(dbt, ["build"]).results

    passed = [r.node.name for r in results if r.node.resource_type == "unit_test" and r.status == "pass"]
    assert written
    assert Counter(passed) == Counter(written)
