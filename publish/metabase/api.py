"""Metabase's HTTP API, signed in as its administrator."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import requests
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from elt.errors import LakehouseError, TransientError, UsageError, first_line
from publish.metabase.config import Site

log = logging.getLogger(__name__)

Json = dict[str, Any]
_TIMEOUT = (5, 120)


class RejectedError(LakehouseError):
    def __init__(self, request: str, status: int, cause: str) -> None:
        super().__init__(f"Metabase refused {request} ({status}): {cause}")
        self.status, self.cause = status, cause


@dataclass(frozen=True)
class Api:
    url: str
    http: requests.Session

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        try:
            # A redirect would turn a POST into a GET, and could take the session elsewhere.
            response = self.http.request(
                method, f"{self.url}/api/{path}", json=body, timeout=_TIMEOUT, allow_redirects=False
            )
        except requests.RequestException as error:
            raise TransientError(
                f"Metabase at {self.url} does not answer ({type(error).__name__}). "
                "Check that it is running, and LAKEHOUSE_METABASE_URL."
            ) from error
        if response.status_code in (502, 503, 504):
            raise TransientError(f"Metabase at {self.url} is not ready. Run again once it has started.")
        if response.status_code >= 400:
            raise RejectedError(f"{method} /api/{path}", response.status_code, _cause(response))
        try:
            return None if response.status_code == 204 else response.json()
        except ValueError:
            raise UsageError(
                f"{self.url} does not answer as Metabase does. Check LAKEHOUSE_METABASE_URL."
            ) from None


@contextmanager
def signed_in(site: Site, wait: float = 0) -> Iterator[Api]:
    """Wait for Metabase to start, and create its administrator if it has none."""
    with requests.Session() as http:
        api = Api(site.url, http)
        Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_delay(wait),
            # Short, since a new Metabase shows its set-up wizard to anyone until it has an administrator.
            wait=wait_fixed(0.25),
            before_sleep=lambda state: (
                log.info("Waiting for Metabase") if state.attempt_number == 1 else None
            ),
            reraise=True,
        )(api.call, "GET", "health")
        http.headers["X-Metabase-Session"] = _session(api, site)
        try:
            yield api
        finally:
            with suppress(LakehouseError):
                api.call("DELETE", "session")


def _session(api: Api, site: Site) -> str:
    properties = api.call("GET", "session/properties")
    try:
        if properties["has-user-setup"]:
            return str(api.call("POST", "session", {"username": site.email, "password": site.password})["id"])
        setup = {
            "token": properties["setup-token"],
            "user": {"email": site.email, "password": site.password},
            "prefs": {"site_name": "DBTower lakehouse"},
        }
        return str(api.call("POST", "setup", setup)["id"])
    except RejectedError as error:
        raise UsageError(
            f"Metabase did not take the login of {site.email}: {error.cause.rstrip('.')}. "
            "Correct LAKEHOUSE_METABASE_ADMIN_EMAIL and LAKEHOUSE_METABASE_ADMIN_PASSWORD."
        ) from error


def _cause(response: requests.Response) -> str:
    try:
        body = response.json()
    except ValueError:
        body = response.text
    if isinstance(body, dict):
        body = body.get("message") or body.get("error") or body.get("errors") or body
    return first_line(str(body) or response.reason)[:400]
