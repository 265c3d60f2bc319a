models:
  - name: mart_capacity_forecast
    description: >-
      One row per current instance: when it reaches its size limit at its present trend.
    config:
      meta:
        grain: [instance_id]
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
      - name: as_of_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The newest published day. Its end is "now".
      - name: risk_flag
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          The first that applies of exceeded, learning, stable_or_shrinking, growth_only (no limit is known),
          d30 (30 days or fewer left), d90 and ok.
      - name: limit_source
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          Where the limit comes from, and so what is measured. target is the user's limit on table sizes, volume
          is SQL Server's disk, autoextend is Oracle's data files, and none is table sizes with no limit.
      - name: measured_dt
        data_type: date
        description: The last day with a measurement. NULL if the window has none.
      - name: days_observed
        data_type: bigint
        constraints: [{type: not_null}]
        description: Days with a measurement in the window, which is 90 days unless a target shortens it.
      - name: learning
        data_type: boolean
        constraints: [{type: not_null}]
        description: Too few days were observed to forecast from.
      - name: current_bytes
        data_type: bigint
        description: Bytes in use on measured_dt, by the measure that limit_source names.
      - name: limit_bytes
        data_type: bigint
        description: The limit. NULL if none is known.
      - name: headroom_bytes
        data_type: bigint
        description: limit_bytes less current_bytes. Negative past the limit.
      - name: used_pct
        data_type: double
        description: current_bytes as a percentage of limit_bytes.
      - name: table_bytes
        data_type: bigint
        description: The listed tables and their indexes on measured_dt, whatever the limit. Not disk usage.
      - name: slope_bytes_per_day
        data_type: double
        description: The Theil-Sen trend, which is the median slope between any two days. NULL with one day.
      - name: slope_low_bytes_per_day
        data_type: double
        description: The lower quartile of those slopes.
      - name: slope_high_bytes_per_day
        data_type: double
        description: The upper quartile of those slopes.
      - name: recent_slope_bytes_per_day
        data_type: double
        description: The pace kept up over the last 14 days alone, which is the lower quartile of their slopes.
      - name: days_to_threshold
        data_type: double
        description: >-
          Days from now to the limit at the trend, and 0 once it is reached. NULL while learning, with no limit
          or with no growth.
      - name: days_to_threshold_earliest
        data_type: double
        description: The same at the faster of the upper quartile and the recent trend.
      - name: days_to_threshold_latest
        data_type: double
        description: The same at the lower quartile. NULL if that never reaches the limit.
      - name: threshold_dt
        data_type: date
        description: The day on which days_to_threshold ends. NULL if that is over ten years away.
      - name: is_accelerating
        data_type: boolean
        constraints: [{type: not_null}]
        description: >-
          The recent trend reaches the limit within 30 days, and in under half the time of the long one.
      - name: growth_drivers
        data_type: varchar
        description: Up to three tables that grew most over the window, each with its growth. NULL if none grew.
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The verdict and its evidence in one sentence.
