"""The queries whose text contains some words, heaviest first."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from duckdb import DuckDBPyConnection

from elt.errors import LakehouseError, UsageError
from lakehouse.answers.queries.sparkline import sparkline
from publish.lake import NOTHING_PUBLISHED
from publish.selection import Chosen

DEFAULT_DAYS = 30
STORED = "stored_text, is_stored_masked"
_SEARCHED = ("query_text", "stored_text")
Row = dict[str, Any]

# Going through upper case also makes the two Greek sigmas and the Turkish i's alike.
_FOLDED = r"regexp_replace(replace(lower(upper(nfc_normalize({}))), 'ß', 'ss'), '\s+', ' ', 'g')"
# What a group of rows of fct_query_daily adds up to.
SUMS = """
    cast(sum(delta_total_time_ms) as double) as total_time_ms,
    sum(delta_calls) as calls,
    cast(sum(latency_time_ms) / nullif(sum(latency_calls), 0) as double) as avg_latency_ms,
    bool_or(is_lower_bound) as is_lower_bound
"""


@dataclass(frozen=True)
class Period:
    """UTC days, both ends included."""

    first: date
    last: date

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"

    @property
    def condition(self) -> str:
        """Literal days let DuckDB skip the other months' files."""
        return f"dt between date '{self.first}' and date '{self.last}'"


@dataclass(frozen=True)
class Found:
    period: Period
    # The heaviest of the matches.
    rows: list[Row]
    matches: int
    # The chosen instances that have no query statistics in the period.
    unobserved: list[str]


def published_period(
    con: DuckDBPyConnection, first: date | None, last: date | None, default_days: int | None = None
) -> Period:
    """The published part of these days. With no first day it has `default_days`, or else all history."""
    [(oldest, newest)] = con.execute("select min(dt), max(dt) from pipeline_published_days").fetchall()
    if oldest is None:
        raise LakehouseError(NOTHING_PUBLISHED)
    if (first and first > newest) or (last and last < oldest):
        raise UsageError(f"The lake has none of those days. It runs from {oldest} to {newest}.")
    last = min(last or newest, newest)
    first = first or (last - timedelta(default_days - 1) if default_days else oldest)
    return Period(max(first, oldest), last)


def known_queries(chosen: Chosen) -> str:
    """SQL for dim_query's rows of these instances, under each one's latest id.

    `query_text` is the text to show. `STORED` names the columns that must not be shown.
    """
    return f"""
        select latest_instance_id as instance_id, instance_name, engine, team_label, query_id, title,
            masked_text as query_text, dim_query.query_text as stored_text, is_stored_masked,
            min(first_seen_dt) over (partition by latest_instance_id, query_id) as first_seen_dt
        from dim_query
        join (select instance_id, latest_instance_id, registered_at from dim_instance) using (instance_id)
        join (select instance_id as latest_instance_id, instance_name, engine, team_label from dim_instance)
            using (latest_instance_id)
        where {chosen.condition()}
        qualify row_number() over (
            partition by latest_instance_id, query_id order by stored_text is null, registered_at desc
        ) = 1
    """


def query_days(condition: str) -> str:
    """SQL for the rows of fct_query_daily that meet the condition, under each instance's latest id."""
    return f"""
        select latest_instance_id as instance_id, facts.* exclude (instance_id)
        from (from fct_query_daily where {condition}) as facts join dim_instance using (instance_id)
    """


def fetch(con: DuckDBPyConnection, sql: str, **values: object) -> list[Row]:
    result = con.execute(sql, values)
    names = [name for name, *_ in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def search(con: DuckDBPyConnection, chosen: Chosen, text: str, period: Period, limit: int) -> Found:
    """The text is literal. A query that matches is listed even if it did not run in the period."""
    days = query_days(f"{period.condition} and {chosen.condition()}")
    in_texts = (f"contains({_FOLDED.format(each)}, {_FOLDED.format('$text')})" for each in _SEARCHED)
    contains = " or ".join([*in_texts, "query_id = trim($text)"])
    rows = fetch(
        con,
        f"""
        with totals as (
            select instance_id, query_id, {SUMS},
                count(distinct dt) as days_observed, max(dt) as last_seen_dt,
                100 * total_time_ms / nullif(sum(total_time_ms) over (partition by instance_id), 0)
                    as share_pct
            from ({days}) group by instance_id, query_id
        )
        select * exclude ({STORED}), count(*) over () as matches
        from ({known_queries(chosen)}) left join totals using (instance_id, query_id)
        where {contains if text else "days_observed > 0"}
        order by total_time_ms desc nulls last, first_seen_dt desc, instance_name, query_id
        limit {limit}
        """,
        **({"text": text} if text else {}),
    )
    matches = max((row.pop("matches") for row in rows), default=0)
    _add_sparklines(con, chosen, period, rows)
    _add_last_days(con, chosen, [row for row in rows if row["last_seen_dt"] is None])
    observed = {id_ for (id_,) in con.execute(f"select distinct instance_id from ({days})").fetchall()}
    silent = {
        each.name for each in chosen.instances if not each.is_retired and each.latest_id not in observed
    }
    whole_rows = [row | {"from_dt": period.first, "to_dt": period.last} for row in rows]
    return Found(period, whole_rows, matches, sorted(silent))


def _add_sparklines(con: DuckDBPyConnection, chosen: Chosen, period: Period, rows: list[Row]) -> None:
    daily = "map(list(dt), list(time_ms))"
    by_day = (
        "select instance_id, query_id, dt, sum(delta_total_time_ms)::double as time_ms from ({}) group by all"
    )
    series = _for_each(con, f"{period.condition} and {chosen.condition()}", rows, daily, by_day)
    for row, time_ms in zip(rows, series, strict=True):
        row["time_ms_by_day"] = time_ms or {}
        row["sparkline"] = sparkline(row["time_ms_by_day"], period.first, period.last)


def _add_last_days(con: DuckDBPyConnection, chosen: Chosen, rows: list[Row]) -> None:
    """Only a query that was not seen in the period costs a look at the rest of history."""
    for row, day in zip(rows, _for_each(con, chosen.condition(), rows, "max(dt)"), strict=True):
        row |= {"last_seen_dt": day, "days_observed": 0}


def _for_each(
    con: DuckDBPyConnection, condition: str, rows: list[Row], value: str, step: str = "{}"
) -> list[Any]:
    """An aggregate over each of these queries' days."""
    if not rows:
        return []
    days = step.format(query_days(f"{condition} and query_id in (select unnest($ids))"))
    sql = f"select instance_id, query_id, {value} from ({days}) group by all"
    found = con.execute(sql, {"ids": list({row["query_id"] for row in rows})}).fetchall()
    values = {(instance_id, query_id): each for instance_id, query_id, each in found}
    return [values.get((row["instance_id"], row["query_id"])) for row in rows]
