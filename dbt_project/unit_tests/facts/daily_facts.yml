unit_tests:
  - name: index_scans_at_midnight_count_and_a_flat_counter_does_not
    model: fct_index_daily
    given:
      - &build_days
        input: ref('stg_build_days')
        format: sql
        rows: |
          select date '2026-01-01' + cast(range as integer) as dt from range(4)
      - input: ref('stg_index_usage_snapshot')
        format: sql
        rows: |
          select *, cast(captured_at as date) as dt, 1 as instance_id, 't' as table_name, 8192 as size_bytes,
            false as is_unique, 'used' as row_status
          from (values
            ('nightly', timestamp '2026-01-01 18:00', 5),
            ('nightly', timestamp '2026-01-02 00:00', 8),
            ('flat', timestamp '2026-01-01 18:00', 9000000),
            ('flat', timestamp '2026-01-02 00:00', 9000000),
            ('unknown', timestamp '2026-01-01 18:00', null),
            ('unknown', timestamp '2026-01-02 00:00', null)
          ) as t (index_name, captured_at, scan_count)
    expect:
      format: csv
      rows: |
        index_name,dt,delta_scans,has_moved,last_scan_count,counted_samples,is_lower_bound
        nightly,2026-01-01,,false,5,1,true
        nightly,2026-01-02,3,true,8,1,false
        flat,2026-01-01,,false,9000000,1,true
        flat,2026-01-02,0,false,9000000,1,false
        unknown,2026-01-01,,false,,0,true
        unknown,2026-01-02,,false,,0,true

  - name: indexes_never_used_do_not_hide_a_restart
    model: fct_index_daily
    given:
      - *build_days
      - input: ref('stg_index_usage_snapshot')
        format: sql
        rows: |
          select *, cast(captured_at as date) as dt, 1 as instance_id, 't' as table_name, 8192 as size_bytes,
            false as is_unique, 'used' as row_status
          from (values
            ('used', timestamp '2026-01-01 06:00', 500),
            ('used', timestamp '2026-01-01 12:00', 3),
            ('idle', timestamp '2026-01-01 06:00', 0),
            ('idle', timestamp '2026-01-01 12:00', 0),
            ('dropped', timestamp '2026-01-01 06:00', 0)
          ) as t (index_name, captured_at, scan_count)
    expect:
      format: csv
      rows: |
        index_name,delta_scans,first_scan_count,last_scan_count,has_moved,is_in_last_batch
        used,3,500,3,true,true
        idle,0,0,0,false,true
        dropped,,0,0,false,false

  - name: index_used_since_its_own_reset_has_moved
    description: Of two indexes with one name, the list keeps the less used. Either may have been scanned.
    model: fct_index_daily
    given:
      - *build_days
      - input: ref('stg_index_usage_snapshot')
        format: sql
        rows: |
          select *, cast(captured_at as date) as dt, 1 as instance_id, 't' as table_name, 8192 as size_bytes,
            false as is_unique, 'used' as row_status
          from (values
            ('reset', timestamp '2026-01-01 06:00', 500),
            ('reset', timestamp '2026-01-01 12:00', 3),
            ('namesake', timestamp '2026-01-01 06:00', 7),
            ('namesake', timestamp '2026-01-01 06:00', 90),
            ('namesake', timestamp '2026-01-01 12:00', 7)
          ) as t (index_name, captured_at, scan_count)
    expect:
      format: csv
      rows: |
        index_name,delta_scans,has_moved,is_lower_bound
        reset,0,true,true
        namesake,0,true,true

  - name: table_size_is_the_last_batch_with_namesakes_summed
    model: fct_size_daily
    given:
      - *build_days
      - &sizes
        input: ref('stg_size_snapshot')
        format: sql
        rows: |
          select *, cast(captured_at as date) as dt, 1 as instance_id, 1 as index_bytes, 5 as row_estimate,
            1000 as volume_total_bytes, cast(null as bigint) as max_bytes
          from (values
            ('dropped', timestamp '2026-01-01 06:00', 99, 700, 'used'),
            ('orders', timestamp '2026-01-01 06:00', 10, 700, 'used'),
            ('orders', timestamp '2026-01-01 18:00', 20, 600, 'used'),
            ('orders', timestamp '2026-01-01 18:00', 30, 600, 'used'),
            ('orders', timestamp '2026-01-01 18:00', 40, 600, 'duplicate'),
            ('broken', timestamp '2026-01-01 18:00', -9, 600, 'rejected')
          ) as t (object_name, captured_at, data_bytes, volume_available_bytes, row_status)
    expect:
      format: csv
      rows: |
        object_name,total_bytes,row_estimate
        orders,52,10

  - name: volume_figures_are_never_summed
    model: fct_instance_size_daily
    given:
      - *build_days
      - *sizes
    expect:
      format: csv
      rows: |
        total_bytes,objects,volume_total_bytes,volume_available_bytes,max_bytes,is_lower_bound
        52,2,1000,600,,true

  - name: uptime_is_by_the_clock_and_ping_by_up_samples
    model: fct_uptime_daily
    given:
      - *build_days
      - input: ref('stg_health_sample')
        format: sql
        rows: |
          select *, cast(sampled_at as date) as dt, 1 as instance_id
          from (values
            (timestamp '2026-01-01 10:00', true, 10, 'used'),
            (timestamp '2026-01-01 10:01', true, 10, 'used'),
            (timestamp '2026-01-01 10:02', false, null, 'used'),
            (timestamp '2026-01-01 10:02', false, null, 'duplicate'),
            (timestamp '2026-01-01 12:00', true, 40, 'used')
          ) as t (sampled_at, is_up, ping_ms, row_status)
      - input: ref('int_health_spans')
        format: csv
        rows: |
          instance_id,dt,is_up,started_at,ended_at
          1,2026-01-01,true,2026-01-01 10:00:00,2026-01-01 10:02:00
          1,2026-01-01,false,2026-01-01 10:02:00,2026-01-01 10:04:00
          1,2026-01-01,true,2026-01-01 12:00:00,2026-01-01 12:01:00
    expect:
      format: csv
      rows: |
        samples,up_samples,uptime_pct,avg_ping_ms,p95_ping_ms,hours_with_samples
        4,3,60.0,20.0,37.0,2

  - name: day_latency_is_weighted_by_calls
    model: fct_query_daily
    given:
      - *build_days
      - input: ref('fct_query_hourly')
        format: csv
        rows: |
          instance_id,query_id,dt,delta_calls,latency_calls,latency_time_ms,observed_seconds,is_lower_bound
          1,a,2026-01-01,99,99,99,3600,false
          1,a,2026-01-01,1,1,101,60,true
    expect:
      format: csv
      rows: |
        delta_calls,avg_latency_ms,observed_seconds,is_lower_bound
        100,2.0,3660,true

  - name: unsupported_backup_is_neither_success_nor_failure
    model: fct_backup_daily
    given:
      - *build_days
      - input: ref('int_backup_runs')
        format: csv
        rows: |
          instance_id,dt,status,backup_type,verify_status
          1,2026-01-01,SUCCESS,,VERIFIED
          1,2026-01-01,SUCCESS,LOG,
          1,2026-01-01,FAILED,FULL,
          1,2026-01-01,UNSUPPORTED,LOG,
    expect:
      format: csv
      rows: |
        total_runs,success_runs,full_success_runs,failed_runs,unsupported_runs,verified_runs
        4,2,1,1,1,1

  - name: first_plan_is_no_flip_and_there_and_back_is_two
    model: int_plan_flips
    given:
      - input: ref('stg_registrations')
        format: sql
        rows: select 1 as instance_id, 1 as first_instance_id, null as registered_at
      - input: ref('int_plan_sightings')
        format: csv
        rows: |
          instance_id,query_id,sighting_id,captured_at,plan_hash
          1,a,1,2025-06-01 10:00:00,A
          1,a,2,2026-01-01 10:00:00,B
          1,a,3,2026-01-01 11:00:00,A
          1,a,4,2026-01-01 12:00:00,A
          2,a,5,2026-01-01 13:00:00,C
    expect:
      format: csv
      rows: |
        flip_id,prev_plan_hash,new_plan_hash
        2,A,B
        3,B,A

  - name: unchanged_config_differs_from_not_collected
    model: fct_config_change_daily
    given:
      - *build_days
      - input: ref('stg_coverage')
        format: sql
        rows: |
          select *, date '2026-01-01' as dt, 'config_snapshot' as table_name
          from (values
            (1, null),
            (2, null),
            (3, 'down')
          ) as t (instance_id, reason)
      - input: ref('stg_config_snapshot')
        format: sql
        rows: |
          select *, date '2026-01-01' as dt, false as is_baseline, 'used' as row_status
          from (values
            (1, 1),
            (1, 1),
            (2, 0)
          ) as t (instance_id, change_count)
      - input: ref('int_config_changes')
        format: csv
        rows: |
          instance_id,dt,param_name
          1,2026-01-01,work_mem
          1,2026-01-01,work_mem
    expect:
      format: csv
      rows: |
        instance_id,config_status,collections,changes,params_changed,gap_reason
        1,changed,2,2,1,
        2,unchanged,1,0,0,
        3,not_collected,0,,,down
