"""The DAGs as the wheel ships them, loaded by the file that docs/install.md gives."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LIST_DAGS = """
from airflow.dag_processing.dagbag import DagBag
bag = DagBag("dags")
print(bag.import_errors or sorted(bag.dags))
"""


@pytest.mark.slow
def test_an_airflow_with_a_dags_package_of_its_own_gets_all_three(tmp_path):
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["hatch"]["build"]["targets"][
        "wheel"
    ]
    for source, shipped in wheel["force-include"].items():
        shutil.copytree(ROOT / source, tmp_path / shipped)
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags" / "__init__.py").touch()
    [loader] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "install.md").read_text("utf-8"), re.S)
    (tmp_path / "dags" / "dbtower_lakehouse.py").write_text(loader)
    env = os.environ | {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
    done = subprocess.run(
        [sys.executable, "-c", LIST_DAGS], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.stdout.splitlines()[-1:] == ["['deadman', 'lake_maintenance', 'snapshot_offload']"], (
        done.stderr
    )
