"""The chain's steps and its failure policy. The command line and the DAG both follow this module.

Saving rows comes first, so the offload needs nothing. Each later step runs if the step that it needs gave a
report: the offload gives one if any table was read, and the gate even if it holds a day.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from lakehouse.pipeline.runs import Failure, StageReport

GATE_TASK = "quality_gate"
UNEXPLAINED = "Its task was killed, marked as failed, or stopped by Airflow. See the task's log."


@dataclass(frozen=True)
class Step:
    name: str
    about: str
    # The step that must have given a report.
    needs: str | None
    # For one try under a scheduler.
    time_limit: timedelta
    # Whether it can fail and still give a report.
    can_fail_in_part: bool = False
    # The setting without which the step is skipped.
    switch: str | None = None

    @property
    def task(self) -> str:
        return GATE_TASK if self.name == "gate" else self.name


_HOUR = timedelta(hours=1)
# In the order in which they run.
STEPS: Mapping[str, Step] = {
    step.name: step
    for step in (
        Step(
            "offload",
            "Copies a table's new and changed rows from DBTower into the archive.",
            None,
            3 * _HOUR,
            True,
        ),
        Step(
            "gate",
            "Checks each day on four axes. It fails if it holds one; the others go on.",
            "offload",
            2 * _HOUR,
            True,
        ),
        Step(
            "transform", "Builds the admitted days with dbt, in pieces if they are large.", "gate", 6 * _HOUR
        ),
        Step(
            "publish",
            "Builds what is left, and copies what changed to the lake in one transaction.",
            "transform",
            6 * _HOUR,
        ),
        Step("heartbeat", "Tells the deadman that yesterday is published.", "publish", _HOUR / 6),
        Step(
            "writeback",
            "Replaces DBTower's long-term baseline, if that is set up.",
            "publish",
            _HOUR,
            switch="LAKEHOUSE_WRITEBACK_URL",
        ),
        Step(
            "backup",
            "Copies the archive to the backup, if one is set, however the run went.",
            "offload",
            6 * _HOUR,
            switch="LAKEHOUSE_BACKUP_URL",
        ),
    )
}


@dataclass(frozen=True)
class RunOptions:
    """The steps of one command, and their options."""

    steps: tuple[str, ...]
    # The gate compares with the source.
    asks_source: bool = True
    # A day that the gate finds incomplete or damaged is repaired, offloaded and judged once more.
    tries_again: bool = True
    # The warehouse and the lake are made anew, from the archive alone.
    from_scratch: bool = False


_OPTIONS = {
    "run": RunOptions(tuple(STEPS)),
    "gate": RunOptions(("gate",), tries_again=False),
    "rebuild": RunOptions(("gate", "transform", "publish"), asks_source=False, from_scratch=True),
}


def options_for(command: str, steps: Sequence[str] = ()) -> RunOptions:
    """`steps` replaces the command's own. The steps after the heartbeat come with it."""
    options = _OPTIONS.get(command, RunOptions((command,)))
    extra = list(STEPS)[list(STEPS).index("heartbeat") + 1 :] if "heartbeat" in steps else []
    return replace(options, steps=tuple(dict.fromkeys([*steps, *extra]))) if steps else options


@dataclass(frozen=True)
class Outcome:
    """What a task left. `task` is its step's, or `offload.` and a table."""

    task: str
    report: Mapping[str, object] | None
    failed: bool
    cause: str | None
    # Of a failure: what `errors.kind_of` says of its error.
    kind: str = ""

    @property
    def step(self) -> str:
        return "gate" if self.task == GATE_TASK else self.task.partition(".")[0]


def may_run(step: str, options: RunOptions, outcomes: Iterable[Outcome]) -> bool:
    needs = STEPS[step].needs
    return needs not in options.steps or any(each.step == needs and each.report for each in outcomes)


def reports_of(outcomes: Iterable[Outcome]) -> list[StageReport]:
    return [StageReport.from_json(each.report) for each in in_order(outcomes) if each.report]


def failures_of(outcomes: Iterable[Outcome]) -> list[Failure]:
    """One for each step that failed for a cause of its own. A gate that holds a day has alerted already."""
    steps: dict[str, dict[str, list[str]]] = {}
    for each in in_order(outcomes):
        is_repeat = any(each.cause in causes for step, causes in steps.items() if step != each.step)
        if each.failed and not is_repeat and not (each.step == "gate" and each.report):
            tables = steps.setdefault(each.step, {}).setdefault(each.cause or UNEXPLAINED, [])
            tables += each.task.split(".")[1:]
    return [
        Failure(
            step,
            "\n".join(f"{cause} ({', '.join(names)})" if names else cause for cause, names in causes.items()),
        )
        for step, causes in steps.items()
    ]


def in_order(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return sorted(
        outcomes, key=lambda each: ([*STEPS].index(each.step) if each.step in STEPS else -1, each.task)
    )
