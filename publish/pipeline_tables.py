"""The lake's tables about the pipeline itself. They do not come from dbt."""

from elt.transform.models import TableDefinition

_GATE = {
    "gate_status": (
        "VARCHAR",
        "The worst of the four axes: PASS, WARN or FAIL. NULL if the day was not judged.",
    ),
    "gate_reconciliation": ("VARCHAR", "Source against archive, objects against manifests: PASS or FAIL."),
    "gate_completeness": ("VARCHAR", "Whether the expected instances reported: PASS, WARN, FAIL or SKIP."),
    "gate_freshness": ("VARCHAR", "Whether samples reach the day's end: PASS, WARN, FAIL or SKIP."),
    "gate_schema_drift": ("VARCHAR", "Whether the source's columns are as declared: PASS, WARN or FAIL."),
    "gate_detail": ("VARCHAR", "What the gate warned of or refused, in words."),
}

RUN_LOG = TableDefinition(
    "pipeline_run_log",
    "One row per run and day that it handled, failed and refused runs included.",
    {
        "dt": ("DATE", "The UTC day handled."),
        "run_id": ("VARCHAR", "The run. Airflow's run id when Airflow ran it."),
        "command": ("VARCHAR", "What was run: run, rebuild, or one stage."),
        "started_at": ("TIMESTAMP", "When the run started, UTC."),
        "finished_at": ("TIMESTAMP", "When the run ended, UTC."),
        "outcome": (
            "VARCHAR",
            "For this day: published, unchanged, removed, refused, failed, or done (a lone stage).",
        ),
        **_GATE,
        "rows": ("BIGINT", "Rows that the archive holds for the day, over all tables."),
        "rows_added": ("BIGINT", "Rows that this run added to the archive for the day."),
        "offload_seconds": ("DOUBLE", "Seconds that the whole run spent in the offload."),
        "gate_seconds": ("DOUBLE", "Seconds that the whole run spent in the gate."),
        "transform_seconds": ("DOUBLE", "Seconds that the whole run spent in dbt."),
        "publish_seconds": ("DOUBLE", "Seconds that the whole run spent publishing."),
        "lake_version": ("BIGINT", "The lake snapshot that the run published, for `lakehouse sql --at`."),
        "wrote_heartbeat": ("BOOLEAN", "Whether the run counted as the day's success."),
        "failed_stage": ("VARCHAR", "The stage that failed, if one did."),
        "error": ("VARCHAR", "Why it failed."),
        "record_key": ("VARCHAR", "The run's record in the storage."),
    },
)

DAY_STATUS = TableDefinition(
    "pipeline_day_status",
    "One row per judged day: the gate's latest result.",
    {
        "dt": ("DATE", "The UTC day."),
        "state": (
            "VARCHAR",
            "passed, accepted (admitted by an operator) or held (by the gate or by an operator).",
        ),
        **_GATE,
        "accepted_reason": ("VARCHAR", "The operator's reason for admitting it."),
        "judged_at": ("TIMESTAMP", "When the gate first gave this result, UTC."),
    },
)

PUBLISHED_DAYS = TableDefinition(
    "pipeline_published_days",
    "One row per day in the lake, written in the same transaction as its facts.",
    {
        "dt": ("DATE", "The UTC day."),
        "fingerprint": ("VARCHAR", "The content hash of the archived rows that the day was built from."),
        "build_key": ("VARCHAR", "That content, the day before's, and the dbt project, as one hash."),
        "fact_rows": ("BIGINT", "Its rows in all the tables published day by day, for `lakehouse verify`."),
        "run_id": ("VARCHAR", "The run that published the day."),
        "lake_version": ("BIGINT", "The lake snapshot that published it."),
        "published_at": ("TIMESTAMP", "When, UTC."),
        "archived_rows": (
            "BIGINT",
            "The day's rows in the archive then. NULL if release 0.1.0 published it.",
        ),
    },
)

HOLDS = TableDefinition(
    "pipeline_holds",
    "One row per hold that an operator has put on a day, or on one instance's day, and has not lifted.",
    {
        "dt": ("DATE", "The UTC day."),
        "source_instance_id": ("BIGINT", "The instance's id in DBTower. NULL for the whole day."),
        "instance_name": ("VARCHAR", "Its name."),
        "reason": ("VARCHAR", "The operator's reason."),
        "operator": ("VARCHAR", "The operator's login."),
        "held_at": ("TIMESTAMP", "When, UTC."),
    },
)

PUBLISHED_TABLES = TableDefinition(
    "pipeline_published_tables",
    "One row per dbt model in the lake.",
    {
        "table_name": ("VARCHAR", "The model."),
        "definition_hash": ("VARCHAR", "Its columns, types and descriptions, as one hash."),
        "content_hash": ("VARCHAR", "Its rows, as one hash. NULL for a table published day by day."),
        "run_id": ("VARCHAR", "The run that last changed it."),
        "lake_version": ("BIGINT", "The lake snapshot that last changed it."),
        "published_at": ("TIMESTAMP", "When, UTC."),
    },
)

PIPELINE_TABLES = (RUN_LOG, DAY_STATUS, HOLDS, PUBLISHED_DAYS, PUBLISHED_TABLES)
