"""Tells our collections, cards and dashboards from the user's, which may have the same names.

Ours end their description with a stamp that holds their own id. A copy has the stamp but another id, so it
is the user's, as is anything from which the user has removed the stamp.
"""

import re

from publish.metabase.api import Api, Json

_STAMP = re.compile(r"Kept by lakehouse provision as (\w+), no\. (\d+)\.\s*$")
# The id in the stamp of a new item, until its real id is known. After a crash, the next run adopts it.
_NEW = 0
_TRASH = {"collection": "archived=true", "card": "f=archived", "dashboard": "f=archived"}
# The fields that POST accepts. The others are set by the PUT that follows.
_AT_CREATION = {
    "collection": ("name", "parent_id"),
    "card": ("name", "collection_id", "dataset_query", "display", "visualization_settings", "parameters"),
    "dashboard": ("name", "collection_id", "collection_position"),
}


def find_ours(api: Api, model: str) -> dict[str, Json]:
    """Our items of one kind, by key. It finds them in any collection, and in the trash."""
    found = {}
    for item in [*api.call("GET", f"{model}?{_TRASH[model]}"), *api.call("GET", model)]:
        stamp = _STAMP.search(item.get("description") or "")
        if stamp and int(stamp[2]) in (item["id"], _NEW):
            found[stamp[1]] = item
    return found


def save(api: Api, model: str, ours: dict[str, Json], key: str, fields: Json, place: Json) -> int:
    """Create or update one and return its id. It is put in its `place` only if it is new or was trashed."""

    def stamped(number: int) -> Json:
        return {
            "description": f"{fields['description']}\n\nKept by lakehouse provision as {key}, no. {number}."
        }

    item = ours.get(key)
    if item is None:
        first = {name: value for name, value in (fields | place).items() if name in _AT_CREATION[model]}
        item = api.call("POST", model, first | stamped(_NEW))
    elif item["archived"]:
        api.call("PUT", f"{model}/{item['id']}", {"archived": False} | place)
    # Always update: Metabase returns a query in another format, so a change cannot be detected.
    api.call("PUT", f"{model}/{item['id']}", fields | stamped(item["id"]))
    return int(item["id"])
