"""What the DAGs share: when a task is retried, and how its final failure is alerted."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from airflow.sdk import Context, RetryDecision, RetryPolicy, TriggerRule, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowTaskTimeout

from elt.errors import LakehouseError, TransientError, kind_of
from lakehouse.pipeline import policy, schedule
from lakehouse.pipeline.isolation import run_step

log = logging.getLogger(__name__)


class RetryByErrorType(RetryPolicy):
    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Context | None = None
    ) -> RetryDecision:
        if isinstance(exception, LakehouseError) and not isinstance(exception, TransientError):
            return RetryDecision.fail("Trying again would not fix it.")
        # What is left is a transient error, a timeout or trouble in Airflow itself.
        return RetryDecision.retry(schedule.retry_delay(try_number, max_tries))


RETRIES = {
    "retries": len(schedule.RETRY_DELAYS),
    "retry_policy": RetryByErrorType(),
    # For a task whose worker died, and so could not apply the policy.
    "retry_delay": schedule.RETRY_DELAYS[0],
    "retry_exponential_backoff": 2.0,
    "max_retry_delay": schedule.RETRY_DELAYS[-1],
}


@contextmanager
def leaving_cause() -> Iterator[None]:
    """Saves the cause of a failure for the task that alerts. Airflow calls no callback for a killed task."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, LakehouseError):
            log.error("%s", error)
        ti = get_current_context()["ti"]
        ti.xcom_push("cause", _cause_of(error))
        ti.xcom_push("kind", kind_of(error))
        raise


def upstream() -> list[policy.Outcome]:
    """What the tasks directly before this one left, if they ran."""
    context = get_current_context()
    outcomes: list[policy.Outcome] = []
    for (name, index), state in sorted(task_states(context["task"].upstream_task_ids).items()):
        failed = state == "failed"
        # Pieces that fail together mostly have one cause, and an alert has no room for many.
        is_repeat = failed and any(each.failed and each.task == name for each in outcomes)
        # A task that did not run this time may still hold what it left before it was cleared.
        if state in ("success", "failed") and not is_repeat:
            left = partial(context["ti"].xcom_pull, name, map_indexes=index)
            cause, kind = (left(key="cause"), left(key="kind") or "") if failed else (None, "")
            outcomes.append(policy.Outcome(name, left(key="report"), failed, cause, kind))
    return outcomes


def task_states(names: Collection[str]) -> dict[tuple[str, int], str]:
    """The states of these tasks in this run, by name and map index. An unmapped task's index is -1."""
    ti, states = get_current_context()["ti"], {}
    for key, state in ti.get_task_states(ti.dag_id, task_ids=list(names), run_ids=[ti.run_id])[
        ti.run_id
    ].items():
        # Airflow appends the index to the name.
        name, _, index = (key, "", "-1") if key in names else key.rpartition("_")
        states[name, int(index)] = state
    return states


@task(execution_timeout=timedelta(minutes=10), trigger_rule=TriggerRule.ALL_DONE)
def alert(about: str) -> None:
    """Alerts if the task before it has failed for good, and then fails too, so that the run turns red."""
    if failed := [outcome for outcome in upstream() if outcome.failed]:
        run_step("alert", about=about, cause=failed[0].cause or policy.UNEXPLAINED)
        raise AirflowFailException(f"See {failed[0].task}.")
    log.info("The %s did not fail, so no alert is sent.", about)


def _cause_of(error: BaseException) -> str:
    if isinstance(error, AirflowTaskTimeout):
        return "It did not end within its time limit."
    return str(error) if isinstance(error, LakehouseError) else policy.UNEXPLAINED
