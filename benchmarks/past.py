"""Writes the stored facts of a long past directly, as variations on one day that was really built."""

from collections.abc import Iterable, Sequence
from datetime import date

from duckdb import DuckDBPyConnection

_RESTART_DAYS = 45
_DAYS_AT_ONCE = 16

# `back` is the days before the real one.
# Each restart brings new queries, and one query in ten slows until the next.
_ERA = f"(back + instance_id % {_RESTART_DAYS}) // {_RESTART_DAYS}"
_SLOWING = f"if(hash(query_id) % 10 = 1, 1 - (back + instance_id) % {_RESTART_DAYS} / {2 * _RESTART_DAYS}, 1)"
_QUERY_ID = f"if(hash(query_id) % 20 = 0 and {_ERA} > 0, query_id || '-' || {_ERA}, query_id)"


def _noise(width: float, *keys: str) -> str:
    """A factor around 1 that is the same wherever the keys are."""
    return f"(1 + {width} * (hash(back, instance_id, {', '.join(keys)}) % 4096 / 4096 - 0.5))"


_CALLS = _noise(0.4, "query_id", "hour")
_LATENCY = f"{_noise(0.2, 'hour', 'query_id')} * {_noise(0.1, 'query_id')} * {_SLOWING}"
_GROWTH = f"(1 - back / 2000) * {_noise(0.001, '0')}"
_FACTORS = {
    "fct_query_hourly": {
        **dict.fromkeys(("delta_calls", "latency_calls", "delta_rows_examined"), _CALLS),
        **dict.fromkeys(("delta_total_time_ms", "latency_time_ms"), f"{_CALLS} * {_LATENCY}"),
        "avg_latency_ms": _LATENCY,
    },
    "int_wait_hours": {"delta_ms": _noise(0.5, "event_name", "hour")},
    "fct_index_daily": dict.fromkeys(("delta_scans", "last_scan_count"), _noise(0.5, "index_name")),
    "fct_size_daily": dict.fromkeys(("total_bytes", "data_bytes", "index_bytes", "row_estimate"), _GROWTH),
    "fct_instance_size_daily": {"total_bytes": _GROWTH},
}
# Few instances change a setting on one day, so they take turns.
_IN_TURNS = ("int_config_changes", "fct_config_change_daily")


def write(con: DuckDBPyConnection, facts: Iterable[str], real: date, span: Sequence[date]) -> None:
    """Adds each day of `span` to these tables."""
    [(instances,)] = con.execute("select count(*) from dim_instance").fetchall()
    for fact in facts:
        columns = {name: type_ for name, type_, *_ in con.execute(f"describe {fact}").fetchall()}
        changes = {
            **{name: f"{name} - to_days(back)" for name in columns if columns[name] in ("DATE", "TIMESTAMP")},
            **{name: f"{name} - back * 1000000" for name in ("sighting_id", "change_id", "run_id")},
            **{name: f"{name} * {factor}" for name, factor in _FACTORS.get(fact, {}).items()},
            "query_id": _QUERY_ID,
            "plan_hash": "md5(plan_hash || back)",
        }
        if fact in _IN_TURNS:
            changes["instance_id"] = f"(instance_id + 7 * back) % {instances} + 1"
            changes |= {name: f"{name} || back" for name in ("old_value", "new_value")}
        selected = ", ".join(changes.get(name, f'"{name}"') for name in columns)
        con.execute(f"create or replace temp table one_day as from {fact} where dt = ?", [real])
        # Day after day, as builds leave them.
        for start in range(0, len(span), _DAYS_AT_ONCE):
            copies = [
                f"select {selected} from (select *, {(real - day).days} as back from one_day)"
                for day in span[start : start + _DAYS_AT_ONCE]
            ]
            con.execute(f"insert into {fact} {' union all '.join(copies)}")
    con.execute("drop table one_day; checkpoint")
