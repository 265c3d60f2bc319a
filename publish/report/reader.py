"""Runs SQL on the lake under the report's filters."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from publish.dashboards.model import Card
from publish.dashboards.sql import DATE_FILTERS, bind, card_sql, expand

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Row = dict[str, Any]
# The temporary table of the queries that may get a page.
CHOSEN_QUERIES = "report_queries"
# The temporary table of the registrations that the filters choose, with `latest_instance_id`.
CHOSEN_INSTANCES = "report_instances"
_EPOCH = date(1970, 1, 1).toordinal()


@dataclass(frozen=True)
class Reader:
    con: "DuckDBPyConnection"
    filters: Mapping[str, object]
    # The days whose history the file holds.
    first: date
    last: date
    # The days that the lake holds.
    oldest: date
    newest: date

    @property
    def is_past(self) -> bool:
        """Whether the dates leave out the newest day, and with it the verdicts."""
        return not self.first <= self.newest <= self.last

    @property
    def is_narrowed(self) -> bool:
        return bool(set(self.filters) - set(DATE_FILTERS))

    @property
    def earliest(self) -> date:
        """Held days and failed runs may precede the first published day."""
        return self.first if self.first > self.oldest else date(1970, 1, 1)

    def execute(self, sql: str) -> "DuckDBPyConnection":
        """`sql` may use the shorthands and filters of `publish.dashboards.sql`."""
        return self.con.execute(*bind(expand(sql), {"from": self.earliest, **self.filters}))

    def rows(self, sql: str) -> list[Row]:
        result = self.execute(sql)
        names = [name for name, *_ in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def within(self, column: str) -> str:
        return f"{column} between date '{self.first}' and date '{self.last}'"


def sql_for(card: Card) -> str:
    """The card's SQL. One on a query's page runs once, for all the chosen queries."""
    return card_sql(
        card, card.sql.replace("$query", f"and (instance_id, query_id) in (from {CHOSEN_QUERIES})")
    )


def day_number(day: date) -> int:
    """Days since 1970, which is how the browser counts them."""
    return day.toordinal() - _EPOCH
