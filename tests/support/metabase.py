"""A loopback stand-in for Metabase, which cannot run in the tests.

It follows Metabase's source: it refuses what Metabase would (metabase_shapes.py), and runs the schema sync
and the cards for real, through the JDBC library of Metabase's driver (metabase_driver.py). It draws nothing.
"""

import json
import re
import secrets
import sys
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any, Self

from jsonschema import Draft202012Validator

from tests.support.jdbc import JdbcError
from tests.support.metabase_driver import Driver
from tests.support.metabase_shapes import SHAPES

_OPEN = ("GET health", "GET session/properties", "POST setup", "POST session")
_TRASH = {"collection": "archived=true", "card": "f=archived", "dashboard": "f=archived"}
_VALIDATORS = {route: Draft202012Validator(shape) for route, shape in SHAPES.items()}
# The types of parameter that a variable takes, from lib/schema/parameter.
_PARAMETER_TYPES = {"text": ("string/=", "category"), "date": ("date/single",), "number": ("number/=",)}
ALL_USERS, ADMINISTRATORS = 1, 2
NATIVE = "query-builder-and-native"


class RefusalError(Exception):
    pass


def require(condition: Any, status: int, message: str) -> None:
    if not condition:
        raise RefusalError(status, {"message": message})


@cache
def _errors(route: str, body: str) -> dict[str, str]:
    """Cached, since every test sends much the same requests."""
    return {error.json_path: error.message for error in _VALIDATORS[route].iter_errors(json.loads(body))}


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
        # What the last schema sync found.
        self.tables: dict[str, dict] = {}
        self.groups = {ALL_USERS: "All Users", ADMINISTRATORS: "Administrators"}
        # Each group's `create-queries` permission, by group and database.
        self.may_query: dict[tuple[int, int], str] = {}
        self._revision = 0
        self._token = secrets.token_hex()
        self._ids = count(1)

    def __enter__(self) -> Self:
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
                path = self.path.removeprefix("/api/")
                try:
                    signed_in = self.headers["X-Metabase-Session"] in fake.sessions
                    if f"{self.command} {path}" not in _OPEN and not signed_in:
                        raise RefusalError(401, "Unauthenticated")
                    if (self.command, path) == ("DELETE", "session"):
                        fake.sessions.remove(self.headers["X-Metabase-Session"])
                    status, reply = 200, fake.call(self.command, path, body)
                except RefusalError as refusal:
                    status, reply = refusal.args
                if status == 200:
                    status = 204 if reply is None else 202 if path.endswith("/query") else 200
                self.send_response(status)
                self.end_headers()
                if reply is not None:
                    self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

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
        if errors := _errors(route, json.dumps(body)):
            raise RefusalError(400, {"errors": errors})
        model, *rest = path.split("/")
        if model == "permissions":
            return self._permissions(route, path, body)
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
            self._sync(item)
            return {"status": "ok"}
        elif route == "POST card/:id/query":
            return self._query(item, body.get("parameters", []))
        elif route == "GET card/:id/dashboards":
            return [
                {"id": board["id"], "name": board["name"]}
                for board in self.items["dashboard"].values()
                if any(each["card_id"] == item["id"] for each in board["dashcards"])
            ]
        return self._shown(model, item)

    def _sign_in(self, route: str, body: dict) -> dict | None:
        match route:
            case "GET health":
                self.starting_for -= 1
                if self.starting_for >= 0:
                    raise RefusalError(503, {"status": "initializing", "progress": 0.5})
                return {"status": "ok"}
            case "GET session/properties":
                return {
                    "has-user-setup": bool(self.admin),
                    "setup-token": None if self.admin else self._token,
                }
            case "DELETE session":
                return None
            case "POST setup":
                # The token is cleared once there is a user.
                if self.admin or body["token"] != self._token:
                    raise RefusalError(400, {"errors": {"token": "Token does not match the setup token."}})
                self.admin = (body["user"]["email"], body["user"]["password"])
            case _ if (body["username"], body["password"]) != self.admin:
                raise RefusalError(401, {"errors": {"password": "did not match stored password"}})
        self.sessions.add(session := secrets.token_hex())
        return {"id": session}

    def _permissions(self, route: str, path: str, body: dict) -> Any:
        if route == "GET permissions/group":
            return [{"id": number, "name": name} for number, name in self.groups.items()]
        if route == "PUT permissions/graph":
            require(body["revision"] == self._revision, 409, "Someone else edited the permissions.")
            require(str(ADMINISTRATORS) not in body["groups"], 400, "The Admin group cannot be changed.")
            for group, databases in body["groups"].items():
                for database, permissions in databases.items():
                    self.may_query[int(group), int(database)] = permissions["create-queries"]
            self._revision += 1
            return {"revision": self._revision}
        wanted = int(path.rpartition("/")[2])
        # The least permissive value is left out of the graph.
        groups = {
            str(group): {
                str(database): {"view-data": "unrestricted"}
                | ({} if level == "no" else {"create-queries": level})
            }
            for (group, database), level in self.may_query.items()
            if database == wanted
        }
        return {"revision": self._revision, "groups": groups}

    def _list(self, model: str, query: str) -> Any:
        require(query in ("", _TRASH.get(model)), 400, "Unknown query parameter.")
        found = [
            self._shown(model, item) for item in self.items[model].values() if item["archived"] == bool(query)
        ]
        if model == "collection":
            trash = {"id": 10**6, "name": "Trash", "description": None, "archived": False}
            return [trash if query else {"id": "root", "name": "Our analytics"}, *found]
        return {"data": found, "total": len(found)} if model == "database" else found

    def _shown(self, model: str, item: dict) -> dict:
        if model == "card":
            return item | {"dataset_query": {"lib/type": "mbql/query", "stages": [{}]}}
        if model == "dashboard":
            dashcards = [{"series": []} | each | {"entity_id": "-", "card": {}} for each in item["dashcards"]]
            tabs = [tab | {"entity_id": "-", "dashboard_id": item["id"]} for tab in item["tabs"]]
            return item | {"dashcards": dashcards, "tabs": tabs}
        return item

    def _create(self, model: str, body: dict) -> dict:
        item = {"id": next(self._ids), "archived": False, "description": None}
        if model == "dashboard":
            item |= {"dashcards": [], "tabs": [], "parameters": []}
        self._update(model, item, body)
        self.items[model][item["id"]] = item
        if model == "database":
            # Every group starts with the right to write SQL on a new database.
            self.may_query |= {(group, item["id"]): NATIVE for group in self.groups}
            self._sync(item)
        return self._shown(model, item)

    def _sync(self, database: dict) -> None:
        """Metabase syncs in the background, where a failure is only logged."""
        try:
            self.tables = self.drivers[database["id"]].sync()
        except JdbcError as error:
            self.tables = {}
            print(f"The schema sync failed: {error}", file=sys.stderr)

    def _connect(self, database: dict, details: dict) -> None:
        """The new details are tested while the old pool is still open."""
        try:
            driver = Driver(details)
        except JdbcError as error:
            raise RefusalError(400, {"message": str(error)}) from error
        if database["id"] in self.drivers:
            self.drivers[database["id"]].close()
        self.drivers[database["id"]] = driver

    def _archive_contents(self, collection: int, archived: bool) -> None:
        """What is in a collection goes to the trash with it, and comes back with it."""
        for model, items in self.items.items():
            for item in items.values():
                inside = collection in (item.get("collection_id"), item.get("parent_id"))
                if inside and (item.pop("with_collection", False) or (archived and not item["archived"])):
                    item |= {"archived": archived} | ({"with_collection": True} if archived else {})
                    if model == "collection":
                        self._archive_contents(item["id"], archived)

    def _update(self, model: str, item: dict, body: dict) -> None:
        for field in ("collection_id", "parent_id"):
            require(body.get(field) is None or self._is_live("collection", body[field]), 400, f"Bad {field}.")
        if model == "collection" and body.get("archived", item["archived"]) != item["archived"]:
            self._archive_contents(item["id"], body["archived"])
        if "details" in body:
            # A detail that is not sent again is kept.
            body["details"] = item.get("details", {}) | body["details"]
            if body["details"] != item.get("details"):
                self._connect(item, body["details"])
        for parameter in body.get("parameters", []):
            source = parameter.get("values_source_config", {}).get("card_id")
            require(source is None or source in self.items["card"], 404, "Not found.")
        if "dataset_query" in body:
            native = body["dataset_query"]["native"]
            require(self._is_live("database", body["dataset_query"]["database"]), 400, "No such database.")
            named = {tag["name"] for key, tag in native["template-tags"].items() if tag["name"] == key}
            require(set(re.findall(r"\{\{(\w+)\}\}", native["query"])) == named, 400, "Tags do not match.")
        if "dashcards" in body:
            require(not item["archived"], 404, "The object has been archived.")
            ids = [each["id"] for each in body["dashcards"]]
            require(len(set(ids)) == len(ids), 400, "The dashcards' ids must be unique.")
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
        native, values = card["dataset_query"]["native"], {}
        for parameter in parameters:
            name = parameter["target"][1][1]
            require(name in native["template-tags"], 400, f"The card has no template tag named {name}.")
            allowed = _PARAMETER_TYPES[native["template-tags"][name]["type"]]
            require(parameter["type"] in allowed, 400, f"Invalid parameter type for {name}.")
            values[name] = parameter["value"]
        try:
            result = self.drivers[card["dataset_query"]["database"]].run(native, values)
        except JdbcError as error:
            return {"status": "failed", "error": str(error)}
        columns = [{"name": name, "database_type": kind} for name, kind in result["columns"]]
        return {"status": "completed", "data": {"cols": columns, "rows": result["rows"]}}
