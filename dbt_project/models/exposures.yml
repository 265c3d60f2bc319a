# The dashboards of publish/dashboards/. A test holds each list to the models that their SQL reads.
exposures:
  - name: findings
    label: Findings
    description: What needs attention?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('dim_query')
      - ref('fct_coverage_daily')
      - ref('fct_query_daily')
      - ref('mart_collection')
      - ref('mart_finding_history')
      - ref('mart_findings')
      - ref('mart_uptime_monthly')
      - ref('mart_weekly_ops_report')
  - name: queries
    label: Queries
    description: What got slower, and how do the engines compare?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('dim_query')
      - ref('fct_coverage_daily')
      - ref('fct_query_daily')
      - ref('mart_collection')
      - ref('mart_engine_latency')
      - ref('mart_query_quarterly')
      - ref('mart_query_regression')
      - ref('mart_query_shift')
      - ref('mart_wait_top')
  - name: capacity
    label: Capacity
    description: When must an instance grow, and what could go?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('fct_coverage_daily')
      - ref('fct_instance_size_daily')
      - ref('mart_capacity_forecast')
      - ref('mart_collection')
      - ref('mart_index_verdict')
  - name: reliability
    label: Reliability
    description: Was it up, and could it be restored?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('fct_backup_daily')
      - ref('fct_coverage_daily')
      - ref('fct_outage')
      - ref('mart_backup_rpo')
      - ref('mart_collection')
      - ref('mart_uptime_monthly')
      - ref('mart_uptime_slo')
  - name: changes
    label: Changes
    description: What changed, and what followed?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('dim_query')
      - ref('fct_coverage_daily')
      - ref('mart_collection')
      - ref('mart_config_change')
      - ref('mart_config_impact')
      - ref('mart_plan_regression')
  - name: teams
    label: Teams
    description: How did each team's month go?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('fct_coverage_daily')
      - ref('mart_team_monthly')
  - name: pipeline
    label: Pipeline
    description: Can these numbers be trusted?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('fct_coverage_daily')
  - name: instance
    label: Instance
    description: How is this instance doing, and what happened to it?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('dim_query')
      - ref('fct_backup_daily')
      - ref('fct_coverage_daily')
      - ref('fct_instance_size_daily')
      - ref('fct_mark')
      - ref('fct_outage')
      - ref('fct_query_daily')
      - ref('fct_uptime_daily')
      - ref('fct_wait_event_daily')
      - ref('mart_backup_rpo')
      - ref('mart_capacity_forecast')
      - ref('mart_capacity_timeline')
      - ref('mart_collection')
      - ref('mart_config_change')
      - ref('mart_config_impact')
      - ref('mart_finding_history')
      - ref('mart_findings')
      - ref('mart_index_verdict')
      - ref('mart_plan_regression')
      - ref('mart_query_shift')
      - ref('mart_uptime_monthly')
      - ref('mart_uptime_slo')
  - name: query
    label: Query
    description: How has this query performed, and what changed?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('dim_query')
      - ref('dim_query_plan')
      - ref('fct_coverage_daily')
      - ref('fct_mark')
      - ref('fct_outage')
      - ref('fct_query_daily')
      - ref('mart_config_change')
      - ref('mart_findings')
      - ref('mart_plan_regression')
      - ref('mart_query_shift')
  - name: compare
    label: Compare
    description: What differs between two periods?
    type: dashboard
    owner: {name: dbtower-lakehouse}
    depends_on:
      - ref('dim_instance')
      - ref('dim_query')
      - ref('fct_coverage_daily')
      - ref('fct_index_daily')
      - ref('fct_mark')
      - ref('fct_outage')
      - ref('fct_query_hourly')
      - ref('fct_restart')
      - ref('fct_size_daily')
      - ref('fct_uptime_hourly')
      - ref('fct_wait_event_hourly')
      - ref('mart_config_change')
      - ref('mart_plan_regression')
