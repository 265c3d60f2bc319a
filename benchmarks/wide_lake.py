"""The demo's lake, made to look like that of a large fleet over a year. The lake itself is only read."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# These repeat their last four weeks, by this column.
_HISTORIES = {
    **dict.fromkeys(
        (
            "fct_query_daily",
            "fct_wait_event_daily",
            "fct_instance_size_daily",
            "fct_uptime_daily",
            "fct_backup_daily",
            "fct_coverage_daily",
            "fct_outage",
            "fct_mark",
            "mart_config_change",
            "pipeline_published_days",
            "pipeline_day_status",
        ),
        "dt",
    ),
    "mart_config_impact": "change_dt",
    "mart_plan_regression": "flip_dt",
}
_WITH_MORE_QUERIES = ("fct_query_daily", "dim_query")
# No card reads these, and they are the largest.
_SKIPPED = ("_hourly", "fct_index_daily", "fct_size_daily", "mart_baseline_longterm")
# Copies that were equal would pack far smaller than real data does.
_NOISY = (
    "delta_calls",
    "delta_total_time_ms",
    "latency_calls",
    "latency_time_ms",
    "delta_ms",
    "sessions_seen",
)
_WEEKS_4 = 28


def widen(con: "DuckDBPyConnection", instances: int = 300, days: int = 365, query_copies: int = 8) -> None:
    """Hides the lake's tables behind temporary ones with copies of its instances, queries and last weeks."""
    [(found, newest)] = con.execute(
        "select count(*), (select max(dt) from pipeline_published_days) from dim_instance"
    ).fetchall()
    for table, columns in _tables(con).items():
        changes: dict[str, str] = {}
        sources, kept = [], "true"
        if "instance_id" in columns:
            sources.append(f"range({-(-instances // found)}) as copies (copy)")
            changes |= {name: f"{name} + 1000 * copy" for name in ("instance_id", "latest_instance_id")}
            changes["instance_name"] = "instance_name || '-' || copy"
            changes["finding_id"] = "'f' || md5(finding_id || copy)[:6]"
            changes |= {name: f"{name} * (0.5 + random())" for name in _NOISY}
            changes["total_bytes"] = "total_bytes * (1 + random() / 50)"
        if table in _HISTORIES:
            sources.append(f"range(0, {days}, {_WEEKS_4}) as weeks (back)")
            dated = [name for name, type_ in columns.items() if type_ in ("DATE", "TIMESTAMP")]
            changes |= {name: f"{name} - to_days(cast(back as integer))" for name in dated}
            age = f"date '{newest}' - {_HISTORIES[table]}"
            kept = f"{age} between 0 and {_WEEKS_4 - 1} and {age} + back < {days}"
        if table in _WITH_MORE_QUERIES:
            sources.append(f"range({query_copies}) as twins (twin)")
            changes["query_id"] = "if(twin = 0, query_id, md5(query_id || twin)[:20])"
            changes["title"] = "title || if(twin = 0, '', ' #' || twin)"
            words = "array_to_string([md5(concat(query_id, twin, copy, n))[:8] for n in range(40)], ', ')"
            changes |= {
                name: f"{name} || ' /* ' || {words} || ' */'" for name in ("query_text", "masked_text")
            }
        if sources:
            _replace(con, table, columns, changes, ", ".join(["", *sources]) + f" where {kept}")


def alter(con: "DuckDBPyConnection", changes: Mapping[str, str]) -> None:
    """Replaces these columns by these expressions, in every table that has them."""
    for table, columns in _tables(con).items():
        if columns.keys() & changes.keys():
            _replace(con, table, columns, changes, "")


def _tables(con: "DuckDBPyConnection") -> dict[str, dict[str, str]]:
    listed = con.execute(
        "select name, column_names, column_types from (show all tables) where database = current_database()"
    )
    return {
        name: dict(zip(names, types, strict=True))
        for name, names, types in listed.fetchall()
        if not name.endswith(_SKIPPED)
    }


def _replace(
    con: "DuckDBPyConnection", table: str, columns: Mapping[str, str], changes: Mapping[str, str], rest: str
) -> None:
    selected = ", ".join(
        f'cast({changes[name]} as {type_}) as "{name}"' if name in changes else f'"{name}"'
        for name, type_ in columns.items()
    )
    con.execute(f"create temp table {table} as select {selected} from {table} {rest}")
