"""What the DAGs share: when a task is retried, and how its final failure is told."""

from collections.abc import Callable

from airflow.sdk import Context, RetryDecision, RetryPolicy
from airflow.sdk.exceptions import AirflowTaskTimeout

from elt.errors import LakehouseError, TransientError
from lakehouse import schedule
from lakehouse.isolation import run_step


class RetryByErrorType(RetryPolicy):
    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Context | None = None
    ) -> RetryDecision:
        if isinstance(exception, LakehouseError) and not isinstance(exception, TransientError):
            return RetryDecision.fail("Trying again would not mend it.")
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


def cause_of(error: object) -> str:
    if isinstance(error, AirflowTaskTimeout):
        return "It did not end within its time limit."
    return str(error) if isinstance(error, LakehouseError) else schedule.UNEXPLAINED


def alert_about(subject: str) -> Callable[[Context], None]:
    """An `on_failure_callback`, which Airflow calls after the last try alone."""

    def alert(context: Context) -> None:
        run_step("alert", about=subject, cause=cause_of(context.get("exception")))

    return alert
