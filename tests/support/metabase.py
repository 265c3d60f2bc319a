"""A loopback stand-in for Metabase, which cannot run in the tests.

It refuses what Metabase would (metabase_shapes.py), and runs cards for real: on DuckDB, opened from the
connection details as the driver opens it (metabase_driver.py). It draws nothing.
"""

import json
import re
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any, Self

import duckdb
from jsonschema import Draft202012Validator

from tests.support.metabase_driver import Driver
from tests.support.metabase_shapes import SHAPES

_OPEN = ("GET health", "GET session/properties", "POST setup", "POST session")
_TRASH = {"collection": "archived=true", "card": "f=archived", "dashboard": "f=archived"}


class RefusalError(Exception):
    pass


def require(condition: Any, status: int, message: str) -> None:
    if not condition:
        raise RefusalError(status, {"message": message})


class FakeMetabase:
    """`with FakeMetabase() as metabase:` gives `url`, and what it holds in `items[model][id]`."""

    def __init__(self, starting_for: int = 0) -> None:
        self.starting_for = starting_for
        # Requests, such as "PUT card/:id", each of which fails the next time that it is made.
        self.fail_once: set[str] = set()
        self.items: dict[str, dict[int, dict]] = {model: {} for model in ("database", *_TRASH)}
        self.admin: tuple[str, str] | None = None
        self.sessions: set[str] = set()
        self.drivers: dict[int, Driver] = {}
        self.syncs = 0
        self._token = secrets.token_hex()
        self._ids = count(1)

    def __enter__(self) -> Self:
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
                path = self.path.removeprefix("/api/")
                try:
                    if f"{self.command} {path}" not in _OPEN:
                        require(self.headers["X-Metabase-Session"] in fake.sessions, 401, "Unauthenticated")
                    if (self.command, path) == ("DELETE", "session"):
                        fake.sessions.remove(self.headers["X-Metabase-Session"])
                    status, reply = 200, fake.call(self.command, path, body)
                except RefusalError as refusal:
                    status, reply = refusal.args
                self.send_response(202 if status == 200 and path.endswith("/query") else status)
                self.end_headers()
                self.wfile.write(json.dumps(reply, default=str).encode())

            do_GET = do_POST = do_PUT = do_DELETE = answer

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        for driver in self.drivers.values():
            driver.close()

    def call(self, method: str, path: str, body: dict | None = None) -> Any:
        """A request by someone who is signed in."""
        body = json.loads(json.dumps(body or {}))
        path, _, query = path.partition("?")
        route = f"{method} {re.sub(r'/[0-9]+', '/:id', path)}"
        require(route in SHAPES, 404, "API endpoint does not exist.")
        if route in self.fail_once:
            self.fail_once.remove(route)
            raise RefusalError(500, {"message": "The application database went away."})
        errors = {
            error.json_path: error.message for error in Draft202012Validator(SHAPES[route]).iter_errors(body)
        }
        if errors:
            raise RefusalError(400, {"errors": errors})
        model, *rest = path.split("/")
        if model not in self.items:
            return self._sign_in(route, body)
        if not rest:
            return self._list(model, query) if method == "GET" else self._create(model, body)
        require(int(rest[0]) in self.items[model], 404, "Not found.")
        item = self.items[model][int(rest[0])]
        if method == "PUT":
            self._update(model, item, body)
        elif route == "POST database/:id/sync_schema":
            self.syncs += 1
        elif route == "POST card/:id/query":
            return self._query(item, body.get("parameters", []))
        return self._shown(model, item)

    def _sign_in(self, route: str, body: dict) -> dict:
        if route == "GET health":
            self.starting_for -= 1
            require(self.starting_for < 0, 503, "initializing")
        if route == "POST setup":
            require(not self.admin and body["token"] == self._token, 403, "A user currently exists.")
            self.admin = (body["user"]["email"], body["user"]["password"])
        elif route == "POST session":
            require((body["username"], body["password"]) == self.admin, 401, "did not match stored password")
        else:
            return {"has-user-setup": bool(self.admin), "setup-token": None if self.admin else self._token}
        self.sessions.add(session := secrets.token_hex())
        return {"id": session}

    def _list(self, model: str, query: str) -> Any:
        require(query in ("", _TRASH.get(model)), 400, "Unknown query parameter.")
        found = [
            self._shown(model, item) for item in self.items[model].values() if item["archived"] == bool(query)
        ]
        root = [{"id": "root", "name": "Our analytics"}] * (model == "collection" and not query)
        return {"data": found} if model == "database" else root + found

    def _shown(self, model: str, item: dict) -> dict:
        if model == "card":
            return item | {"dataset_query": {"lib/type": "mbql/query", "stages": [{}]}}
        if model == "dashboard":
            return item | {"dashcards": [each | {"entity_id": "-", "card": {}} for each in item["dashcards"]]}
        return item

    def _create(self, model: str, body: dict) -> dict:
        item = {"id": next(self._ids), "archived": False, "description": None}
        if model == "dashboard":
            item |= {"dashcards": [], "tabs": [], "parameters": []}
        self._update(model, item, body)
        self.items[model][item["id"]] = item
        return self._shown(model, item)

    def _update(self, model: str, item: dict, body: dict) -> None:
        for field in ("collection_id", "parent_id"):
            require(body.get(field) is None or self._is_live("collection", body[field]), 400, f"Bad {field}.")
        if "details" in body and body["details"] != item.get("details"):
            if item["id"] in self.drivers:
                self.drivers.pop(item["id"]).close()
            try:
                self.drivers[item["id"]] = Driver(body["details"])
            except duckdb.Error as error:
                raise RefusalError(400, {"message": str(error)}) from error
        if "dataset_query" in body:
            native = body["dataset_query"]["native"]
            require(self._is_live("database", body["dataset_query"]["database"]), 400, "No such database.")
            named = {tag["name"] for key, tag in native["template-tags"].items() if tag["name"] == key}
            require(set(re.findall(r"\{\{(\w+)\}\}", native["query"])) == named, 400, "Tags do not match.")
        if "dashcards" in body:
            require(not item["archived"], 404, "The object has been archived.")
            body["dashcards"] = [self._dashcard(item, body, each) for each in body["dashcards"]]
            body.setdefault("tabs", [])
        item |= body

    def _dashcard(self, dashboard: dict, body: dict, dashcard: dict) -> dict:
        tabs = [tab["id"] for tab in body.get("tabs", [])] or [None]
        require(dashcard.get("dashboard_tab_id") in tabs, 400, "Make sure every card has a tab.")
        filters = {each["id"] for each in body.get("parameters", dashboard["parameters"])}
        for mapping in dashcard.get("parameter_mappings", []):
            tags = self.items["card"][dashcard["card_id"]]["dataset_query"]["native"]["template-tags"]
            # Metabase would take these two, and the filter would then do nothing.
            require(
                mapping["parameter_id"] in filters and mapping["target"][1][1] in tags, 400, "Loose wire."
            )
        if dashcard["id"] > 0:
            require(dashcard["id"] in [each["id"] for each in dashboard["dashcards"]], 404, "Not found.")
            return dashcard
        card = dashcard.get("card_id")
        require(card is None or self._is_live("card", card), 404, "The object has been archived.")
        return {"card_id": None} | dashcard | {"id": next(self._ids)}

    def _is_live(self, model: str, number: int) -> bool:
        return number in self.items[model] and not self.items[model][number]["archived"]

    def _query(self, card: dict, parameters: list[dict]) -> dict:
        values = {parameter["target"][1][1]: parameter["value"] for parameter in parameters}
        query = card["dataset_query"]
        try:
            rows = self.drivers[query["database"]].run(query["native"], values)
        except duckdb.Error as error:
            return {"status": "failed", "error": str(error)}
        return {"status": "completed", "data": {"rows": [list(row.values()) for row in rows]}}
