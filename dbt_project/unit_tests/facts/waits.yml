unit_tests:
  - name: hourly_waits_follow_the_counter_rule_or_sum_the_gauge
    model: int_wait_hours
    given:
      - &build_days
        input: ref('stg_build_days')
        format: sql
        rows: |
          select date '2026-01-01' + cast(range as integer) as dt from range(4)
      - &coverage
        input: ref('stg_coverage')
        format: sql
        rows: &coverage_rows |
          select *, date '2026-01-01' as dt, 3000 as observed_seconds
          from (values
            (1, 'MYSQL', 'wait_event_snapshot'),
            (2, 'POSTGRESQL', 'wait_event_snapshot'),
            (2, 'POSTGRESQL', 'query_snapshot'),
            (3, 'MONGODB', 'wait_event_snapshot'),
            (3, 'MONGODB', 'query_snapshot')
          ) as t (instance_id, engine, table_name)
      - input: ref('stg_wait_event_snapshot')
        format: csv
        rows: |
          instance_id,event_name,category,dt,captured_at,wait_count,time_us,is_wait,is_duplicate,row_status
          1,io,c,2026-01-01,2026-01-01 10:00:00,1000,9000000,true,false,used
          1,io,c,2026-01-01,2026-01-01 10:05:00,1100,9500000,true,false,used
          1,io,c,2026-01-01,2026-01-01 10:10:00,5,20000,true,false,used
          1,notice,c,2026-01-01,2026-01-01 10:00:00,0,0,false,false,used
          1,once,c,2026-01-01,2026-01-01 10:00:00,7,7000,true,false,used
          2,ClientRead,c,2026-01-01,2026-01-01 10:00:00,3,0,true,false,used
          3,queue,c,2026-01-01,2026-01-01 10:00:00,3,0,true,false,used
    expect:
      format: csv
      rows: |
        instance_id,event_name,category,dt,hour,is_gauge,delta_count,delta_ms,observed_seconds,is_lower_bound,sessions_seen
        1,io,c,2026-01-01,10,false,105,520.000,600,true,
        2,ClientRead,c,2026-01-01,10,true,,,,,3
        3,queue,c,2026-01-01,10,true,,,,,3

  - name: hourly_waits_count_idle_ticks
    model: fct_wait_event_hourly
    given:
      - *build_days
      - &daily_coverage
        input: ref('fct_coverage_daily')
        format: sql
        rows: *coverage_rows
      - input: ref('fct_query_hourly')
        format: csv
        rows: |
          instance_id,dt,hour,observed_seconds
          2,2026-01-01,10,1800
          3,2026-01-01,10,1800
      - input: ref('int_wait_hours')
        format: csv
        rows: |
          instance_id,event_name,category,dt,hour,is_gauge,delta_count,delta_ms,observed_seconds,is_lower_bound,sessions_seen
          1,io,c,2026-01-01,10,false,105,520.000,600,true,
          2,ClientRead,c,2026-01-01,10,true,,,,,3
          3,queue,c,2026-01-01,10,true,,,,,3
      - input: ref('int_wait_batches')
        format: csv
        rows: |
          instance_id,dt,captured_at,gap_seconds
          1,2026-01-01,2026-01-01 10:00:00,
          1,2026-01-01,2026-01-01 10:05:00,300
          1,2026-01-01,2026-01-01 10:10:00,300
          2,2026-01-01,2026-01-01 10:00:00,
          3,2026-01-01,2026-01-01 10:00:00,
    expect:
      format: csv
      rows: |
        event_name,hour,delta_count,delta_ms,avg_sessions,observed_seconds,is_lower_bound,is_idle
        io,10,105,520.000,,600,true,false
        ClientRead,10,,,0.5,1800,false,true
        queue,10,,,3,300,false,false

  - name: a_day_of_waits_keeps_its_last_sample
    model: int_wait_days
    given:
      - *build_days
      - *coverage
      - &waits
        input: ref('stg_wait_event_snapshot')
        format: csv
        rows: |
          instance_id,event_name,category,dt,captured_at,wait_count,time_us,is_wait,is_duplicate,row_status
          1,io,c,2026-01-01,2026-01-01 10:00:00,1000,9000000,true,false,used
          1,io,c,2026-01-01,2026-01-01 10:10:00,5,20000,true,false,used
          1,once,c,2026-01-01,2026-01-01 10:00:00,7,7000,true,false,used
          2,lock,c,2026-01-01,2026-01-01 10:00:00,4,0,true,false,used
          2,lock,c,2026-01-01,2026-01-01 10:05:00,1,0,true,false,used
          3,queue,c,2026-01-01,2026-01-01 10:00:00,4,0,true,false,used
          3,queue,c,2026-01-01,2026-01-01 10:05:00,1,0,true,false,used
    expect:
      format: csv
      rows: |
        instance_id,event_name,category,dt,engine,is_gauge,sessions_seen,last_ms
        1,io,c,2026-01-01,MYSQL,false,1005,20.000
        1,once,c,2026-01-01,MYSQL,false,7,7.000
        2,lock,c,2026-01-01,POSTGRESQL,true,5,0.000
        3,queue,c,2026-01-01,MONGODB,true,5,0.000

  - name: batches_of_waits_know_their_gaps
    model: int_wait_batches
    given:
      - *build_days
      - *waits
    expect:
      format: csv
      rows: |
        instance_id,dt,captured_at,gap_seconds
        1,2026-01-01,2026-01-01 10:00:00,
        1,2026-01-01,2026-01-01 10:10:00,600
        2,2026-01-01,2026-01-01 10:00:00,
        2,2026-01-01,2026-01-01 10:05:00,300
        3,2026-01-01,2026-01-01 10:00:00,
        3,2026-01-01,2026-01-01 10:05:00,300

  - name: daily_waits_add_up_hours_and_average_gauges_over_idle_ticks_too
    description: PostgreSQL was reachable for ten ticks and wrote rows in two. MongoDB writes on every tick.
    model: fct_wait_event_daily
    given:
      - *build_days
      - *daily_coverage
      - input: ref('fct_wait_event_hourly')
        format: csv
        rows: |
          instance_id,event_name,category,dt,is_gauge,delta_count,delta_ms,observed_seconds,is_lower_bound
          1,io,c,2026-01-01,false,100,500,300,false
          1,io,c,2026-01-01,false,5,20,300,true
      - input: ref('int_wait_days')
        format: csv
        rows: |
          instance_id,event_name,category,dt,engine,is_gauge,sessions_seen,last_ms
          1,io,c,2026-01-01,MYSQL,false,1005,20.000
          1,once,c,2026-01-01,MYSQL,false,7,7.000
          2,lock,c,2026-01-01,POSTGRESQL,true,5,0.000
          3,queue,c,2026-01-01,MONGODB,true,5,0.000
      - input: ref('int_wait_batches')
        format: csv
        rows: |
          instance_id,dt,captured_at,gap_seconds
          1,2026-01-01,2026-01-01 10:00:00,
          1,2026-01-01,2026-01-01 10:10:00,600
          2,2026-01-01,2026-01-01 10:00:00,
          2,2026-01-01,2026-01-01 10:05:00,300
          3,2026-01-01,2026-01-01 10:00:00,
          3,2026-01-01,2026-01-01 10:05:00,300
    expect:
      format: csv
      rows: |
        event_name,delta_count,delta_ms,last_ms,samples,avg_sessions,observed_seconds,is_lower_bound
        io,105,520.000,20.000,2,,600,true
        once,,,7.000,2,,0,true
        lock,,,0.000,10,0.5,3000,false
        queue,,,0.000,2,2.5,600,false
