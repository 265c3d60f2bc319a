"""Who may write SQL on the lake in Metabase. SQL can print the connection's password and secret."""

from publish.metabase.api import Api, Json

_NATIVE = "query-builder-and-native"
# In the database's description. It records that the default has been set.
_NOTE = "Whoever may write SQL on this database can read its catalog password and S3 secret."


def limit_sql_to_administrators(api: Api, database: Json) -> None:
    """Leave the other groups the query builder. It is done once, so that a later grant is kept."""
    description = database.get("description") or ""
    if _NOTE in description:
        return
    number = str(database["id"])
    others = {str(g["id"]) for g in api.call("GET", "permissions/group") if g["name"] != "Administrators"}
    graph = api.call("GET", f"permissions/graph/db/{number}")
    changes = {
        group: {number: {"create-queries": "query-builder"}}
        for group, databases in graph["groups"].items()
        if group in others and databases.get(number, {}).get("create-queries") == _NATIVE
    }
    if changes:
        api.call("PUT", "permissions/graph", {"revision": graph["revision"], "groups": changes})
    api.call("PUT", f"database/{number}", {"description": f"{description} {_NOTE}".strip()})
