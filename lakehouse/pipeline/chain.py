"""Runs a command's steps in this process, following `policy`. The DAG runs the same steps as tasks."""

from collections.abc import Callable, Sequence
from datetime import date

from elt import days
from elt.errors import FormatError, RefusedError, TransientError
from lakehouse import interrupts
from lakehouse.config.settings import Settings
from lakehouse.failures import classify
from lakehouse.pipeline import policy, runner
from lakehouse.pipeline.ending import alert_failure, record_run
from lakehouse.pipeline.policy import Outcome, Plan
from lakehouse.pipeline.runs import Failure, Run, StageReport, new_run

CHAIN = ("offload", "gate", "transform", "publish", "heartbeat")
REBUILD = policy.plan_for("rebuild").steps


def run(settings: Settings, first: date | None = None, last: date | None = None) -> list[StageReport]:
    """The whole chain. If a day is held, the others are published before RefusedError is raised."""
    return execute(settings, new_run("run", first, last), CHAIN)


def execute(
    settings: Settings, run: Run, names: Sequence[str], tell: Callable[[StageReport], None] = lambda _: None
) -> list[StageReport]:
    """However it ends, the run is recorded and each failure is alerted. Then the first error is raised."""
    plan = policy.plan_for(run.command, names)
    if "offload" in plan.steps or ("gate" in plan.steps and plan.asks_source):
        settings.require_source()
    if "offload" not in plan.steps:
        runner.check_settings(settings, plan)
    progress = _Progress(settings, run, plan, tell)
    try:
        for step in plan.steps:
            if policy.may_run(step, plan, progress.outcomes):
                progress.attempt(step)
    except KeyboardInterrupt:
        progress.end_interrupted()
        raise
    progress.end()
    if progress.errors:
        raise next(iter(progress.errors.values()))
    reports = policy.reports_of(progress.outcomes)
    if refused := sorted({day for report in reports for day in report.refused}):
        raise RefusedError(_refusal(settings, refused))
    return reports


class _Progress:
    """What the steps of one run have left so far."""

    def __init__(self, settings: Settings, run: Run, plan: Plan, tell: Callable[[StageReport], None]) -> None:
        self.settings, self.run, self.plan, self.tell = settings, run, plan, tell
        self.outcomes: list[Outcome] = []
        # Each failed step's first error.
        self.errors: dict[str, Exception] = {}
        self.step = plan.steps[0]

    def attempt(self, step: str) -> None:
        self.step, task = step, policy.STEPS[step].task
        try:
            result = runner.run_step(self.settings, self.run, self.plan, step)
            for table, error in result.failed_tables.items():
                self._fail(f"{task}.{table}", error)
            if result.report:
                self.outcomes.append(Outcome(task, result.report.to_json(), False, None))
                self.tell(result.report)
            if self.plan.steps == ("offload",):
                self.settings.require_valid()
        except Exception as error:
            if not interrupts.was_interrupted():
                self._fail(task, error)
        if interrupts.was_interrupted():
            raise KeyboardInterrupt

    def end(self) -> None:
        failures = policy.failures_of(self.outcomes)
        for failure in failures:
            alert_failure(self.settings, self.run, failure, raised=failure is failures[0])
        if any(isinstance(error, FormatError) for error in self.errors.values()):
            return  # A newer release's storage is not ours to write to.
        lake_is_down = any(
            isinstance(self.errors.get(step), TransientError) for step in ("transform", "publish")
        )
        # An offload by itself neither needs the lake nor waits for its lock.
        reach_lake = not lake_is_down and bool(failures or self.plan.steps != ("offload",))
        reports = policy.reports_of(self.outcomes)
        from_scratch = self.plan.from_scratch and "publish" in {report.stage for report in reports}
        record_run(self.settings, self.run, reports, failures, reach_lake, from_scratch)

    def end_interrupted(self) -> None:
        """Whoever pressed Ctrl-C needs no alert. Nothing here waits for another run."""
        stopped = Failure(self.step, interrupts.message())
        failures = [*policy.failures_of(self.outcomes), stopped]
        record_run(self.settings, self.run, policy.reports_of(self.outcomes), failures, wait_for_lake=False)
        for failure in failures:
            if failure is not stopped or not interrupts.is_from_keyboard():
                alert_failure(self.settings, self.run, failure, raised=failure is stopped)

    def _fail(self, task: str, error: Exception) -> None:
        self.outcomes.append(Outcome(task, None, True, str(classify(error))))
        self.errors.setdefault(self.step, error)


def _refusal(settings: Settings, refused: Sequence[date]) -> str:
    from gate.ledger import read_ledger

    detail = read_ledger(settings.store)[refused[-1]].detail
    newest = f"{refused[-1]}: " if len(refused) > 1 else ""
    return (
        f"The gate holds {days.describe(refused)}. {newest}{detail}\n"
        "See `lakehouse status`, and 'A held day' in RUNBOOK.md."
    )
