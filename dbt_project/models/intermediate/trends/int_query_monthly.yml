models:
  - name: int_query_monthly
    description: One row per month, instance and query, so that comparing quarters reads no days.
    config:
      meta:
        grain: [month, instance_id, query_id]
    columns:
      - name: month
        description: The first day of the UTC month.
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: query_id
        description: The engine's query id, as text. With instance_id, joins to dim_query.
      - name: calls
        description: Calls made.
      - name: weight
        description: The sum of latency_calls.
      - name: weighted_ms
        description: The sum of latency_time_ms.
      - name: weighted_squares
        description: The squares of the daily mean latencies, weighted alike and summed.
      - name: days
        description: Days with a latency.
