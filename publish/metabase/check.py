"""Checks that our cards can run: before provisioning on the lake, and after it in Metabase."""

from elt.errors import first_line
from publish.lake import Lake, connect
from publish.metabase.api import Api, RejectedError, signed_in
from publish.metabase.config import Site
from publish.metabase.owned import find_ours
from publish.selection import require_columns
from publish.tables import table_names


def require_upgraded(lake: Lake) -> None:
    """An earlier release's cards work on its lake and ours would not, so they stay until the next run."""
    with connect(lake) as con:
        if "mart_findings" in table_names(con):
            require_columns(con, "mart_findings", "finding_id")
            require_columns(con, "fct_restart")


def failing_cards(site: Site) -> list[str]:
    with signed_in(site) as api:
        return run_cards(api)


def run_cards(api: Api) -> list[str]:
    """A line for each card that fails."""
    cards = [card for card in find_ours(api, "card").values() if not card["archived"]]
    if not cards:
        return ["Metabase has no card of ours. Run `lakehouse provision`."]
    failures = []
    for card in cards:
        try:
            result = api.call("POST", f"card/{card['id']}/query", {"ignore_cache": True})
        except RejectedError as error:
            result = {"error": error.cause}
        # The answer streams, so a query can fail after its status has said 202.
        if result.get("status") != "completed":
            # For a streamed result, the JDBC library puts a line of its own before the cause.
            cause = str(result.get("error")).split("pending query result\nError: ")[-1]
            failures.append(f"{card['name']}: {first_line(cause)}")
    return failures
