models:
  - name: mart_engine_latency
    description: >-
      One row per engine and calendar month. The percentiles are of hourly means, in which each query's hour
      counts once. They are not percentiles of single calls, which DBTower does not record.
    config:
      meta:
        grain: [engine, month]
    columns:
      - name: engine
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          The engine that the instances had on the day, or UNKNOWN if the registry did not list them.
      - name: month
        data_type: date
        constraints: [{type: not_null}]
        description: The first day of the UTC month.
      - name: p50_hourly_mean_ms
        data_type: double
        description: The 50th percentile of the queries' hourly mean latencies, in ms.
      - name: p95_hourly_mean_ms
        data_type: double
        description: The 95th percentile of the queries' hourly mean latencies, in ms.
      - name: p99_hourly_mean_ms
        data_type: double
        description: The 99th percentile of the queries' hourly mean latencies, in ms.
      - name: avg_latency_ms
        data_type: double
        constraints: [{type: not_null}]
        description: Mean time per call, in ms, weighted by calls.
      - name: calls
        data_type: bigint
        constraints: [{type: not_null}]
        description: Calls counted in the month. A lower bound on MongoDB.
      - name: query_hours
        data_type: bigint
        constraints: [{type: not_null}]
        description: The hourly means behind the percentiles, one for each query and hour with calls.
      - name: instances
        data_type: bigint
        constraints: [{type: not_null}]
        description: Instances with calls in the month.
      - name: days_observed
        data_type: bigint
        constraints: [{type: not_null}]
        description: Days of the month with calls.
