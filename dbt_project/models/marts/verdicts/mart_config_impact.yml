models:
  - name: mart_config_impact
    description: >-
      One row per config change that is not noise, and per mark and instance, over all history: what followed in the
      7 days after it, against the 7 before. A correlation, not a cause.
    config:
      meta:
        grain: [instance_id, change_dt, change_id]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: instance_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The instance's name in DBTower.
      - name: engine
        data_type: varchar
        constraints: [{type: not_null}]
        description: MYSQL, POSTGRESQL, MSSQL, MONGODB or ORACLE.
      - name: change_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: The id of the config_param_change row. A mark has a negative number of its own.
      - name: change_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day of the change. It counts for neither side.
      - name: changed_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When DBTower noticed the change, or the mark's time (UTC).
      - name: change_source
        data_type: varchar
        constraints: [{type: not_null}]
        description: config, or mark. DBTower's change reviews are too sparse to judge.
      - name: change_key
        data_type: varchar
        constraints: [{type: not_null}]
        description: The parameter's name, or the mark's text.
      - name: old_value
        data_type: varchar
        description: The value before. NULL if the parameter was added, and for a mark.
      - name: new_value
        data_type: varchar
        description: The value after. NULL if the parameter was removed, and for a mark.
      - name: correlation
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          The first that applies of followed_by_regression, followed_by_plan_flip, followed_by_latency_rise,
          followed_by_size_growth, followed_by_latency_fall and no_signal. A query's slowdown is a latency rise, and
          goes before a mere flip. It is pending while the window is unfinished and neither was seen, or if nothing
          showed and the calls are too few. A mark is inconclusive if what followed began elsewhere (see
          other_onset_at), or shows only in a week's mean that many marks share.
      - name: plan_flips_after
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          Plan flips on the instance from an hour before changed_at to the end of the window, or for a mark to the next.
      - name: regressed_after
        data_type: bigint
        constraints: [{type: not_null}]
        description: How many of those flips are REGRESSED.
      - name: queries_compared
        data_type: bigint
        constraints: [{type: not_null}]
        description: Queries with 10 calls or more on each side. Only they enter the latency.
      - name: before_calls
        data_type: bigint
        constraints: [{type: not_null}]
        description: Calls of those queries in the 7 days before.
      - name: after_calls
        data_type: bigint
        constraints: [{type: not_null}]
        description: Calls of those queries in the 7 days after.
      - name: before_latency_ms
        data_type: double
        description: Their call-weighted mean latency before, in ms.
      - name: after_latency_ms
        data_type: double
        description: Their mean latency after, weighted by the calls before, in ms.
      - name: latency_ratio
        data_type: double
        description: after_latency_ms over before_latency_ms.
      - name: before_bytes
        data_type: bigint
        description: Table sizes at the last measurement of the 7 days before.
      - name: after_bytes
        data_type: bigint
        description: Table sizes at the last measurement of the 7 days after.
      - name: expected_bytes
        data_type: bigint
        description: >-
          What after_bytes would be at the trend of the days before. NULL with fewer than two of them.
      - name: size_ratio
        data_type: double
        description: after_bytes over before_bytes.
      - name: size_beyond_trend_pct
        data_type: double
        description: How far after_bytes is above expected_bytes, as a percentage of the latter.
      - name: other_changes_nearby
        data_type: bigint
        constraints: [{type: not_null}]
        description: Other changes and marks on the instance within 7 days either way, which could equally be the cause.
      - name: is_latest_change
        data_type: boolean
        constraints: [{type: not_null}]
        description: The parameter has not changed since, or the instance has no later mark.
      - name: slowdowns_after
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          Queries whose lasting slowdown began from two hours before changed_at to a day after, or for a mark to the next.
      - name: has_recovered
        data_type: boolean
        constraints: [{type: not_null}]
        description: There were such slowdowns, and all have ended.
      - name: is_brief
        data_type: boolean
        description: The mean latency rose because of a few days. On the median day it rose by less than the target ratio.
      - name: other_onset_at
        data_type: timestamp
        description: >-
          When the slowdown behind a regression or a latency rise began (UTC), if that was before this change or
          within a day of a later one. The change is then no finding.
      - name: hurt_queries
        data_type: varchar
        description: >-
          After a regression or a latency rise, up to three queries that got slower, with their ids and latencies.
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The verdict and its evidence in one sentence.
      - name: mark_id
        data_type: varchar
        description: The mark's id. With instance_id, joins to fct_mark. NULL for a config change.
