"""Every released Python name that has moved or been renamed. Our own code uses only the new names."""

# Old module: new module. Where the old name is now a package, the package passes on the module's names.
MODULES = {
    "elt.archive": "elt.archive.objects",
    "elt.aside": "elt.offload.aside",
    "elt.binary_copy": "elt.source.binary_copy",
    "elt.contents": "elt.archive.contents",
    "elt.dbt_runner": "elt.transform.dbt_runner",
    "elt.index": "elt.archive.index",
    "elt.inputs": "elt.transform.inputs",
    "elt.layout": "elt.archive.layout",
    "elt.locks": "elt.storage.locks",
    "elt.manifest": "elt.archive.manifest",
    "elt.models": "elt.transform.models",
    "elt.offload": "elt.offload.tables",
    "elt.parquet": "elt.archive.parquet",
    "elt.records": "elt.storage.records",
    "elt.source": "elt.source.reader",
    "elt.source_schema": "elt.source.schema",
    "elt.spool": "elt.source.spool",
    "elt.store": "elt.storage.store",
    "elt.store_directory": "elt.storage.directory",
    "elt.store_s3": "elt.storage.s3",
    "elt.sync": "elt.offload.sync",
    "elt.transform": "elt.transform.build",
    "elt.union": "elt.archive.union",
    "elt.warehouse": "elt.transform.warehouse",
    "gate.findings": "gate.results",
    "lakehouse.alerts": "lakehouse.alerting.alerts",
    "lakehouse.chain": "lakehouse.pipeline.chain",
    "lakehouse.dates": "lakehouse.config.dates",
    "lakehouse.deadman": "lakehouse.alerting.deadman",
    "lakehouse.doctor.finding": "lakehouse.doctor.diagnosis",
    "lakehouse.dsn": "lakehouse.config.dsn",
    "lakehouse.envfile": "lakehouse.config.envfile",
    "lakehouse.explain": "lakehouse.answers.explain",
    "lakehouse.explain.archived": "lakehouse.answers.explain.archived",
    "lakehouse.explain.columns": "lakehouse.answers.explain.columns",
    "lakehouse.explain.project": "lakehouse.answers.explain.project",
    "lakehouse.explain.published": "lakehouse.answers.explain.published",
    "lakehouse.explain.walk": "lakehouse.answers.explain.walk",
    "lakehouse.formats": "lakehouse.answers.formats",
    "lakehouse.grants": "lakehouse.doctor.grants",
    "lakehouse.heartbeat": "lakehouse.alerting.heartbeat",
    "lakehouse.isolation": "lakehouse.pipeline.isolation",
    "lakehouse.maintenance": "lakehouse.upkeep.maintenance",
    "lakehouse.metabase_settings": "lakehouse.config.metabase",
    "lakehouse.quantities": "lakehouse.config.quantities",
    "lakehouse.run_record": "lakehouse.pipeline.run_record",
    "lakehouse.runs": "lakehouse.pipeline.runs",
    "lakehouse.schedule": "lakehouse.pipeline.schedule",
    "lakehouse.settings": "lakehouse.config.settings",
    "lakehouse.stages": "lakehouse.pipeline.stages",
    "lakehouse.stages.access": "lakehouse.pipeline.access",
    "lakehouse.stages.building": "lakehouse.pipeline.stages.building",
    "lakehouse.stages.gating": "lakehouse.pipeline.stages.gating",
    "lakehouse.stages.offloading": "lakehouse.pipeline.stages.offloading",
    "lakehouse.status": "lakehouse.upkeep.status",
    "lakehouse.steps": "lakehouse.pipeline.steps",
    "lakehouse.targets": "lakehouse.config.targets",
    "lakehouse.verify": "lakehouse.upkeep.verify",
    "lakehouse.webhook": "lakehouse.alerting.webhook",
    "lakehouse.writeback": "lakehouse.pipeline.writeback",
}

