"""The lake's maintenance, as the command and the DAG run it."""

from dataclasses import replace
from datetime import timedelta

from lakehouse.alerting import alerts
from lakehouse.config.settings import Settings
from publish import maintenance


def maintain(settings: Settings) -> maintenance.Maintained:
    from lakehouse.pipeline.stages import facts

    done = maintenance.maintain(settings.lake, settings.store, timedelta(days=settings.snapshot_days))
    return replace(done, built_facts_removed=facts.remove_unused(settings))


def alert(settings: Settings, cause: str) -> None:
    step = "The archive is untouched. Fix the cause, then run `lakehouse maintain`."
    alerts.send(settings, alerts.Alert("maintenance", (), cause, step, "Failed maintenance", raised=True))
