"""Run every card of ours as Metabase runs it."""

from elt.errors import first_line
from publish.metabase.api import Api, RejectedError, signed_in
from publish.metabase.config import Site
from publish.metabase.owned import find_ours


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
