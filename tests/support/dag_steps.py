"""The daily DAG's own tasks, run one after another in this process, as a quick twin of `lakehouse run`.

It stands in for the scheduler alone: the graph, the trigger rules and the task functions are the real ones.
tests/dags has the real scheduler.
"""

import json
import logging
import os
import secrets
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from unittest import mock

import pytest

from lakehouse.pipeline import isolation

THROUGH_BOTH = pytest.mark.parametrize("through", ["cli", "dag"])


@dataclass
class DagRun:
    states: dict[str, str]
    logs: dict[str, str]


def run_chain(site, through, expect=0):
    """A plain run, with the command's exit status or the matching DAG run state. Returns its output."""
    if through == "cli":
        outcome = site.run(expect=expect)
        return outcome.out + outcome.err
    run = run_dag(site)
    output = "\n".join(run.logs.values())
    assert ("failed" in run.states.values()) == bool(expect) == (run.states["finish"] == "failed"), output
    return output


def run_dag(site, **conf):
    from airflow.sdk.exceptions import AirflowSkipException

    from dags import snapshot_offload, wiring

    run, values, run_id = DagRun({}, {}), {}, f"manual__{secrets.token_hex(4)}"
    dates = dict.fromkeys(("logical_date", "data_interval_start", "data_interval_end"))
    context = {
        "dag_run": SimpleNamespace(
            run_id=run_id, run_type=SimpleNamespace(value="manual"), conf=conf, **dates
        )
    }
    context["ti"] = SimpleNamespace(
        dag_id="snapshot_offload",
        run_id=run_id,
        xcom_push=lambda key, value: values.update({(context["instance"], key): value}),
        xcom_pull=lambda task, key="return_value", map_indexes=-1: values.get(
            (_name(task, map_indexes), key)
        ),
        get_task_states=lambda _, task_ids, **__: {run_id: states_of(task_ids)},
        # No other run is under way.
        get_ti_count=lambda *_, **__: 0,
    )

    def states_of(tasks):
        return {name: state for name, state in run.states.items() if name.rstrip("_0123456789") in tasks}

    def execute(task, index=-1, **mapped):
        context["task"], context["instance"] = task, (name := _name(task.task_id, index))
        run.logs.setdefault(task.task_id, "")
        try:
            returned = task.python_callable(*getattr(task, "op_args", ()), **(mapped or task.op_kwargs))
        except Exception as error:
            run.states[name] = "skipped" if isinstance(error, AirflowSkipException) else "failed"
            write_log(logging.ERROR, error)
        else:
            run.states[name] = "success"
            values[name, "return_value"] = getattr(returned, "xcom_value", returned)

    def write_log(level, text):
        run.logs[context["task"].task_id] += f"{logging.getLevelName(level)} {text}\n"

    def log_line(level, text, *args):
        write_log(level, text % args)

    def in_this_process(name, **arguments):
        answer = isolation._answer(name, json.loads(json.dumps(arguments)))
        return isolation._result(name, 0, json.dumps(answer).encode())

    with ExitStack() as patches:
        patches.enter_context(mock.patch.dict(os.environ, site.env))
        patches.enter_context(mock.patch("lakehouse.config.settings.read_env_file", return_value={}))
        patches.enter_context(mock.patch.object(isolation, "_send_log", write_log))
        for module in (snapshot_offload, wiring):
            log = SimpleNamespace(
                info=partial(log_line, logging.INFO), error=partial(log_line, logging.ERROR)
            )
            patches.enter_context(
                mock.patch.multiple(
                    module, get_current_context=lambda: context, run_step=in_this_process, log=log
                )
            )
        for task in snapshot_offload.dag.topological_sort():
            before = set(states_of(task.upstream_task_ids).values())
            if task.trigger_rule != "all_done" and before & {"failed", "upstream_failed"}:
                run.states[task.task_id] = "upstream_failed"
            elif task.trigger_rule != "all_done" and before == {"skipped"}:
                run.states[task.task_id] = "skipped"
            elif task.is_mapped and (planned := run.states["plan_pieces"]) != "success":
                run.states[task.task_id] = "skipped" if planned == "skipped" else "upstream_failed"
            elif task.is_mapped:
                for index, piece in enumerate(values["plan_pieces", "return_value"]):
                    execute(task, index, **task.partial_kwargs["op_kwargs"], piece=piece)
            else:
                execute(task)
    return run


def _name(task, index):
    """As Airflow names an instance among a run's states."""
    return task if index < 0 else f"{task}_{index}"
