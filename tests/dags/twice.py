"""A DAG that the tests put beside the real ones: two tasks build one piece, and store it at once."""

import time
from datetime import timedelta
from pathlib import Path
from unittest import mock

from airflow.sdk import DAG, get_current_context, task


@task(execution_timeout=timedelta(minutes=3))
def build(copy):
    from elt.transform.derived import StoredFacts
    from lakehouse.config.settings import load_settings
    from lakehouse.pipeline import steps

    def save_together(*args):
        Path(__file__).with_name(f"built-{copy}").touch()
        while len(list(Path(__file__).parent.glob("built-*"))) < 2:
            time.sleep(0.01)
        return save(*args)

    save = StoredFacts.save
    with mock.patch.object(StoredFacts, "save", save_together):
        return steps.build_piece(load_settings(), get_current_context()["dag_run"].conf["piece"])


with DAG("twice"):
    build.expand(copy=[1, 2])
