"""One payload that Slack's and Discord's incoming webhooks both take. Each ignores the other's fields."""

import html
import logging
import re
from bisect import bisect_right
from contextlib import suppress
from time import sleep

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from lakehouse.redaction import redact

log = logging.getLogger(__name__)

# Discord refuses a longer message. Slack's limit is higher.
LIMIT = 2000
ATTEMPTS = 3
PAUSE_SECONDS = 0.5
TIMEOUT_SECONDS = 5.0
# We give up if the server asks for a longer wait, since retrying sooner gets a sender banned.
LONGEST_WAIT_SECONDS = 15

_SUPPRESS_EMBEDS = 1 << 2
_MENTION = re.compile(r"(?<=<)@|@(?=everyone|here|channel|all\b)", re.IGNORECASE)
_CUT = " [cut]"


class _UndeliveredError(Exception):
    def __init__(self, reason: str, wait: float | None) -> None:
        super().__init__(reason)
        # None: trying again will not help.
        self.wait = wait


def payload(text: str) -> dict[str, object]:
    text = shorten(text, LIMIT)
    return {
        "text": _for_slack(text),
        "unfurl_links": False,
        "unfurl_media": False,
        "content": _without_mentions(text),
        "allowed_mentions": {"parse": []},
        "flags": _SUPPRESS_EMBEDS,
    }


def length(text: str) -> int:
    """The length by the strictest rule of either service: after escaping, in UTF-16 units."""
    return len(_for_slack(text).encode("utf-16-le", "replace")) // 2


def shorten(text: str, limit: int) -> str:
    if length(text) <= limit:
        return text
    kept = bisect_right(range(1, limit), limit - len(_CUT), key=lambda end: length(text[:end]))
    return text[:kept] + _CUT


def post(url: str, text: str) -> bool:
    """Whether the message was accepted. A failure is logged, without the address, and not raised."""
    retrying = Retrying(
        retry=retry_if_exception(lambda error: getattr(error, "wait", None) is not None),
        stop=stop_after_attempt(ATTEMPTS),
        wait=_pause,
        sleep=sleep,
        reraise=True,
    )
    try:
        retrying(_post_once, url, payload(text))
    except Exception as error:
        # A library's own message would quote the address, which is the webhook's password.
        reason = error if isinstance(error, _UndeliveredError) else type(error).__name__
        log.warning("The webhook did not take the message (%s). Check LAKEHOUSE_WEBHOOK_URL.", reason)
        return False
    return True


def _without_mentions(text: str) -> str:
    """A zero-width space disarms a mention even where `allowed_mentions` is not read."""
    return _MENTION.sub("@\u200b", text)


def _for_slack(text: str) -> str:
    return html.escape(_without_mentions(text), quote=False)


def _post_once(url: str, body: dict[str, object]) -> None:
    import requests

    try:
        # A redirect would turn the POST into a GET, whose 200 would pass for a delivery.
        with requests.post(
            url, json=body, timeout=TIMEOUT_SECONDS, allow_redirects=False, stream=True
        ) as answer:
            status, wait = answer.status_code, 0.0
            if status == 429:
                with suppress(ValueError, TypeError, KeyError):
                    wait = float(answer.headers.get("Retry-After") or answer.json()["retry_after"])
    except (requests.ConnectionError, requests.Timeout) as error:
        raise _UndeliveredError(type(error).__name__, 0) from None
    if not 200 <= status < 300:
        passing = (status in (408, 429) or status >= 500) and wait <= LONGEST_WAIT_SECONDS
        raise _UndeliveredError(f"HTTP {status}", wait if passing else None)


def _pause(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "wait", 0)
    return max(PAUSE_SECONDS * state.attempt_number, asked)


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), None
    return True


# urllib3 logs the paths that it requests, and Airflow keeps such logs.
for _name in ("urllib3.connectionpool", "urllib3.connection"):
    logging.getLogger(_name).addFilter(_redact_record)
