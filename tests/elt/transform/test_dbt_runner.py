"""dbt in this process."""

import signal

import pytest

from elt.transform.dbt_runner import Dbt, run_dbt
from tests.support.site import tiny_project

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "during", ["dbt.parser.manifest.ManifestLoader.load", "dbt.task.runnable.GraphRunnableTask.run_queue"]
)
def test_ctrl_c_comes_out_of_dbt_as_it_went_in(during, tmp_path, monkeypatch):
    monkeypatch.setattr(during, lambda *_: signal.default_int_handler(signal.SIGINT, None))
    with pytest.raises(KeyboardInterrupt):
        run_dbt(Dbt(tmp_path, tiny_project(tmp_path / "tiny")), ["build"])
