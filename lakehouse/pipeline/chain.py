"""Runs a command's steps in this process, following `policy`. The DAG runs the same steps as tasks."""

from collections.abc import Callable, Sequence
from datetime import date

from elt import days
from elt.archive.copies import keeping_copies
from elt.errors import RefusedError, kind_of
from lakehouse import interrupts
from lakehouse.config.settings import SOURCE_SETTING, Settings
from lakehouse.failures import classify
from lakehouse.pipeline import policy, runner
from lakehouse.pipeline.ending import end_run
from lakehouse.pipeline.policy import Outcome, RunOptions
from lakehouse.pipeline.runs import Run, StageReport, new_run

CHAIN = ("offload", "gate", "transform", "publish", "heartbeat")
REBUILD = policy.options_for("rebuild").steps


def run(settings: Settings, first: date | None = None, last: date | None = None) -> list[StageReport]:
    """The whole chain. If a day is held, the others are published before RefusedError is raised."""
    return execute(settings, new_run("run", first, last), CHAIN)


def execute(
    settings: Settings, run: Run, names: Sequence[str], tell: Callable[[StageReport], None] = lambda _: None
) -> list[StageReport]:
    """However it ends, the run is recorded and each failure is alerted. Then the first error is raised."""
    options = policy.options_for(run.command, names)
    needs_source = "offload" in options.steps or ("gate" in options.steps and options.asks_source)
    # A source that is set wrongly is left to fail the offload, if there is a webhook to hear of it.
    is_alerted = SOURCE_SETTING in settings.problems and settings.webhook_url
    if needs_source and settings.source is None and not is_alerted:
        settings.require_valid()
        settings.require_source()
    if "offload" not in options.steps:
        runner.check_settings(settings, options)
    progress = _Progress(settings, run, options, tell)
    try:
        with keeping_copies():
            for step in options.steps:
                if policy.may_run(step, options, progress.outcomes):
                    progress.attempt(step)
    except KeyboardInterrupt:
        stopped = Outcome(progress.step, None, True, interrupts.message())
        # Whoever pressed Ctrl-C needs no alert, and nothing now waits for another run.
        alerted = [progress.step] if interrupts.is_from_keyboard() else []
        end_run(settings, run, options, [*progress.outcomes, stopped], alerted, wait_for_lake=False)
        raise
    end_run(settings, run, options, progress.outcomes)
    if progress.errors:
        raise next(iter(progress.errors.values()))
    reports = policy.reports_of(progress.outcomes)
    if refused := sorted({day for report in reports for day in report.refused}):
        raise RefusedError(_refusal(settings, refused))
    return reports


class _Progress:
    """What the steps of one run have left so far."""

    def __init__(
        self, settings: Settings, run: Run, options: RunOptions, tell: Callable[[StageReport], None]
    ) -> None:
        self.settings, self.run, self.options, self.tell = settings, run, options, tell
        self.outcomes: list[Outcome] = []
        # Each failed step's first error.
        self.errors: dict[str, Exception] = {}
        self.step = options.steps[0]

    def attempt(self, step: str) -> None:
        self.step, task = step, policy.STEPS[step].task
        try:
            result = runner.execute_step(self.settings, self.run, self.options, step)
            for table, error in result.failed_tables.items():
                self._fail(f"{task}.{table}", error)
            if result.report:
                self.outcomes.append(Outcome(task, result.report.to_json(), False, None))
                self.tell(result.report)
            if self.options.steps == ("offload",):
                self.settings.require_valid()
        except Exception as error:
            if interrupts.has_caused(error):
                raise KeyboardInterrupt from error
            self._fail(task, error)
        if interrupts.was_interrupted():
            raise KeyboardInterrupt

    def _fail(self, task: str, error: Exception) -> None:
        failure = classify(error)
        self.outcomes.append(Outcome(task, None, True, str(failure), kind_of(failure)))
        self.errors.setdefault(self.step, error)


def _refusal(settings: Settings, refused: Sequence[date]) -> str:
    from gate.ledger import read_ledger

    detail = read_ledger(settings.store)[refused[-1]].detail
    newest = f"{refused[-1]}: " if len(refused) > 1 else ""
    return (
        f"The gate holds {days.describe(refused)}. {newest}{detail}\n"
        "See `lakehouse status`, and 'A held day' in RUNBOOK.md."
    )