# By present module, old name: new name. `module:name` is in another module, and `module:` is that module.
NAMES = {
    "elt.archive.contents": {
        "day_fingerprint": "day_content_hash",
        "sampled_fingerprint": "day_samples_hash",
    },
    "elt.archive.manifest": {"fingerprint": "short_hash"},
    "elt.days": {"now": "elt.clock:now"},
    "elt.offload.sync": {"SpareSession": "ExtraSession"},
    "elt.source.reader": {"Source": "elt.source.connections:Source"},
    "elt.storage.store": {"open_store": "elt.storage.factory:open_store"},
    "gate.evidence": {"Witness": "EvidenceReader"},
    "gate.judge": {"Ruling": "JudgedDay"},
    "gate.ledger": {
        "Verdict": "GateResult",
        "Judgement": "DayDetails",
        "read_judgement": "read_details",
        "write_judgement": "write_details",
    },
    "gate.results": {"Finding": "CheckResult"},
    "lakehouse.doctor.diagnosis": {"Finding": "Diagnosis"},
    "lakehouse.pipeline.chain": {"finish": "lakehouse.compat:finish"},
    "lakehouse.pipeline.schedule": {
        **{name: f"lakehouse.pipeline.policy:{name}" for name in ("GATE_TASK", "UNEXPLAINED", "Outcome")},
        "failure_of": "lakehouse.compat:failure_of",
    },
    "lakehouse.pipeline.stages": {
        **{
            name: f"lakehouse.compat:{name}"
            for name in ("offload", "gate", "transform", "publish", "heartbeat")
        },
        "access": "lakehouse.pipeline.access:",
    },
    "lakehouse.pipeline.stages.building": {
        "transform_days": "lakehouse.compat:transform",
        "publish_days": "lakehouse.compat:publish",
    },
    "lakehouse.pipeline.stages.gating": {
        "gate_days": "lakehouse.compat:gate",
        "judge_days": "lakehouse.compat:judge_days",
    },
    "lakehouse.pipeline.stages.offloading": {
        "offload_days": "lakehouse.compat:offload",
        "take": "lakehouse.compat:take",
    },
    "lakehouse.pipeline.steps": {
        "finish": "lakehouse.compat:finish_step",
        "writeback": "lakehouse.compat:writeback_step",
    },
}

# By present module and class, old name: new name of an attribute, and of the constructor's parameter.
ATTRIBUTES = {
    "elt.archive.index": {"DaySummary": {"content": "content_hash", "seen": "source_digest"}},
    "elt.archive.manifest": {"Entry": {"tag": "etag", "content": "content_hash", "seen": "source_digest"}},
    "elt.archive.objects": {"ArchivedDay": {"spare": "second_copy"}},
    "elt.offload.sync": {"DaySync": {"spare_session": "extra_session"}},
    "elt.source.connections": {"Source": {"spare_session": "extra_session"}},
    "elt.transform.build": {
        "Admitted": {"fingerprint": "content_hash", "lead_in": "samples_and_coverage_hash"}
    },
    "elt.transform.warehouse": {
        "BuiltDay": {"fingerprint": "content_hash", "key": "build_key"},
        "State": {"logic": "logic_hash", "marts": "marts_build_key"},
    },
    "gate.evidence": {"TableEvidence": {"content": "content_hash"}},
    "gate.judge": {"JudgedDay": {"verdict": "result", "judgement": "details", "mendable": "needs_offload"}},
    "gate.ledger": {
        "GateResult": {
            "fingerprint": "content_hash",
            "sampled": "samples_hash",
            "coverage": "coverage_hash",
            "kept": "admitted_content_hash",
        },
        "DayDetails": {"findings": "checks"},
    },
    "lakehouse.doctor.databases": {"Login": {"finding": "diagnosis"}},
}

# By present module and function or `Class.method`, old name: new name of a parameter.
PARAMETERS = {
    "elt.archive.objects": {"ArchivedDay.put": {"seen": "source_digest"}},
    "elt.offload.tables": {"offload": {"spare_session": "extra_session"}},
    "gate.acceptance": {"accepted_reason": {"sampled": "samples_hash"}},
    "gate.judge": {"record": {"rulings": "judged"}},
    "gate.ledger": {"write_details": {"judgement": "details"}},
    "lakehouse.doctor": {"remedy": {"findings": "diagnoses"}},
}
