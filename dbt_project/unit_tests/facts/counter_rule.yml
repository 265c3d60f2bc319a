# Instance 1 is a MySQL and instance 2 a MongoDB.
unit_tests:
  - name: first_sighting_brings_no_lifetime_total
    model: fct_query_hourly
    given:
      - &build_days
        input: ref('stg_build_days')
        format: sql
        rows: |
          select date '2026-01-01' + cast(range as integer) as dt from range(4)
      - &engines
        input: ref('stg_coverage')
        format: sql
        rows: |
          select *, date '2026-01-01' as dt, 'query_snapshot' as table_name, 1440 as samples
          from (values (1, 'MYSQL'), (2, 'MONGODB')) as t (instance_id, engine)
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,1000000,1000000000,1000000,false,used
          1,a,2026-01-01 10:01:00,1000010,1000010000,1000010,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,delta_total_time_ms,delta_rows_examined,avg_latency_ms,observed_seconds,is_lower_bound
        a,10,10.000,10,1.0,60,false

  - name: interval_over_midnight_belongs_to_the_second_day
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 23:59:00,100,100000,100,false,used
          1,a,2026-01-02 00:00:00,160,160000,160,false,used
    expect:
      format: csv
      rows: |
        query_id,dt,hour,delta_calls,is_lower_bound
        a,2026-01-02,0,60,false

  - name: absence_from_the_list_is_bridged
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,100,100000,100,false,used
          1,a,2026-01-01 10:02:00,130,130000,130,false,used
          1,b,2026-01-01 10:00:00,5,5000,5,false,used
          1,b,2026-01-01 10:01:00,5,5000,5,false,used
          1,b,2026-01-01 10:02:00,5,5000,5,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,observed_seconds,is_lower_bound
        a,30,120,false
        b,0,120,false

  - name: restart_counts_the_new_values_in_full
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,1000,1000000,1000,false,used
          1,a,2026-01-01 10:01:00,1100,1100000,1100,false,used
          1,a,2026-01-01 10:02:00,5,5000,5,false,used
          1,a,2026-01-01 10:03:00,25,25000,25,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,125,true

  - name: restart_keeps_the_calls_before_it
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,1000,1000000,1000,false,used
          1,a,2026-01-01 10:01:00,5000,5000000,5000,false,used
          1,a,2026-01-01 10:02:00,200,200000,200,false,used
          1,a,2026-01-01 10:03:00,2000,2000000,2000,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,6000,true

  - name: fall_among_rising_neighbours_is_unknown
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,1000,1000000,1000,false,used
          1,a,2026-01-01 10:01:00,1100,1100000,1100,false,used
          1,a,2026-01-01 10:02:00,900,900000,900,false,used
          1,a,2026-01-01 10:03:00,950,950000,950,false,used
          1,b,2026-01-01 10:00:00,1,1000,1,false,used
          1,b,2026-01-01 10:01:00,2,2000,2,false,used
          1,b,2026-01-01 10:02:00,3,3000,3,false,used
          1,b,2026-01-01 10:03:00,4,4000,4,false,used
          1,c,2026-01-01 10:00:00,1,1000,1,false,used
          1,c,2026-01-01 10:01:00,2,2000,2,false,used
          1,c,2026-01-01 10:02:00,3,3000,3,false,used
          1,c,2026-01-01 10:03:00,4,4000,4,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,observed_seconds,is_lower_bound
        a,150,120,true
        b,3,180,false
        c,3,180,false

  - name: series_of_one_query_id_are_summed
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,302,302000,302,false,used
          1,a,2026-01-01 10:01:00,303,303000,303,false,used
          1,a,2026-01-01 10:00:00,55,55000,55,false,used
          1,a,2026-01-01 10:01:00,56,56000,56,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,2,false

  - name: series_that_leaves_and_returns_invents_nothing
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,302,302000,302,false,used
          1,a,2026-01-01 10:01:00,303,303000,303,false,used
          1,a,2026-01-01 10:02:00,304,304000,304,false,used
          1,a,2026-01-01 10:00:00,55,55000,55,false,used
          1,a,2026-01-01 10:02:00,57,57000,57,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,2,true

  - name: gap_of_days_gives_no_spike
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,100,100000,100,false,used
          1,a,2026-01-04 10:00:00,400,400000,400,false,used
          1,a,2026-01-04 10:01:00,401,401000,401,false,used
    expect:
      format: csv
      rows: |
        query_id,dt,hour,delta_calls,is_lower_bound
        a,2026-01-04,10,1,false

  - name: rejected_row_is_stepped_over
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,10,10000,10,false,used
          1,a,2026-01-01 10:01:00,20,,20,false,rejected
          1,a,2026-01-01 10:02:00,40,40000,40,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,30,false

  - name: mongodb_counts_rises_at_the_windows_own_latency
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          2,a,2026-01-01 10:00:00,100,200000,100,false,used
          2,a,2026-01-01 10:01:00,140,140000,140,false,used
          2,a,2026-01-01 10:02:00,90,200000,90,false,used
          2,a,2026-01-01 10:03:00,120,360000,120,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,delta_total_time_ms,avg_latency_ms,latency_calls,latency_time_ms,is_lower_bound
        a,70,130.000,2.0,450,900.000,true

  - name: full_mongodb_window_still_has_a_latency
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          2,a,2026-01-01 10:00:00,100,500000,100,false,used
          2,a,2026-01-01 10:01:00,100,500000,100,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,avg_latency_ms,is_lower_bound
        a,0,5.0,true

  - name: half_falling_is_no_restart
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,100,100000,100,false,used
          1,a,2026-01-01 10:01:00,5,5000,5,false,used
          1,b,2026-01-01 10:00:00,100,100000,100,false,used
          1,b,2026-01-01 10:01:00,110,110000,110,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,0,true
        b,10,false

  - name: fall_in_any_counter_is_a_fall
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,10,10000,10,false,used
          1,a,2026-01-01 10:01:00,20,1,20,false,used
          1,b,2026-01-01 10:00:00,10,10000,10,false,used
          1,b,2026-01-01 10:01:00,20,20000,1,false,used
          1,c,2026-01-01 10:00:00,1,1000,1,false,used
          1,c,2026-01-01 10:01:00,2,2000,2,false,used
          1,d,2026-01-01 10:00:00,1,1000,1,false,used
          1,d,2026-01-01 10:01:00,2,2000,2,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,0,true
        b,0,true
        c,1,false
        d,1,false

  - name: restart_counts_in_full_what_overtook_returned_or_is_new
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,900,900000,900,false,used
          1,a,2026-01-01 10:01:00,5,5000,5,false,used
          1,a,2026-01-01 10:02:00,6,6000,6,false,used
          1,b,2026-01-01 10:00:00,900,900000,900,false,used
          1,b,2026-01-01 10:01:00,5,5000,5,false,used
          1,b,2026-01-01 10:02:00,6,6000,6,false,used
          1,overtook,2026-01-01 10:00:00,2,2000,2,false,used
          1,overtook,2026-01-01 10:01:00,7,7000,7,false,used
          1,overtook,2026-01-01 10:02:00,8,8000,8,false,used
          1,returned,2026-01-01 10:00:00,10,10000,10,false,used
          1,returned,2026-01-01 10:02:00,50,50000,50,false,used
          1,new,2026-01-01 10:02:00,9,9000,9,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,6,true
        b,6,true
        overtook,8,true
        returned,50,true
        new,9,true

  - name: returning_together_is_no_second_restart
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,900,900000,900,false,used
          1,a,2026-01-01 10:01:00,5,5000,5,false,used
          1,a,2026-01-01 10:02:00,6,6000,6,false,used
          1,b,2026-01-01 10:00:00,900,900000,900,false,used
          1,b,2026-01-01 10:02:00,7,7000,7,false,used
          1,c,2026-01-01 10:00:00,900,900000,900,false,used
          1,c,2026-01-01 10:02:00,8,8000,8,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,6,true
        b,7,true
        c,8,true

  - name: two_restarts_in_a_row_both_count
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,900,900000,900,false,used
          1,a,2026-01-01 10:01:00,50,50000,50,false,used
          1,a,2026-01-01 10:02:00,5,5000,5,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,55,true

  - name: counter_that_survived_a_reset_is_no_spike
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,900,900000,900,false,used
          1,a,2026-01-01 10:01:00,5,5000,5,false,used
          1,b,2026-01-01 10:00:00,900,900000,900,false,used
          1,b,2026-01-01 10:01:00,5,5000,5,false,used
          1,survived,2026-01-01 10:00:00,9000000,9000000000,9000000,false,used
          1,survived,2026-01-01 10:01:00,9000000,9000000000,9000000,false,used
          1,c,2026-01-01 10:00:00,900,900000,900,false,used
          1,c,2026-01-01 10:01:00,5,5000,5,false,used
          1,d,2026-01-01 10:00:00,900,900000,900,false,used
          1,d,2026-01-01 10:01:00,5,5000,5,false,used
          1,survived_and_busy,2026-01-01 10:00:00,9000,9000000,9000,false,used
          1,survived_and_busy,2026-01-01 10:01:00,9090,9090000,9090,false,used
          1,overtook,2026-01-01 10:00:00,9000,9000000,9000,false,used
          1,overtook,2026-01-01 10:01:00,9091,9091000,9091,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,5,true
        b,5,true
        c,5,true
        d,5,true
        survived,0,true
        survived_and_busy,90,true
        overtook,9091,true

  - name: restart_of_one_instance_leaves_the_next_alone
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,900,900000,900,false,used
          1,a,2026-01-01 10:01:00,5,5000,5,false,used
          1,b,2026-01-01 10:00:00,900,900000,900,false,used
          1,b,2026-01-01 10:01:00,5,5000,5,false,used
          3,c,2026-01-01 10:00:00,900,900000,900,false,used
          3,c,2026-01-01 10:01:00,910,910000,910,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,5,true
        b,5,true
        c,10,false

  - name: restart_reaches_the_next_day_and_no_further
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,900,900000,900,false,used
          1,a,2026-01-01 10:01:00,5,5000,5,false,used
          1,b,2026-01-02 10:00:00,70,70000,70,false,used
          1,c,2026-01-03 10:00:00,80,80000,80,false,used
    expect:
      format: csv
      rows: |
        query_id,dt,hour,delta_calls,is_lower_bound
        a,2026-01-01,10,5,true
        b,2026-01-02,10,70,true

  - name: shared_series_are_those_largest_by_time
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,5,900000,5,false,used
          1,a,2026-01-01 10:00:00,300,1000,300,false,used
          1,a,2026-01-01 10:01:00,6,901000,6,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,1,true

  - name: rejected_series_takes_its_siblings_out_of_the_batch
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,302,302000,302,false,used
          1,a,2026-01-01 10:00:00,55,55000,55,false,used
          1,a,2026-01-01 10:01:00,303,,303,false,rejected
          1,a,2026-01-01 10:01:00,56,56000,56,false,used
          1,a,2026-01-01 10:02:00,304,304000,304,false,used
          1,a,2026-01-01 10:02:00,57,57000,57,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,4,false

  - name: duplicate_id_is_no_second_series
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,10,10000,10,false,used
          1,a,2026-01-01 10:01:00,20,20000,20,false,used
          1,a,2026-01-01 10:01:00,9000,9000000,9000,true,duplicate
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,10,false

  - name: day_before_a_build_day_only_opens_an_interval
    model: fct_query_hourly
    given:
      - input: ref('stg_build_days')
        format: sql
        rows: |
          select date '2026-01-02' as dt
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 23:58:00,90,90000,90,false,used
          1,a,2026-01-01 23:59:00,100,100000,100,false,used
          1,a,2026-01-02 00:00:00,160,160000,160,false,used
    expect:
      format: csv
      rows: |
        query_id,dt,hour,delta_calls,is_lower_bound
        a,2026-01-02,0,60,false

  - name: sum_past_bigint_stops_at_the_limit
    model: fct_query_hourly
    given:
      - *build_days
      - *engines
      - input: ref('stg_query_snapshot')
        format: csv
        rows: |
          instance_id,query_id,captured_at,calls,time_us,rows_examined,is_duplicate,row_status
          1,a,2026-01-01 10:00:00,0,0,0,false,used
          1,a,2026-01-01 10:01:00,9223372036854775807,0,0,false,used
          1,a,2026-01-01 10:02:00,0,0,0,false,used
          1,a,2026-01-01 10:03:00,9223372036854775807,0,0,false,used
          1,b,2026-01-01 10:00:00,1,1000,1,false,used
          1,b,2026-01-01 10:01:00,2,2000,2,false,used
          1,b,2026-01-01 10:02:00,3,3000,3,false,used
          1,b,2026-01-01 10:03:00,4,4000,4,false,used
          1,c,2026-01-01 10:00:00,0,0,0,false,used
          1,c,2026-01-01 10:01:00,9223372036854775806,0,0,false,used
    expect:
      format: csv
      rows: |
        query_id,delta_calls,is_lower_bound
        a,9223372036854775807,true
        b,3,false
        c,9223372036854775806,false
