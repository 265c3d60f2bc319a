"""CONTRACT.md is in step with the specs, DBTower's schema and the dbt contracts."""

import re
from pathlib import Path

import yaml

from elt.specs import SPECS
from elt.storage.records import FORMAT_VERSION
from elt.transform.dbt_runner import PACKAGED_PROJECT
from publish.pipeline_tables import PIPELINE_TABLES

ROOT = Path(__file__).resolve().parents[2]
TEXT = (ROOT / "CONTRACT.md").read_text("utf-8")
MODELS = {
    model["name"]: {column["name"] for column in model["columns"]}
    for path in (PACKAGED_PROJECT / "models" / "marts").rglob("*.yml")
    for model in yaml.safe_load(path.read_text("utf-8"))["models"]
}
# What DBTower tells its own clients that they may query. All have instance_id too.
ADVERTISED = {
    "dim_instance": "instance_name engine team_label",
    "fct_query_daily": "query_id dt delta_calls delta_total_time_ms avg_latency_ms",
    "fct_query_hourly": "query_id dt hour delta_calls delta_total_time_ms avg_latency_ms",
    "mart_query_regression": "query_id recent_avg_latency_ms prior_avg_latency_ms latency_increase_ms "
    "increase_pct",
    "fct_size_daily": "object_name dt total_bytes",
    "mart_capacity_forecast": "days_observed learning current_bytes slope_bytes_per_day days_to_threshold "
    "risk_flag",
    "fct_wait_event_daily": "event_name dt delta_ms delta_count last_ms",
    "mart_wait_top": "instance_name engine rank_in_instance event_name category total_delta_ms sum_last_ms",
    "fct_backup_daily": "dt total_runs success_runs failed_runs verified_runs last_started_at",
    "mart_backup_rpo": "as_of_dt last_success_dt gap_days no_successful_backup rpo_status",
    "fct_plan_change_daily": "dt plan_changes queries_flipped",
    "mart_plan_regression": "query_id flip_dt prev_plan_hash new_plan_hash before_avg_ms after_avg_ms "
    "latency_ratio after_calls verdict",
    "fct_index_daily": "table_name index_name dt delta_scans",
    "mart_index_verdict": "table_name index_name total_scans last_used_dt observation_days is_unique "
    "size_bytes verdict",
    "fct_uptime_daily": "dt samples up_samples uptime_pct avg_ping_ms p95_ping_ms",
    "mart_uptime_slo": "instance_name engine window_uptime_pct worst_day_uptime_pct target_pct "
    "error_budget_remaining_pct slo_status",
    "mart_config_change": "dt param_name old_value new_value change_kind",
    "mart_config_impact": "change_dt change_source change_key plan_flips_after regressed_after "
    "before_latency_ms after_latency_ms latency_ratio before_bytes after_bytes size_ratio correlation",
    "mart_weekly_ops_report": "week_start is_partial_week instance_name engine capacity_worst_risk "
    "min_days_to_threshold top_wait_event plan_flips_this_week plan_regressed_this_week backup_gap_days "
    "backup_status this_week_uptime_pct",
    "mart_baseline_longterm": "dow hour mean_delta_calls",
}


def table(heading):
    lines = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", TEXT, re.MULTILINE)[1].splitlines()
    return [[cell.strip(" `") for cell in line.strip("|").split("|")] for line in lines]


def test_the_archived_tables_are_the_specs():
    rows = table("Archived")
    assert [(name, kind, columns) for name, kind, _, _, columns in rows] == [
        (spec.name, spec.kind, ", ".join(spec.names)) for spec in SPECS
    ]
    for spec, (_, _, kept, gate, _) in zip(SPECS, rows, strict=True):
        assert re.findall(r"(\d+) days", kept) == [str(spec.retention_days)] * bool(spec.retention_days)
        assert (gate == "all four axes") == bool(spec.sampling)


def test_every_other_table_of_dbtower_has_its_reason():
    schema = (ROOT / "lakehouse" / "demo" / "schema.sql").read_text("utf-8")
    others = set(re.findall(r"CREATE TABLE (\w+) \(", schema)) - {spec.name for spec in SPECS}
    assert others == {name for names, _ in table("Not archived") for name in re.findall(r"\w+_\w+", names)}


def test_the_published_tables_are_the_marts_and_the_pipelines_own():
    assert {name for name, _ in table("Table")} == {*MODELS, *(each.name for each in PIPELINE_TABLES)}


def test_the_format_version_is_the_current_one():
    assert f"`format_version`, now {FORMAT_VERSION}." in TEXT


def test_every_name_that_dbtower_advertises_is_published():
    lacking = {name: {"instance_id", *names.split()} - MODELS[name] for name, names in ADVERTISED.items()}
    assert {name: columns for name, columns in lacking.items() if columns} == {}


def test_no_published_name_ends_in_a_word_that_dbtower_rejects():
    words = "insert|update|delete|drop|alter|create|truncate|grant|attach|copy|install|load"
    names = {*MODELS, *(column for columns in MODELS.values() for column in columns)}
    assert [name for name in names if re.search(f"({words})$", name)] == []
