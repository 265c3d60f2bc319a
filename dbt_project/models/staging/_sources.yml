sources:
  - name: archive
    description: >-
      The verified archive of DBTower's tables, and what the runner says about this build. Dated tables hold
      only the build days and, for counters, the day before each. Timestamps are UTC.
    schema: archive
    tables:
      - name: database_instance
        description: Every version seen of each registered instance.
        columns:
          - name: id
            description: The instance's id, as in the other tables' instance_id.
          - name: name
            description: Its name in DBTower.
          - name: type
            description: >-
              The engine: MYSQL, POSTGRESQL, MSSQL, MONGODB or ORACLE.
          - name: created_at
            description: When it was registered.
          - name: collection_enabled
            description: Whether DBTower collects from it. NULL if that DBTower has no such switch.
          - name: team_label
            description: The owning team, if set.
          - name: environment
            description: The environment label, if set.
          - name: region
            description: The region label, if set.
          - name: cluster_label
            description: The cluster label, if set. It does not say which node is the primary.
          - &revision
            name: revision
            description: 0, and counts up for each different row that was archived under the same id.
          - &seen_at
            name: seen_at
            description: When the offload first saw this version.
          - &is_deleted
            name: is_deleted
            description: This version records that DBTower no longer has the row.
      - name: backup_policy_entity
        description: Every version seen of each backup policy.
        columns:
          - &id
            name: id
            description: The row's id in DBTower.
          - &instance_id
            name: instance_id
            description: The instance. Its id in DBTower, unless DBTower has given that id to more than one instance.
          - name: interval_minutes
            description: The time between two backups.
          - name: type
            description: FULL, LOG or PHYSICAL.
          - name: enabled
            description: Whether DBTower runs it.
          - name: last_run_at
            description: When it last ran.
          - *revision
          - *seen_at
          - *is_deleted
      - name: query_snapshot
        description: Cumulative counters of each instance's top 100 queries, every minute.
        columns:
          - *id
          - *instance_id
          - &captured_at
            name: captured_at
            description: When DBTower took the sample.
          - &query_id
            name: query_id
            description: The engine's id of the query, as text.
          - name: query_text
            description: >-
              Raw, with literals, and cut at 2,000 characters on SQL Server, Oracle and MongoDB. Normalized on MySQL
              and PostgreSQL, but PostgreSQL's utility statements keep their literals. Masked if the offload was set to.
          - name: calls
            description: Calls since the counters were last reset. On MongoDB, the calls that the profiler holds now.
          - name: total_time_ms
            description: The time that those calls took.
          - name: rows_examined
            description: >-
              Rows examined (MySQL), rows returned (PostgreSQL), logical reads (SQL Server), buffer gets (Oracle) or
              documents examined (MongoDB).
          - *revision
          - &dt
            name: dt
            description: The UTC day that the row is archived under.
      - name: wait_event_snapshot
        description: Each instance's top 50 waits, every 5 minutes.
        columns:
          - *id
          - *instance_id
          - *captured_at
          - name: event_name
            description: The engine's name for the wait.
          - name: category
            description: The wait's class.
          - name: wait_count
            description: Waits since the counters were last reset. On PostgreSQL and MongoDB, the sessions waiting now.
          - name: total_ms
            description: The time that those waits took. Always 0 on PostgreSQL and MongoDB.
          - *revision
          - *dt
      - name: size_snapshot
        description: Each instance's 200 largest tables, every 6 hours.
        columns:
          - *id
          - *instance_id
          - *captured_at
          - name: object_type
            description: Always `table`.
          - name: object_name
            description: The table or collection, without its schema.
          - name: row_estimate
            description: The engine's estimate of its rows.
          - name: data_bytes
            description: The size of its data. Uncompressed on MongoDB.
          - name: index_bytes
            description: The size of its indexes.
          - name: volume_total_bytes
            description: >-
              The volumes' size (SQL Server) or the allocated data files (Oracle), repeated on each row of a sample.
          - name: volume_available_bytes
            description: The volumes' free space, on SQL Server only, repeated on each row of a sample.
          - name: max_bytes
            description: The size that the data files may extend to, on Oracle only, repeated on each row of a sample.
          - *revision
          - *dt
      - name: index_usage_snapshot
        description: Cumulative scans of each instance's 300 least used indexes, every 6 hours.
        columns:
          - *id
          - *instance_id
          - *captured_at
          - name: table_name
            description: The index's table, without its schema.
          - name: index_name
            description: The index.
          - name: scan_count
            description: Scans since the last restart or reset. NULL is unknown, not zero.
          - name: size_bytes
            description: The index's size. NULL on MySQL and SQL Server.
          - name: is_unique
            description: Whether it is unique. On MongoDB, true only for `_id_`.
          - *revision
          - *dt
      - name: health_sample
        description: One probe of each instance, every minute.
        columns:
          - *id
          - *instance_id
          - name: sampled_at
            description: When DBTower probed the instance.
          - name: up
            description: Whether it answered.
          - name: ping_millis
            description: How long it took to answer, or -1 if it did not.
          - *revision
          - *dt
      - name: plan_snapshot
        description: A query's plan, when first seen and whenever it differs from the last.
        columns:
          - *id
          - *instance_id
          - *query_id
          - name: plan_hash
            description: The SHA-256 of plan_shape.
          - name: plan_shape
            description: The plan's operators in brief. On Oracle, only the plan hash value.
          - *captured_at
          - *revision
          - *dt
      - name: config_snapshot
        description: One row each time an instance's configuration was read, hourly.
        columns:
          - *id
          - *instance_id
          - *captured_at
          - name: param_hash
            description: The SHA-256 of all parameters.
          - name: change_count
            description: How many parameters differed from the reading before.
          - name: baseline
            description: This was the first reading, so there was nothing to compare.
          - *revision
          - *dt
      - name: config_param_change
        description: The parameters that differed from the reading before.
        columns:
          - *id
          - name: snapshot_id
            description: The id of the config_snapshot row that found the change.
          - *instance_id
          - *captured_at
          - name: param_name
            description: The parameter.
          - name: old_value
            description: Its value before. NULL if it was added.
          - name: new_value
            description: Its value after. NULL if it was removed.
          - name: change_kind
            description: CHANGED, ADDED or REMOVED.
          - *revision
          - *dt
      - name: backup_run
        description: Every version seen of each backup run.
        columns:
          - *id
          - *instance_id
          - name: started_at
            description: When the backup began. DBTower writes the row when it ends.
          - name: duration_ms
            description: How long it took.
          - name: status
            description: SUCCESS, FAILED or UNSUPPORTED.
          - name: detail
            description: The location and size of a success, or the error.
          - name: location
            description: Where the backup was written.
          - name: verify_status
            description: VERIFIED, FAILED or UNSUPPORTED. NULL if it was not checked.
          - name: verified_at
            description: When it was last checked.
          - name: remote_location
            description: Where its off-site copy is. NULL if it has none.
          - name: backup_type
            description: FULL, LOG or PHYSICAL. NULL from an older DBTower.
          - *revision
          - *dt
      - name: build_days
        description: The days whose rows this build replaces. A withdrawn day is listed and has no rows.
        columns:
          - name: dt
            description: The UTC day.
      - name: published_days
        description: Every day that the warehouse holds once this build is done.
        columns:
          - name: dt
            description: The UTC day.
      - name: finding_episodes
        description: The episodes of findings as last published, each with its latest acknowledgement.
        columns:
          - {name: finding_id, description: &as_published As in mart_finding_history.}
          - {name: first_seen_dt, description: *as_published}
          - {name: last_seen_dt, description: *as_published}
          - {name: resolved_dt, description: *as_published}
          - {name: end_reason, description: *as_published}
          - {name: end_detail, description: *as_published}
          - {name: worsened_dt, description: *as_published}
          - {name: returned_dt, description: *as_published}
          - {name: severity, description: *as_published}
          - {name: kind, description: *as_published}
          - {name: instance_id, description: *as_published}
          - {name: subject, description: *as_published}
          - {name: status, description: *as_published}
          - {name: reason, description: *as_published}
          - {name: evidence, description: *as_published}
          - {name: action, description: *as_published}
          - {name: query_id, description: *as_published}
          - {name: source_table, description: *as_published}
          - {name: since_dt, description: *as_published}
          - {name: lapsed_ack_at, description: *as_published}
          - {name: topic, description: *as_published}
          - {name: cause, description: *as_published}
          - {name: measure, description: *as_published}
          - {name: score, description: *as_published}
          - {name: peak_score, description: *as_published}
          - {name: peak_dt, description: *as_published}
          - {name: targets_hash, description: *as_published}
          - {name: evidence_days, description: *as_published}
          - {name: ack_reason, description: *as_published}
          - {name: acked_by, description: *as_published}
          - {name: acked_at, description: *as_published}
          - {name: ack_until_dt, description: *as_published}
          - {name: ack_score, description: *as_published}
      - name: coverage
        description: The gate's measure of each instance, sampled table and day.
        columns:
          - name: dt
            description: The UTC day.
          - name: table_name
            description: The source table.
          - *instance_id
          - name: engine
            description: The instance's engine on that day.
          - name: archived_rows
            description: Rows in the archive.
          - name: samples
            description: Batches in the archive.
          - name: expected_seconds
            description: How much of the day the instance was expected to be sampled.
          - name: observed_seconds
            description: How much of the day its samples cover.
          - name: status
            description: complete, partial, silent or not_expected.
          - name: reason
            description: Why not more was observed, if known.
      - name: marks
        description: The deploys and other events that were recorded with `lakehouse mark`, less the removed ones.
        columns:
          - name: mark_id
            description: The mark's id.
          - name: marked_at
            description: When the event happened (UTC).
          - name: mark_text
            description: What happened.
          - name: applies_to
            description: The filters that choose its instances, in words.
          - name: filters
            description: The same as JSON, a name and a value for each. Empty for the whole fleet.
          - name: recorded_at
            description: When it was recorded (UTC).
          - name: recorded_by
            description: The operating system's user who recorded it.
      - name: targets
        description: The user's limits and objectives. A row with no name and no label is a default.
        columns:
          - name: instance_name
            description: The name of the instances that it applies to, in which `*` and `?` are wildcards.
          - name: key
            description: The setting.
          - name: value
            description: Its number. A switch is 1 or 0, and a list has its length here.
          - name: team
            description: The team that it applies to.
          - name: environment
            description: The environment that it applies to.
          - name: cluster
            description: The cluster that it applies to.
          - name: items
            description: The entries of a list, as JSON.
          - name: position
            description: The order in the targets file.
