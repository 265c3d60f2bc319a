unit_tests:
  - name: capacity_measures_against_the_target_then_the_volume_then_the_autoextend_ceiling
    model: int_capacity_days
    given:
      - &published_days
        input: ref('stg_published_days')
        format: sql
        rows: select date '2026-03-31' as dt
      - input: ref('int_instance_targets')
        format: csv
        rows: |
          instance_id,is_current,as_of_dt,capacity_window_days,capacity
          1,true,2026-03-31,90,500
          2,true,2026-03-31,90,
          3,true,2026-03-31,90,
          4,true,2026-03-31,90,
          5,true,2026-03-31,14,
          7,false,2026-03-31,90,
      - input: ref('fct_instance_size_daily')
        format: csv
        rows: |
          instance_id,dt,total_bytes,volume_total_bytes,volume_available_bytes,max_bytes
          1,2026-03-31,10,1000,100,
          2,2026-03-30,10,1000,100,
          2,2026-03-31,10,,,
          3,2026-03-31,10,40,,80
          4,2025-12-31,9,40,,0
          4,2026-01-01,10,40,,0
          5,2026-03-17,9,,,
          5,2026-03-18,10,,,
          7,2026-03-31,10,,,
    expect:
      format: csv
      rows: |
        instance_id,dt,limit_source,used_bytes,limit_bytes
        1,2026-03-31,target,10,500
        2,2026-03-30,volume,900,1000
        3,2026-03-31,autoextend,40,80
        4,2026-01-01,none,10,
        5,2026-03-18,none,10,

  - name: one_days_burst_is_no_trend_wherever_it_falls
    description: >
      1 grows steadily. 2 and 3 are flat but for a burst on the last day and in mid-window. 4 grows through
      a purge, 5 through a spike, 6 across missing days, and 7 in weekly steps. 8 has just begun to grow.
    model: int_capacity_trends
    given:
      - input: ref('int_capacity_days')
        format: sql
        rows: |
          select instance_id, date '2026-01-01' + day::integer as dt, 100000 + case instance_id
            when 1 then 100 * day
            when 2 then if(day = 89, 50000, 0)
            when 3 then if(day >= 45, 50000, 0)
            when 4 then 100 * day - if(day >= 45, 6000, 0)
            when 5 then 100 * day + if(day = 80, 50000, 0)
            when 6 then 100 * day
            when 7 then 700 * (day // 7)
            when 8 then 100 * greatest(day - 75, 0)
          end as used_bytes
          from range(1, 9) as i (instance_id), range(90) as d (day)
          where instance_id != 6 or day not between 20 and 60
    expect:
      format: csv
      rows: |
        instance_id,slope_bytes_per_day,recent_slope_bytes_per_day
        1,100,100
        2,0,0
        3,0,0
        4,100,100
        5,100,100
        6,100,100
        7,100,0
        8,0,100

  - name: the_capacity_flag_follows_its_order_and_its_edges
    model: mart_capacity_forecast
    given:
      - *published_days
      - input: ref('int_instance_targets')
        format: sql
        rows: |
          select *, 'MYSQL' as engine, true as is_current, date '2026-03-31' as as_of_dt,
            null::double as capacity, 14 as capacity_min_days, 90 as capacity_window_days
          from (values
            (1, 'full on its first day'), (2, '13 days'), (3, '14 days, 30 left'), (4, '31 left'), (5, '90 left'),
            (6, '91 left'), (7, 'flat'), (8, 'no limit'), (9, 'never measured'), (10, 'measured 5 days ago'),
            (11, 'lately growing'), (12, 'a byte a day')
          ) as t (instance_id, instance_name)
      - input: ref('int_capacity_days')
        format: sql
        rows: |
          select instance_id, date '2026-03-31' - unnest(range(age, age + days))::integer as dt,
            if(limit_bytes is null, 'none', 'target') as limit_source, 1000::bigint as used_bytes, limit_bytes
          from (values
            (1, 1, 0, 1000), (2, 13, 0, 1010), (3, 14, 0, 1300), (4, 14, 0, 1310), (5, 14, 0, 1900),
            (6, 14, 0, 1910), (7, 14, 0, 1001), (8, 14, 0, null), (10, 14, 5, 1330), (11, 90, 0, 1200),
            (12, 14, 0, 1000000000001000)
          ) as t (instance_id, days, age, limit_bytes)
      - input: ref('int_capacity_trends')
        format: csv
        rows: |
          instance_id,slope_bytes_per_day,slope_low_bytes_per_day,slope_high_bytes_per_day,recent_slope_bytes_per_day
          2,10,10,10,10
          3,10,5,15,10
          4,10,0,10,10
          5,10,10,10,10
          6,10,10,10,10
          7,0,0,0,0
          8,10,10,10,10
          10,10,10,10,10
          11,0,0,0,10
          12,1,1,1,1
      - input: ref('fct_size_daily')
        rows: []
    expect:
      format: csv
      rows: |
        instance_name,risk_flag,days_to_threshold,days_to_threshold_earliest,days_to_threshold_latest,threshold_dt,is_accelerating
        full on its first day,exceeded,0,0,0,2026-03-31,false
        13 days,learning,,,,,false
        "14 days, 30 left",d30,30,20,60,2026-04-30,false
        31 left,d90,31,31,,2026-05-01,false
        90 left,d90,90,90,90,2026-06-29,false
        91 left,ok,91,91,91,2026-06-30,false
        flat,stable_or_shrinking,,,,,false
        no limit,growth_only,,,,,false
        never measured,learning,,,,,false
        measured 5 days ago,d30,28,28,28,2026-04-28,false
        lately growing,stable_or_shrinking,,20,,,true
        a byte a day,ok,1e15,1e15,1e15,,false

  - name: two_gib_free_and_losing_one_a_day_is_two_days_and_the_growing_tables_are_named
    model: mart_capacity_forecast
    given:
      - *published_days
      - input: ref('int_instance_targets')
        rows:
          - {instance_id: 1, is_current: true, as_of_dt: 2026-03-31, capacity_min_days: 14}
      - input: ref('int_capacity_days')
        format: sql
        rows: |
          select 1 as instance_id, date '2026-03-31' - range::integer as dt, 'volume' as limit_source,
            (4094 - range) << 30 as used_bytes, 4096::bigint << 30 as limit_bytes
          from range(20)
      - input: ref('int_capacity_trends')
        rows:
          - {instance_id: 1, slope_bytes_per_day: 1073741824}
      - input: ref('fct_size_daily')
        format: csv
        rows: |
          instance_id,object_name,dt,total_bytes
          1,large,2026-03-12,900000
          1,large,2026-03-31,900000
          1,growing,2026-03-12,1024
          1,growing,2026-03-20,999999
          1,growing,2026-03-31,4095
          1,new {0},2026-03-31,2048
          1,dropped,2026-03-12,5000
    expect:
      rows:
        - days_to_threshold: 2
          table_bytes: 906143
          reason: >-
            The volume has 2 GiB free of 4 TiB, and at 1 GiB a day the limit is 2 days away; among tables,
            most growth was in growing (+3 KiB), new {0} (+2 KiB).

  - name: the_forecast_line_starts_at_the_last_measurement_and_runs_90_days_past_now
    model: mart_capacity_timeline
    given:
      - input: ref('mart_capacity_forecast')
        format: csv
        rows: |
          instance_id,learning,as_of_dt,measured_dt,current_bytes,limit_bytes,slope_bytes_per_day,slope_low_bytes_per_day,slope_high_bytes_per_day
          1,false,2026-03-31,2026-03-30,100,500,2,-2,3
          2,true,2026-03-31,2026-03-31,70,,9,9,9
      - input: ref('int_capacity_days')
        format: csv
        rows: |
          instance_id,dt,used_bytes,limit_bytes
          1,2026-03-29,98,400
          1,2026-03-30,100,500
          2,2026-03-31,70,
    expect:
      format: sql
      rows: |
        select instance_id, null as instance_name, null as engine, * exclude (instance_id)
        from (
          values (1, date '2026-03-29', 98, null, null, null, 400), (2, date '2026-03-31', 70, null, null, null, null)
          union all
          select 1, date '2026-03-30' + day::integer, if(day = 0, 100, null),
            100 + 2 * day, greatest(100 - 2 * day, 0), 100 + 3 * day, 500
          from range(92) as d (day)
        ) as t (instance_id, dt, observed_bytes, forecast_bytes, forecast_low_bytes, forecast_high_bytes, limit_bytes)
