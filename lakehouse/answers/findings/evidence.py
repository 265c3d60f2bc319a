"""One finding whole: its facts, the rows of the verdict behind it, and what to do."""

import shlex
from dataclasses import dataclass
from datetime import datetime, tzinfo

from duckdb import DuckDBPyConnection

from lakehouse.answers.findings.reading import Row
from lakehouse.config.times import show_time
from publish.dashboards.model import Kind
from publish.report.units import in_words

_MOST_ROWS = 20
_SHIFT = "onset_at, shape, before_avg_ms, current_avg_ms, extra_ms_per_day"
_TRAFFIC = (
    "since_dt, before_calls_per_day, calls_per_day, calls_ratio, share_pct, extra_ms_per_day",
    "query_id = finding.query_id",
)
# For each kind, the columns of its source_table to show, and which of the instance's rows.
_EVIDENCE = {
    "backup": (
        "cluster_name, last_success_at, gap_hours, allowed_gap_hours, allowed_source, last_failed_at, "
        "last_unrestorable_at, last_verified_at, last_offsite_at, last_log_success_at, log_gap_hours, "
        "log_allowed_gap_hours, problem, problem_bytes, usual_bytes, failures",
        "true",
    ),
    "capacity": (
        "measured_dt, current_bytes, limit_bytes, limit_source, slope_bytes_per_day, threshold_dt, "
        "days_to_threshold_earliest, days_to_threshold_latest, growth_drivers, days_observed",
        "true",
    ),
    "availability": (
        "window_start_dt, window_uptime_pct, target_pct, downtime_minutes, budget_minutes, "
        "planned_downtime_minutes, worst_day_dt, down_since_at, coverage_pct",
        "true",
    ),
    "collection": ("data_label, status, last_sent_dt, silent_hours", "is_unobserved"),
    "instance_slowdown": (
        f"query_id, {_SHIFT}",
        "is_slower and is_in_force and cast(instance_onset_at as date) = finding.since_dt "
        "order by extra_ms_per_day desc",
    ),
    "query_regression": (
        f"{_SHIFT}, suspects",
        "is_slower and is_in_force and query_id = finding.query_id order by onset_at",
    ),
    "plan_regression": (
        "flipped_at, prev_plan_shape, new_plan_shape, before_avg_ms, after_avg_ms, before_calls, after_calls",
        "is_in_force and query_id = finding.query_id",
    ),
    "new_query": _TRAFFIC,
    "call_surge": _TRAFFIC,
    "config_impact": (
        "change_key, old_value, new_value, changed_at, before_latency_ms, after_latency_ms, before_bytes, "
        "after_bytes, hurt_queries",
        "'config_impact ' || changed_at = finding.topic order by change_key",
    ),
    "unused_index": (
        "unused_since_dt, observation_days, nodes_watched, family_size as indexes, family_bytes",
        "is_first_of_family and 'unused_index ' || table_family || '.' || index_family = finding.topic",
    ),
}
# By the end of a column's name.
_UNITS = {
    "_bytes": Kind.BYTES,
    "_bytes_per_day": Kind.BYTES_A_DAY,
    "_ms": Kind.LATENCY,
    "_ms_per_day": Kind.DURATION,
    "_uptime_pct": Kind.UPTIME,
    "_per_day": Kind.COUNT,
}


@dataclass(frozen=True)
class Detail:
    # Newest first.
    episodes: list[Row]
    query_text: str | None
    # Each row's columns that have a value, in words.
    evidence: list[dict[str, str]]
    commands: list[str]


def read_detail(con: DuckDBPyConnection, episodes: list[Row], zone: tzinfo) -> Detail:
    finding = episodes[0]
    texts = con.execute(
        "select masked_text from dim_query join dim_instance using (instance_id) "
        "where latest_instance_id = ? and query_id = ? order by registered_at desc limit 1",
        [finding["instance_id"], finding["query_id"]],
    ).fetchall()
    # The verdict's table describes today, which says nothing of an episode that has ended.
    evidence = [] if finding["resolved_dt"] else _evidence(con, finding, zone)
    return Detail(episodes, texts[0][0] if texts else None, evidence, _commands(finding))


def _evidence(con: DuckDBPyConnection, finding: Row, zone: tzinfo) -> list[dict[str, str]]:
    columns, condition = _EVIDENCE[finding["kind"]]
    values = {
        name: finding[name] for name in ("query_id", "since_dt", "topic") if f"finding.{name}" in condition
    }
    result = con.execute(
        f"select {columns} from {finding['source_table']} where instance_id = $instance_id "
        f"and {condition.replace('finding.', '$')} limit {_MOST_ROWS}",
        values | {"instance_id": finding["instance_id"]},
    )
    names = [name for name, *_ in result.description]
    return [
        dict(
            _labelled(name, value, zone)
            for name, value in zip(names, row, strict=True)
            if value not in (None, "")
        )
        for row in result.fetchall()
    ]


def _labelled(column: str, value: object, zone: tzinfo) -> tuple[str, str]:
    """A label has no unit where the value is written with one."""
    unit = next((kind for ending, kind in _UNITS.items() if column.endswith(ending)), None)
    if isinstance(value, datetime):
        text = show_time(value, zone)
    elif unit:
        text = in_words(value, unit)
    else:
        text = f"{round(value, 3):,.12g}" if isinstance(value, float | int) else str(value)
    words = column.replace("_bytes_per_day", "").replace("_bytes", "_size").split("_")
    renamed = {"ms": "time", "pct": "%", "avg": "mean"}
    return " ".join(renamed.get(word, word) for word in words if word not in ("at", "dt")), text


def _commands(finding: Row) -> list[str]:
    instance, commands = shlex.quote(finding["instance_name"]), []
    if finding["query_id"]:
        commands.append(f"queries --instance {instance} --id={shlex.quote(finding['query_id'])}")
    if finding["state"] == "acknowledged":
        commands.append(f"ack {finding['finding_id']} --undo")
    elif not finding["resolved_dt"]:
        commands.append(f'ack {finding["finding_id"]} --reason "why it can wait"')
    return [f"lakehouse {command}" for command in commands]
