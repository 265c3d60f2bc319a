models:
  - name: mart_uptime_monthly
    description: >-
      One row per instance and UTC calendar month, over all history: its availability against its target. A deleted
      instance keeps its months. Labels, targets and planned windows are today's.
    config:
      meta:
        grain: [instance_id, month]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance, under its latest registration. Joins to dim_instance.
      - name: instance_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The instance's name in DBTower.
      - name: engine
        data_type: varchar
        constraints: [{type: not_null}]
        description: MYSQL, POSTGRESQL, MSSQL, MONGODB or ORACLE.
      - name: team_label
        data_type: varchar
        description: The owning team, if set.
      - name: environment
        data_type: varchar
        description: The environment label, if set.
      - name: region
        data_type: varchar
        description: The region label, if set.
      - name: cluster_label
        data_type: varchar
        description: The cluster label, if set.
      - name: month
        data_type: date
        constraints: [{type: not_null}]
        description: The month's first day.
      - name: last_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The month's last day, or the newest published day if the month is not over.
      - name: is_partial_month
        data_type: boolean
        constraints: [{type: not_null}]
        description: The month is not over, or the instance was registered or deleted in it.
      - name: slo_status
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          breach, insufficient_coverage, at_risk or meets. A month that is not over is a breach only once its whole
          budget is spent. Until then it is at_risk if it is below the target so far, or has little budget left.
      - name: target_pct
        data_type: double
        constraints: [{type: not_null}]
        description: The objective, as a percentage of the observed time.
      - name: uptime_pct
        data_type: double
        description: The share of the observed time that was no unplanned outage, 0 to 100. NULL with no probes.
      - name: downtime_minutes
        data_type: double
        description: Minutes of unplanned outage within the month, by the clock. NULL with no probes.
      - name: planned_downtime_minutes
        data_type: double
        description: Minutes of outage within maintenance windows. They spend no budget.
      - name: budget_minutes
        data_type: double
        constraints: [{type: not_null}]
        description: >-
          The downtime that the target allows in the observed time and the rest of the month. With too little
          coverage, the unobserved time counts too.
      - name: error_budget_remaining_pct
        data_type: double
        description: 100 with no downtime, 0 at the target, negative past it. NULL for insufficient_coverage.
      - name: outages
        data_type: bigint
        description: Outages with unplanned time in the month. One that crosses its end counts in both months.
      - name: longest_outage_minutes
        data_type: double
        description: The most unplanned minutes that one outage had within the month.
      - name: observed_hours
        data_type: double
        constraints: [{type: not_null}]
        description: Hours that the probes stand for.
      - name: expected_hours
        data_type: double
        constraints: [{type: not_null}]
        description: Hours of the month, through last_dt, in which the instance was registered.
      - name: coverage_pct
        data_type: double
        constraints: [{type: not_null}]
        description: The observed time as a percentage of the expected time.
      - name: since_dt
        data_type: date
        description: For a breach, the UTC day on which the budget ran out.
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The verdict and its evidence in one sentence.
