"""The short stages that end a run: heartbeat, write-back and backup. None means that one is switched off."""

from elt import days
from gate.holds import Holds
from gate.ledger import read_ledger
from lakehouse.alerting.heartbeat import write_heartbeat
from lakehouse.config.settings import Settings
from lakehouse.pipeline.runs import Run, StageReport, count


def heartbeat(settings: Settings, run: Run) -> StageReport:
    """Only a run that takes in the newest closed day, and finds it admitted, is the day's success."""
    if run.last < (yesterday := run.started_at.date() - days.DAY):
        why = (
            f"this run ends at {run.last}, and only one that includes {yesterday} counts as the day's success"
        )
        return StageReport("heartbeat", headline=f"not written: {why}")
    result = read_ledger(settings.store).get(run.last)
    if not (result and result.admitted) and run.last not in Holds(settings.store).whole_days:
        return StageReport("heartbeat", headline=f"not written: the gate holds {run.last}")
    write_heartbeat(settings.store, run.last, run.id)
    return StageReport("heartbeat", days=(run.last,), headline=f"written for {run.last}")


def writeback(settings: Settings) -> StageReport | None:
    if settings.writeback is None:
        return None
    from lakehouse.pipeline.writeback import write_back

    rows = count(write_back(settings), "row")
    return StageReport("writeback", headline=f"{rows} now in baseline_longterm at {settings.writeback}")


def backup(settings: Settings) -> StageReport | None:
    from lakehouse.upkeep.backup import back_up, is_configured

    return StageReport("backup", headline=str(back_up(settings))) if is_configured(settings) else None
