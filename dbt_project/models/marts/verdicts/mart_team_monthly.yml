models:
  - name: mart_team_monthly
    description: >-
      One row per team and UTC calendar month, over all history: its instances' uptime, outages, size, database time
      and findings, added up. An instance counts for the team that it has today.
    config:
      meta:
        grain: [team_label, month]
    columns:
      - name: team_label
        data_type: varchar
        description: The team. NULL for the instances that have none.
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
        description: The month is not over, or the archive starts in it.
      - name: instances
        data_type: bigint
        constraints: [{type: not_null}]
        description: The team's instances in the month. One that was registered again counts once.
      - name: uptime_pct
        data_type: double
        description: >-
          The share of all their observed time that was no unplanned outage, 0 to 100. NULL with no probes.
      - name: coverage_pct
        data_type: double
        description: Their observed time as a percentage of their expected time.
      - name: downtime_minutes
        data_type: double
        description: Minutes of unplanned outage, summed over the instances.
      - name: planned_downtime_minutes
        data_type: double
        description: Minutes of outage within maintenance windows, summed over the instances.
      - name: outages
        data_type: bigint
        description: Unplanned outages, summed over the instances.
      - name: incidents
        data_type: bigint
        description: The same, but outages that overlap in time count once, as when a shared host goes down.
      - name: instances_in_breach
        data_type: bigint
        constraints: [{type: not_null}]
        description: Instances whose month is a breach in mart_uptime_monthly.
      - name: instances_unobserved
        data_type: bigint
        constraints: [{type: not_null}]
        description: Instances that were probed too little for a verdict.
      - name: size_bytes
        data_type: bigint
        description: >-
          Table and index sizes at their last measurement of the month. A cluster counts once, by its largest node,
          and an instance that was deleted in the month not at all.
      - name: size_with_replicas_bytes
        data_type: bigint
        description: The same, with every node of a cluster.
      - name: growth_bytes
        data_type: bigint
        description: >-
          How much the instances grew since their last size of the month before, or else their first of this month. A
          cluster counts once. An instance that joins or leaves is no growth.
      - name: instances_sized
        data_type: bigint
        constraints: [{type: not_null}]
        description: Instances whose size is in size_with_replicas_bytes.
      - name: db_time_ms
        data_type: double
        description: >-
          Time spent in the queries of DBTower's top lists, in ms. Replicas do work of their own, so each counts.
      - name: repeated_db_time_ms
        data_type: double
        constraints: [{type: not_null}]
        description: >-
          Time left out of db_time_ms, in ms, since two of the team's MySQL, SQL Server or Oracle instances reported
          the same server's queries.
      - name: instances_timed
        data_type: bigint
        constraints: [{type: not_null}]
        description: Instances whose queries are in db_time_ms.
      - name: findings_opened
        data_type: bigint
        description: >-
          Episodes of mart_finding_history that were first seen in the month. NULL for the months before the fleet's
          first episode, such as those that the first run backfilled.
      - name: findings_fixed
        data_type: bigint
        description: Episodes that ended in the month because the problem recovered. NULL like findings_opened.
