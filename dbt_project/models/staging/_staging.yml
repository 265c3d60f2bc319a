models:
  - name: stg_build_days
    description: One row per day that this build replaces.
    columns:
      - name: dt
        description: The UTC day.
  - name: stg_published_days
    description: One row per day that the warehouse holds. Incremental models must not read it.
    columns:
      - name: dt
        description: The UTC day.
  - name: stg_targets
    description: >-
      One row per key and section of the targets file. Incremental models must not read it.
    columns:
      - name: instance_name
        description: The name of the instances that it applies to, in which `*` and `?` are wildcards.
      - name: team
        description: The team that it applies to.
      - name: environment
        description: The environment that it applies to.
      - name: cluster
        description: The cluster that it applies to.
      - name: key
        description: The setting.
      - name: value
        description: Its number. A switch is 1 or 0, and a list has its length here.
      - name: items
        description: The entries of a list, as JSON.
      - name: position
        description: The order in the targets file.
  - name: stg_marks
    description: One row per mark that has not been removed.
    columns:
      - name: mark_id
        description: The mark's id.
      - name: marked_at
        description: When the event happened.
      - name: mark_text
        description: What happened.
      - name: applies_to
        description: The filters that choose its instances, in words.
      - name: filters
        description: The same as a list of names and values. Empty for the whole fleet.
      - name: recorded_at
        description: When it was recorded.
      - name: recorded_by
        description: The operating system's user who recorded it.
  - name: stg_coverage
    description: One row per instance, sampled table and day, for the build days and the days before them.
    columns:
      - name: dt
        description: The UTC day.
      - name: table_name
        description: The source table.
      - &instance_id
        name: instance_id
        description: The instance. Its id in DBTower, unless DBTower has given that id to more than one instance.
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
  - name: stg_database_instance
    description: One row per version of an instance.
    columns:
      - *instance_id
      - name: instance_name
        description: Its name in DBTower.
      - name: engine
        description: MYSQL, POSTGRESQL, MSSQL, MONGODB or ORACLE.
      - name: team_label
        description: The owning team, if set.
      - name: environment
        description: The environment label, if set.
      - name: region
        description: The region label, if set.
      - name: cluster_label
        description: The cluster label, if set. It does not say which node is the primary.
      - name: registered_at
        description: When it was registered, or first archived if that time is impossible.
      - name: seen_at
        description: When the offload first read this version.
      - &is_deleted
        name: is_deleted
        description: This version records that DBTower no longer has the row.
      - &revision
        name: revision
        description: 0, and counts up for each different row that was archived under the same id.
      - name: collection_enabled
        description: Whether DBTower collects from it.
      - name: is_current
        description: This is the instance's newest version.
  - name: stg_registrations
    description: >-
      One row per instance id, with the first and the latest id of the instance, if it was deleted and registered
      again under its name and engine. Incremental models may read first_instance_id: a change builds its days again.
    columns:
      - *instance_id
      - name: registered_at
        description: When this id was registered.
      - name: first_instance_id
        description: The id of the instance's first registration.
      - name: latest_instance_id
        description: The id of its newest registration.
  - name: stg_backup_policy_entity
    description: One row per version of a backup policy.
    columns:
      - name: policy_id
        description: The policy's id in DBTower.
      - *instance_id
      - name: backup_type
        description: FULL, LOG or PHYSICAL.
      - name: interval_minutes
        description: The time between two backups.
      - name: is_enabled
        description: Whether DBTower runs it.
      - name: last_run_at
        description: When it last ran.
      - &seen_at
        name: seen_at
        description: When the offload first saw this version.
      - name: is_current
        description: This is the policy's newest version, and it still exists.
  - name: stg_query_snapshot
    description: One row per archived query_snapshot row, marked used, duplicate or rejected in row_status.
    columns:
      - &dt
        name: dt
        description: The UTC day that the row is archived under.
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
      - name: rows_examined
        description: >-
          Rows examined (MySQL), rows returned (PostgreSQL), logical reads (SQL Server), buffer gets (Oracle) or
          documents examined (MongoDB).
      - name: is_duplicate
        description: Another row with this id is used.
      - name: time_us
        description: The time that those calls took, in whole microseconds. NULL if impossible.
      - &row_status
        name: row_status
        description: used, duplicate (another row with its id is used) or rejected (it holds an impossible value).
  - name: stg_wait_event_snapshot
    description: >-
      One row per archived wait_event_snapshot row, marked used, duplicate or rejected in row_status.
    columns:
      - *dt
      - *instance_id
      - *captured_at
      - name: event_name
        description: The engine's name for the wait.
      - name: wait_count
        description: Waits since the counters were last reset. On PostgreSQL and MongoDB, the sessions waiting now.
      - name: is_duplicate
        description: Another row with this id is used.
      - name: category
        description: The wait's class, or `unknown`.
      - name: time_us
        description: The time that those waits took, in whole microseconds. NULL if impossible.
      - name: is_wait
        description: False for MySQL's notice about its instruments and for MongoDB's free tickets.
      - *row_status
  - name: stg_size_snapshot
    description: One row per archived size_snapshot row, marked used, duplicate or rejected in row_status.
    columns:
      - *dt
      - *instance_id
      - *captured_at
      - name: object_name
        description: The table or collection, without its schema.
      - name: data_bytes
        description: The size of its data. Uncompressed on MongoDB.
      - name: index_bytes
        description: The size of its indexes.
      - name: row_estimate
        description: The engine's estimate of its rows. NULL if it has none.
      - name: volume_total_bytes
        description: >-
          The volumes' size (SQL Server) or the allocated data files (Oracle), repeated on each row of a sample.
      - name: volume_available_bytes
        description: The volumes' free space, on SQL Server only, repeated on each row of a sample.
      - name: max_bytes
        description: The size that the data files may extend to, on Oracle only, repeated on each row of a sample.
      - *row_status
  - name: stg_index_usage_snapshot
    description: >-
      One row per archived index_usage_snapshot row, marked used, duplicate or rejected in row_status.
    columns:
      - *dt
      - *instance_id
      - *captured_at
      - name: table_name
        description: The index's table, without its schema.
      - name: index_name
        description: The index.
      - name: scan_count
        description: Scans since the last restart or reset. NULL is unknown, not zero.
      - name: is_unique
        description: Whether it is unique. On MongoDB, true only for `_id_`.
      - name: size_bytes
        description: The index's size. NULL on MySQL and SQL Server.
      - *row_status
  - name: stg_health_sample
    description: One row per archived health_sample row, marked used, duplicate or rejected in row_status.
    columns:
      - *dt
      - *instance_id
      - name: sampled_at
        description: When DBTower probed the instance.
      - name: is_up
        description: Whether it answered.
      - name: ping_ms
        description: How long it took to answer. NULL if it did not.
      - *row_status
  - name: stg_plan_snapshot
    description: One row per archived plan_snapshot row, marked used, duplicate or rejected in row_status.
    columns:
      - *dt
      - name: sighting_id
        description: The row's id in DBTower.
      - *instance_id
      - *captured_at
      - *query_id
      - name: plan_hash
        description: The SHA-256 of plan_shape.
      - name: plan_shape
        description: The plan's operators in brief. On Oracle, only the plan hash value.
      - *row_status
  - name: stg_config_snapshot
    description: One row per archived config_snapshot row, marked used, duplicate or rejected in row_status.
    columns:
      - *dt
      - *instance_id
      - *captured_at
      - name: change_count
        description: How many parameters differed from the reading before.
      - name: is_baseline
        description: This was the first reading, so there was nothing to compare.
      - *row_status
  - name: stg_config_param_change
    description: >-
      One row per archived config_param_change row, marked used, duplicate or rejected in row_status.
    columns:
      - *dt
      - name: change_id
        description: The row's id in DBTower.
      - name: snapshot_id
        description: The id of the config_snapshot row that found the change.
      - *instance_id
      - name: changed_at
        description: When DBTower noticed the change, which is at its next hourly reading.
      - name: param_name
        description: The parameter.
      - name: old_value
        description: Its value before. NULL if it was added.
      - name: new_value
        description: Its value after. NULL if it was removed.
      - name: change_kind
        description: CHANGED, ADDED or REMOVED.
      - *row_status
  - name: stg_backup_run
    description: One row per archived backup_run row, marked used, duplicate or rejected in row_status.
    columns:
      - *dt
      - name: run_id
        description: The run's id in DBTower.
      - *instance_id
      - name: started_at
        description: When the backup began. DBTower writes the row when it ends.
      - name: status
        description: SUCCESS, FAILED or UNSUPPORTED.
      - name: backup_type
        description: FULL, LOG or PHYSICAL. NULL from an older DBTower.
      - name: verify_status
        description: VERIFIED, FAILED or UNSUPPORTED. NULL if it was not checked.
      - name: verified_at
        description: When it was last checked.
      - name: duration_ms
        description: How long it took. NULL if the clock stepped back.
      - name: size_bytes
        description: The backup's size, read from its detail.
      - name: is_offsite
        description: It has an off-site copy.
      - name: row_status
        description: used (the run's newest version), duplicate (an earlier one) or rejected (it has no status).
