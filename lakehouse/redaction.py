"""Keeps secrets out of every log line, alert and record, whichever library's message quotes them."""

import re
from collections.abc import Mapping
from urllib.parse import quote, quote_plus

# An access key by itself is a user's name, and often an ordinary word.
_SECRET_NAME = re.compile(r"(LAKEHOUSE|AWS)_.*(PASSWORD|SECRET|TOKEN|WEBHOOK_URL).*|PGPASSWORD")
_LOGIN_IN_URL = re.compile(r"(://[^\s:/@]+:)\S+@")
_secrets: set[str] = set()


def learn(secret: str | None) -> None:
    if secret:
        escaped = (secret.replace("'", "''"), secret.replace("\\", "\\\\").replace("'", "\\'"))
        _secrets.update((secret, quote(secret, safe=""), quote_plus(secret), *escaped))


def learn_environment(env: Mapping[str, str]) -> None:
    for name, value in env.items():
        if _SECRET_NAME.fullmatch(name):
            learn(value)
    # HTTP libraries quote the path apart from the host, and the path is the webhook's secret.
    path = env.get("LAKEHOUSE_WEBHOOK_URL", "").partition("://")[2].partition("/")[2]
    learn(f"/{path}" if path else None)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        # A short password is replaced only as a whole word, or parts of ordinary words would be too.
        short = len(secret) < 12 and secret.isalnum()
        text = re.sub(rf"\b{secret}\b" if short else re.escape(secret), "***", text)
    return _LOGIN_IN_URL.sub(r"\1***@", text)
