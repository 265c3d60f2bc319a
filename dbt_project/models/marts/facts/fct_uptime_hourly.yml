models:
  - name: fct_uptime_hourly
    description: >-
      One row per instance and UTC hour that a health sample stands for. Time without samples is unknown, not
      up. The samples and the seconds add up to fct_uptime_daily.
    config:
      meta:
        grain: [instance_id, dt, hour]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day.
      - name: hour
        data_type: integer
        constraints: [{type: not_null}]
        description: The UTC hour, 0 to 23.
      - name: samples
        data_type: bigint
        constraints: [{type: not_null}]
        description: Health probes made. 0 if only a probe of another hour stands for this one.
      - name: up_samples
        data_type: bigint
        constraints: [{type: not_null}]
        description: Probes that succeeded.
      - name: down_samples
        data_type: bigint
        constraints: [{type: not_null}]
        description: Probes that failed.
      - name: uptime_pct
        data_type: double
        constraints: [{type: not_null}]
        description: The share of the observed time that it was up, 0 to 100. Planned downtime counts as down here.
      - name: avg_ping_ms
        data_type: double
        description: Mean ping of the successful probes, in ms. NULL if there was none.
      - name: p95_ping_ms
        data_type: double
        description: 95th percentile ping of the successful probes, in ms, interpolated.
      - name: observed_seconds
        data_type: double
        constraints: [{type: not_null}]
        description: The time that the probes stand for. The rest of the hour is unknown.
      - name: down_seconds
        data_type: double
        constraints: [{type: not_null}]
        description: How much of it the instance was down, planned or not.
