"""Tells a person that the pipeline needs them: always in the log, and on the webhook if one is set."""

import logging
from dataclasses import dataclass
from datetime import date

from elt.days import describe
from lakehouse.alerting import webhook
from lakehouse.config.settings import Settings
from lakehouse.redaction import redact
from lakehouse.terminal import printable

log = logging.getLogger(__name__)

_NAME = "dbtower-lakehouse"
_STEP_LIMIT = 600


@dataclass(frozen=True)
class Alert:
    stage: str
    days: tuple[date, ...]
    cause: str
    next_step: str
    # The title of a section of RUNBOOK.md.
    runbook: str
    # Until the source purges something that is not archived. None: nothing is known to be at risk.
    hours_left: float | None = None
    # The cause is also the error that the command ends with, so the log need not repeat it.
    raised: bool = False


def send(settings: Settings, alert: Alert) -> bool:
    """Returns False if the webhook did not take the alert. It never raises, so it hides no other error."""
    head, tail = _clean(_headline(alert)), _advice(alert)
    cause = _clean(alert.cause).strip()
    log.warning("%s", f"{head}. {' '.join(tail.split())}" if alert.raised else f"{head}: {cause}\n{tail}")
    # A code fence keeps the cause from being read as Markdown. Its backticks are replaced below.
    frame = f"{_NAME}: {head}\n```\n", f"\n```\n{tail}"
    room = webhook.LIMIT - webhook.length("".join(frame))
    return _deliver(settings, webhook.shorten(cause.replace("`", "'"), room).join(frame))


def announce(settings: Settings, news: str) -> bool:
    """Send a message that needs no action, such as the end of an alarm."""
    log.info("%s", _clean(news))
    return _deliver(settings, f"{_NAME}: {_clean(news)}")


def _deliver(settings: Settings, text: str) -> bool:
    if settings.webhook_url is None:
        log.info("No webhook is set, so this message was only logged.")
        return True
    if delivered := webhook.post(settings.webhook_url, text):
        log.info("The message was posted to the webhook.")
    return delivered


def _clean(text: str) -> str:
    """Redact first: a secret that has been cut or escaped would no longer be recognised."""
    return printable(redact(text)).encode(errors="replace").decode()


def _headline(alert: Alert) -> str:
    return f"{alert.stage} needs attention" + (f" for {describe(alert.days)}" if alert.days else "")


def _advice(alert: Alert) -> str:
    step = webhook.shorten(_clean(alert.next_step), _STEP_LIMIT)
    lines = [f'Next: {step} See "{alert.runbook}" in RUNBOOK.md.']
    if alert.hours_left is not None:
        lines.append(_time_left(alert.hours_left))
    return "\n".join(lines)


def _time_left(hours: float) -> str:
    if hours <= 0:
        return "0 hours left: the source is already purging rows that are not archived."
    left = "Under 1 hour" if hours < 1 else "1 hour" if hours < 2 else f"{hours // 1:.0f} hours"
    return f"{left} left before the source purges rows that are not archived."
