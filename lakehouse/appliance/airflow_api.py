"""Airflow's REST API, the one that its web pages use."""

from typing import Any

import requests

from elt.errors import LakehouseError, TransientError, first_line
from lakehouse.appliance.environment import AIRFLOW_USER

_TIMEOUT_SECONDS = 120


class Airflow:
    def __init__(self, url: str) -> None:
        self.url = url
        self._session = requests.Session()
        # The appliance's own servers are never behind a proxy.
        self._session.trust_env = False

    def log_in(self, password: str) -> None:
        answer = self._send("POST", "/auth/token", {"username": AIRFLOW_USER, "password": password})
        self._session.headers["Authorization"] = f"Bearer {answer['access_token']}"

    def get(self, path: str) -> Any:
        return self._send("GET", f"/api/v2/{path}")

    def post(self, path: str, body: object) -> Any:
        return self._send("POST", f"/api/v2/{path}", body)

    def patch(self, path: str, body: object) -> Any:
        return self._send("PATCH", f"/api/v2/{path}", body)

    def is_healthy(self, *parts: str) -> bool:
        """Parts are metadatabase, scheduler and dag_processor. It needs no login."""
        try:
            health = self.get("monitor/health")
        except LakehouseError:
            return False
        return all(health[part]["status"] == "healthy" for part in parts)

    def _send(self, method: str, path: str, body: object = None) -> Any:
        try:
            answer = self._session.request(method, self.url + path, json=body, timeout=_TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise TransientError(f"Airflow at {self.url} did not answer: {first_line(error)}") from error
        if not answer.ok:
            raise LakehouseError(f"Airflow answered {path} with {answer.status_code}: {answer.text[:300]}")
        return answer.json()
