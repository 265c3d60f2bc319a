unit_tests:
  - name: percentiles_are_of_hourly_means_and_the_average_is_by_calls
    model: mart_engine_latency
    given:
      - input: ref('stg_build_days')
        format: sql
        rows: |
          select date '2026-02-10' as dt
      - input: ref('fct_coverage_daily')
        format: csv
        rows: |
          instance_id,dt,table_name,engine
          1,2026-02-01,query_snapshot,MYSQL
          1,2026-02-01,health_sample,MYSQL
          2,2026-02-28,query_snapshot,MYSQL
          3,2026-02-01,query_snapshot,MONGODB
          5,2026-02-01,query_snapshot,MONGODB
      # 5 is 3, registered again.
      - input: ref('stg_registrations')
        format: sql
        rows: |
          select unnest([3, 5]) as instance_id, 3 as first_instance_id
      - input: ref('fct_query_hourly')
        format: csv
        rows: |
          instance_id,dt,delta_calls,delta_total_time_ms,avg_latency_ms
          1,2026-01-31,1,999,999
          1,2026-02-01,98,98,1
          1,2026-02-01,1,2,2
          2,2026-02-28,1,102,102
          3,2026-02-01,10,50,5
          3,2026-02-01,0,0,999
          5,2026-02-01,10,50,5
          4,2026-02-01,1,7,7
    expect:
      format: csv
      rows: |
        engine,month,p50_hourly_mean_ms,p95_hourly_mean_ms,p99_hourly_mean_ms,avg_latency_ms,calls,query_hours,instances,days_observed
        MYSQL,2026-02-01,2,92,100,2.02,100,3,2,2
        MONGODB,2026-02-01,5,5,5,5,20,2,1,1
        UNKNOWN,2026-02-01,7,7,7,7,1,1,1,1

  # "Now" is the end of Sunday 29 March.
  - name: cumulative_waits_rank_by_time_over_30_days
    model: mart_wait_top
    given:
      - &now
        input: ref('stg_published_days')
        format: sql
        rows: |
          select date '2026-03-29' as dt
      - &instances
        input: ref('int_instance_targets')
        format: sql
        rows: |
          select *, 'orders' as instance_name, 'MYSQL' as engine, date '2026-03-29' as as_of_dt,
            instance_id as latest_instance_id, timestamp '2026-01-01' as registered_at
          from (values
            (1, true, 500, 8),
            (2, false, 500, 8),
            (4, true, 1, 2)
          ) as given (instance_id, is_current, baseline_top_queries, baseline_min_observations)
      - input: ref('fct_wait_event_daily')
        format: csv
        rows: |
          instance_id,event_name,category,dt,is_gauge,delta_ms,delta_count,last_ms,samples,is_lower_bound
          1,lock,lock,2026-02-27,false,99999999,1,1,288,false
          1,lock,lock,2026-02-28,false,60000,900,5,288,false
          1,io,io,2026-02-28,false,100000,1,7,288,true
          1,io,io,2026-03-29,false,80000,2,9,288,false
          1,long_ago,io,2026-03-29,false,0,0,99999999,288,false
          1,first_sighting,io,2026-03-29,false,,,99999999,288,true
          2,retired,io,2026-03-29,false,5,5,5,288,false
    expect:
      format: csv
      rows: |
        rank_in_instance,total_delta_ms,total_delta_count,sum_last_ms,avg_sessions,reason
        1,180000,3,16,,"Sessions waited at least 3 min on io, 75.0% of all waiting in the last 30 days (2 observed)."
        2,60000,900,5,,"Sessions waited 60 s on lock, 25.0% of all waiting in the last 30 days (2 observed)."

  - name: gauges_rank_by_sessions_over_all_the_instances_samples
    model: mart_wait_top
    given:
      - *now
      - *instances
      - input: ref('fct_wait_event_daily')
        format: csv
        rows: |
          instance_id,event_name,category,dt,is_gauge,sessions_seen,last_ms,samples,is_lower_bound
          1,steady,IO,2026-03-28,true,600,0,300,false
          1,steady,IO,2026-03-29,true,200,0,100,false
          1,one_day,Lock,2026-03-29,true,400,0,100,false
    expect:
      format: csv
      rows: |
        rank_in_instance,avg_sessions,total_delta_ms,reason
        1,2,,"Sessions in steady averaged 2.00, 66.7% of those seen in the last 30 days (2 observed)."
        2,1,,"Sessions in one_day averaged 1.00, 33.3% of those seen in the last 30 days (2 observed)."

  - name: ten_waits_are_listed_with_ties_broken_by_name_and_shares_of_all
    model: mart_wait_top
    given:
      - *now
      - *instances
      - input: ref('fct_wait_event_daily')
        format: sql
        rows: |
          select
            1 as instance_id, chr(116 - cast(range as integer)) as event_name, 'io' as category,
            date '2026-03-29' as dt, false as is_gauge, 5 as delta_ms, 1 as delta_count, 5 as last_ms,
            cast(null as bigint) as sessions_seen, 288 as samples, false as is_lower_bound
          from range(20)
    expect:
      format: csv
      rows: |
        rank_in_instance,event_name,share_pct
        1,a,5
        2,b,5
        3,c,5
        4,d,5
        5,e,5
        6,f,5
        7,g,5
        8,h,5
        9,i,5
        10,j,5

  - name: usual_calls_are_of_whole_hours_with_calls_in_26_weeks
    model: int_query_weekdays
    overrides:
      macros:
        is_incremental: false
    given:
      - *now
      - input: ref('stg_build_days')
        format: sql
        rows: |
          select date '2026-03-29' as dt
      - input: ref('stg_registrations')
        format: sql
        rows: |
          select 1 as instance_id, 1 as first_instance_id, timestamp '2026-01-01' as registered_at
      # Each UTC hour is one case: seven plain weeks, and an eighth that differs.
      - input: ref('fct_query_hourly')
        format: sql
        rows: |
          select 1 as instance_id, 'a' as query_id, date '2026-03-29' - cast(days_ago as integer) as dt, *
          from (
            from (values
              (0, 49, 180, 3600),
              (1, 49, 50, 3000),
              (2, 49, 70, 4200),
              (3, 49, 50, 2999),
              (4, 49, 70, 4201),
              (5, 49, 0, 3600),
              (6, 175, 60, 3600),
              (7, 182, 60, 3600)
            ) as given (hour, days_ago, delta_calls, observed_seconds)
            union all select hour, 7 * week, 60, 3600 from range(8) as hours (hour), range(7) as weeks (week)
            union all select 23, 1 + 7 * range, 9, 3600 from range(8)
          )
    expect:
      format: csv
      rows: |
        dow,hour,mean_delta_calls,stddev_delta_calls,observations
        0,0,75,42.426,8
        0,1,60,0,8
        0,2,60,0,8
        0,3,60,0,7
        0,4,60,0,7
        0,5,60,0,7
        0,6,60,0,8
        0,7,60,0,7
        6,23,9,0,8

  - name: baseline_keeps_the_most_called_queries_of_current_instances_where_it_has_enough_hours
    model: mart_baseline_longterm
    given:
      - *now
      - *instances
      - input: ref('fct_query_daily')
        format: sql
        rows: |
          select *, date '2026-03-29' - 7 * cast(range as integer) as dt
          from range(8), (values (1, 'a', 5), (2, 'retired', 5), (4, 'quiet', 5), (4, 'top', 6))
            as given (instance_id, query_id, delta_calls)
      - input: ref('int_query_weekdays')
        format: csv
        rows: |
          instance_id,query_id,hour,observations
          1,a,0,8
          1,a,1,7
          2,retired,0,8
          4,quiet,0,8
          4,top,0,2
    expect:
      format: csv
      rows: |
        query_id,hour,observations
        a,0,8
        top,0,2
