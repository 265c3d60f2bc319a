unit_tests:
  - name: findings_list_each_open_matter_once_and_the_most_urgent_first
    description: Instance 3 is switched off, but its backups still run. Instance 4 is too new to be behind.
    model: mart_finding_history
    given:
      - input: ref('stg_published_days')
        format: sql
        rows: select date '2026-03-31' as dt
      - input: ref('int_instance_targets')
        format: sql
        rows: |
          select range as instance_id, 'db' as instance_name, 'MYSQL' as engine, range != 3 as is_current,
            date '2026-03-31' as as_of_dt, 10 as query_min_extra_seconds, []::varchar[] as ignored_kinds,
            range as latest_instance_id, timestamp '2026-01-01' as registered_at,
            range::varchar as cluster_key, registered_at as first_registered_at, 1.3 as config_latency_ratio
          from range(1, 5)
          union all by name
          from main.int_instance_targets where false
      - {input: ref('stg_finding_episodes'), rows: []}
      - {input: ref('dim_instance'), rows: []}
      - {input: ref('fct_coverage_daily'), rows: []}
      - {input: ref('int_query_days'), rows: []}
      - {input: ref('int_query_lines'), rows: []}
      - {input: ref('int_query_shifts'), rows: []}
      - input: ref('dim_query')
        rows:
          - {instance_id: 1, query_id: flipped, title: select 1}
      - input: ref('mart_backup_rpo')
        format: csv
        rows: |
          instance_id,rpo_status,full_status,log_status,gap_hours,allowed_gap_hours,log_gap_hours,log_allowed_gap_hours,is_run_by_dbtower,overdue_since_at
          1,breach,breach,ok,50,36,1,2,true,2026-03-31
          2,breach,ok,breach,5,36,9,2,true,2026-03-31
          3,no_backup_observed,no_backup_observed,,,36,,,true,2026-03-31
          4,no_backup_observed,no_backup_observed,,,36,,,true,
      - input: ref('mart_collection')
        format: csv
        rows: |
          instance_id,table_name,data_label,status,last_sent_dt,silent_hours,as_of_dt
          1,size_snapshot,sizes,stopped,2026-03-30,24,2026-03-31
          2,size_snapshot,sizes,stopped,2026-03-30,24,2026-03-31
          4,size_snapshot,sizes,stopped,2026-03-30,24,2026-03-31
          2,query_snapshot,queries,stopped,2026-03-30,22,2026-03-31
      - input: ref('mart_capacity_forecast')
        format: csv
        rows: |
          instance_id,risk_flag,limit_source,days_to_threshold,is_accelerating
          1,d90,autoextend,60,false
          1,d30,volume,2,false
          2,exceeded,target,0,false
          2,ok,target,400,true
          4,growth_only,none,,false
      - input: ref('mart_uptime_slo')
        format: csv
        rows: |
          instance_id,slo_status,expected_hours
          1,breach,720
          1,meets,720
          2,at_risk,720
          2,insufficient_coverage,720
          4,insufficient_coverage,0
      - input: ref('mart_plan_regression')
        format: csv
        rows: |
          instance_id,query_id,flip_dt,verdict,is_in_force,before_avg_ms,after_avg_ms,after_calls
          1,flipped,2026-03-02,REGRESSED,true,1,2,30000
          1,few calls,2026-03-02,REGRESSED,true,1,2,29999
          1,small flip,2026-03-02,REGRESSED,true,1,1.4,90000
          1,small flip then far slower,2026-03-02,REGRESSED,true,1,1.4,80000
          1,long ago,2026-03-01,REGRESSED,true,1,2,30000
          1,flipped back,2026-03-20,REGRESSED,false,1,2,30000
          1,better,2026-03-20,IMPROVED,false,2,1,30000
          3,switched off,2026-03-20,REGRESSED,true,1,2,30000
      - input: ref('mart_query_shift')
        format: csv
        rows: |
          instance_id,query_id,is_slower,is_in_force,extra_ms_per_day,before_avg_ms,current_avg_ms,onset_at
          1,flipped,true,true,900000,1,2,2026-03-01
          1,small flip then far slower,true,true,900000,1.4,14,2026-03-20
          1,cheap,true,true,10000,1,1.8,2026-03-29
          1,too cheap,true,true,9999,1,2,2026-03-01
          2,costly,true,true,400000,1,1.5,2026-03-29
          1,small for a week,true,true,300000,1,1.49,2026-03-24 23:00:00
          2,small and young,true,true,600000,1,1.49,2026-03-25
          2,small and cheap,true,true,299999,1,1.79,2026-03-01
          2,over,true,false,99000,1,2,2026-03-01
      - input: ref('mart_query_traffic')
        format: csv
        rows: |
          instance_id,query_id,kind,extra_ms_per_day
          1,busy,call_surge,10000
          1,light,new_query,9999
      - input: ref('mart_config_impact')
        format: csv
        rows: |
          instance_id,change_key,change_dt,changed_at,correlation,is_latest_change,has_recovered,latency_ratio,change_source
          1,a,2026-03-20,2026-03-20 10:00:00,followed_by_latency_rise,true,false,1.3,config
          1,b,2026-03-20,2026-03-20 10:00:00,followed_by_latency_rise,true,false,1.3,config
          1,one query,2026-03-02,2026-03-02 10:00:00,followed_by_regression,true,false,1.29,config
          1,undone,2026-03-10,2026-03-10 10:00:00,followed_by_regression,false,false,2,config
          1,recovered,2026-03-09,2026-03-09 10:00:00,followed_by_latency_rise,true,true,2,config
          1,harmless,2026-03-11,2026-03-11 10:00:00,followed_by_plan_flip,true,false,1,config
          1,long ago,2026-03-01,2026-03-01 10:00:00,followed_by_size_growth,true,false,1,config
          1,a mark,2026-03-12,2026-03-12 10:00:00,followed_by_latency_rise,true,false,2,mark
      - input: ref('mart_index_verdict')
        format: csv
        rows: |
          instance_id,table_name,index_name,verdict,family_bytes,is_first_of_family,is_too_small
          1,t,unsized,candidate_unused,,true,false
          2,t,large,candidate_unused,900,true,false
          2,t,key,constraint_backed,,true,false
    expect:
      format: csv
      rows: |
        priority,severity,instance_id,subject,status
        1,critical,3,Full backup,no_backup_observed
        2,critical,1,Full backup,breach
        3,critical,2,Table size,exceeded
        4,critical,1,Volume,d30
        5,critical,1,Uptime,breach
        6,warning,2,Log backup,breach
        7,warning,2,Table size,accelerating
        8,warning,1,small flip then far slower,REGRESSED
        9,warning,1,select 1,REGRESSED
        10,warning,2,costly,slower
        11,warning,1,small for a week,slower
        12,warning,1,cheap,slower
        13,warning,1,busy,surge
        14,warning,1,a and 1 more,followed_by_latency_rise
        15,warning,2,Uptime,at_risk
        16,warning,1,Data files,d90
        17,notice,1,No sizes from any instance,stopped
        18,notice,2,No queries,stopped
        19,notice,2,Uptime,insufficient_coverage
        20,notice,2,small and young,slower
        21,notice,2,small and cheap,slower
        22,notice,1,small flip,REGRESSED
        23,notice,1,one query,followed_by_regression
        24,notice,2,t.large,candidate_unused
        25,notice,1,t.unsized,candidate_unused

  - name: the_weekly_report_counts_from_monday_and_weights_uptime_by_time
    model: mart_weekly_ops_report
    given:
      - input: ref('stg_published_days')
        format: sql
        rows: select date '2026-03-29' as dt
      - {input: ref('mart_collection'), rows: []}
      - {input: ref('fct_coverage_daily'), rows: []}
      - input: ref('fct_outage')
        format: csv
        rows: |
          instance_id,started_at,ended_at,is_planned
          1,2026-03-22 00:00:00,2026-03-22 00:01:40,false
          1,2026-03-24 00:00:00,2026-03-24 00:00:10,false
      - input: ref('int_instance_targets')
        format: csv
        rows: |
          instance_id,is_current,as_of_dt
          1,true,2026-03-29
          2,true,2026-03-29
          3,false,2026-03-29
      - input: ref('mart_capacity_forecast')
        rows:
          - {instance_id: 1, risk_flag: d30}
      - input: ref('mart_backup_rpo')
        rows:
          - {instance_id: 1, rpo_status: ok}
      - input: ref('mart_uptime_slo')
        rows: []
      - input: ref('fct_wait_event_daily')
        format: csv
        rows: |
          instance_id,event_name,dt,delta_ms,sessions_seen
          1,last week's,2026-03-22,999,
          1,steady,2026-03-23,6,
          1,steady,2026-03-29,6,
          1,once,2026-03-29,10,
          2,gauge,2026-03-29,,3
      - input: ref('mart_plan_regression')
        format: csv
        rows: |
          instance_id,flip_dt,verdict
          1,2026-03-22,REGRESSED
          1,2026-03-23,REGRESSED
          1,2026-03-29,PENDING
      - input: ref('fct_uptime_daily')
        format: csv
        rows: |
          instance_id,dt,observed_seconds
          1,2026-03-22,100
          1,2026-03-23,990
          1,2026-03-24,10
      - input: ref('mart_findings')
        format: csv
        rows: |
          instance_id,priority,severity,kind,evidence
          1,2,notice,unused_index,size unknown
          1,1,critical,capacity,98% used
    expect:
      format: csv
      rows: |
        week_start,is_partial_week,capacity_worst_risk,backup_status,top_wait_event,plan_flips_this_week,plan_regressed_this_week,this_week_uptime_pct,critical_findings,reason
        2026-03-23,false,d30,ok,steady,2,1,99,1,"2 findings, the most urgent being capacity (98% used)."
        2026-03-23,false,,,gauge,0,0,,0,No verdict calls for attention.
