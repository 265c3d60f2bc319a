unit_tests:
  - name: a_parameter_that_changes_on_most_collections_is_noise
    description: >
      Instance 1 had 6 collections and then 2. Instance 2 is new, and 3 had a quiet day before a restless one.
    model: int_config_changes_marked
    given:
      - &build_days
        input: ref('stg_build_days')
        format: sql
        rows: select date '2026-03-10' as dt
      - input: ref('fct_config_change_daily')
        format: csv
        rows: |
          instance_id,dt,collections
          1,2026-03-09,6
          1,2026-03-10,2
          2,2026-03-10,2
          3,2026-03-09,24
          3,2026-03-10,7
      - input: ref('int_config_changes')
        format: csv
        rows: |
          instance_id,param_name,dt
          1,restless,2026-03-09
          1,restless,2026-03-09
          1,restless,2026-03-09
          1,restless,2026-03-10
          1,restless,2026-03-10
          1,half,2026-03-09
          1,half,2026-03-09
          1,half,2026-03-09
          1,half,2026-03-10
          2,twice,2026-03-10
          2,twice,2026-03-10
          3,newly restless,2026-03-10
          3,newly restless,2026-03-10
          3,newly restless,2026-03-10
          3,newly restless,2026-03-10
    expect:
      format: csv
      rows: |
        param_name,is_noise
        restless,true
        restless,true
        restless,true
        restless,true
        restless,true
        half,false
        half,false
        half,false
        half,false
        twice,false
        twice,false
        newly restless,true
        newly restless,true
        newly restless,true
        newly restless,true

  - name: noise_is_listed_for_30_days_and_other_changes_for_ever
    model: mart_config_change
    given:
      - input: ref('stg_published_days')
        format: sql
        rows: select date '2026-03-31' as dt
      - input: ref('int_instance_targets')
        rows:
          - {instance_id: 1}
      - input: ref('int_config_changes_marked')
        format: csv
        rows: |
          instance_id,change_id,dt,param_name,old_value,new_value,change_kind,is_noise
          1,2,2020-01-01,a,1,2,CHANGED,false
          1,3,2026-03-31,b,,on,ADDED,false
          1,4,2026-03-31,c,on,,REMOVED,false
          1,5,2026-03-01,gtid,1,2,CHANGED,true
          1,6,2026-03-02,gtid,2,3,CHANGED,true
    expect:
      rows:
        - {change_id: 2, reason: a went from "1" to "2".}
        - {change_id: 3, reason: b appeared with the value "on".}
        - {change_id: 4, reason: c was "on" and is gone.}
        - {change_id: 6, reason: "gtid changes on most collections, so it is taken for noise."}

  - name: latency_is_compared_at_a_fixed_query_mix_and_size_against_its_earlier_trend
    description: >
      On 1 a slow query gets more traffic, a new one arrives, a busy one all but stops, and growth goes on.
      On 2 the busy query doubles and shrinking stops. The rows of 9999 lie outside the windows.
    model: int_config_evidence
    overrides: {macros: {is_incremental: false}}
    given:
      - *build_days
      - input: ref('stg_registrations')
        format: sql
        rows: select 1 as instance_id, 1 as first_instance_id, null as registered_at
      - {input: ref('fct_mark'), rows: []}
      - input: ref('int_config_changes_marked')
        format: csv
        rows: |
          instance_id,dt,is_noise
          1,2026-03-10,false
          1,2026-03-10,false
          2,2026-03-10,false
          3,2026-03-10,true
          4,2026-03-10,false
      - input: ref('fct_query_daily')
        format: sql
        rows: |
          select *, date '2026-03-10' + days as dt, delta_calls as latency_calls, delta_calls * ms as latency_time_ms
          from (values
            (1, 'fast', -7, 900, 1), (1, 'fast', 7, 900, 1), (1, 'slow', -1, 100, 11), (1, 'slow', 1, 5000, 11),
            (1, 'new', 1, 1000, 500), (1, 'stopped', -1, 1000, 1), (1, 'stopped', 1, 9, 500),
            (1, 'fast', -8, 10, 9999), (1, 'fast', 0, 10, 9999), (1, 'fast', 8, 10, 9999),
            (2, 'fast', -1, 900, 1), (2, 'fast', 1, 10, 2), (2, 'slow', -1, 100, 11), (2, 'slow', 1, 100, 11)
          ) as t (instance_id, query_id, days, delta_calls, ms)
      - input: ref('fct_instance_size_daily')
        format: sql
        rows: |
          select *, date '2026-03-10' + days as dt
          from (values
            (1, -8, 9999), (1, -7, 100), (1, -1, 160), (1, 0, 9999), (1, 7, 240), (1, 8, 9999),
            (2, -7, 160), (2, -1, 100), (2, 7, 100),
            (4, -1, 100), (4, 7, 900)
          ) as t (instance_id, days, total_bytes)
    expect:
      format: csv
      rows: |
        instance_id,queries_compared,before_calls,after_calls,before_latency_ms,after_latency_ms,before_bytes,after_bytes,expected_bytes
        1,2,1000,5900,2,2,160,240,240
        2,2,1000,110,2,2.9,100,100,100
        4,,,,,,100,900,

  - name: the_config_correlation_follows_its_order_and_its_edges
    model: mart_config_impact
    given:
      - input: ref('int_instance_targets')
        format: sql
        rows: |
          select range as instance_id, date '2026-03-31' as as_of_dt,
            1.3 as config_latency_ratio, 100 as config_min_calls, 10 as config_size_growth_pct,
            10 as query_min_extra_seconds, range as latest_instance_id, timestamp '2026-01-01' as registered_at,
            'name' as instance_name, 'MYSQL' as engine
          from range(20)
      - {input: ref('mart_query_shift'), rows: []}
      - {input: ref('dim_query'), rows: []}
      - {input: ref('fct_mark'), rows: []}
      - input: ref('mart_config_change')
        format: csv
        rows: |
          instance_id,param_name,dt,changed_at,is_noise
          1,regression first,2026-03-10,2026-03-10 12:00:00,false
          2,then a flip,2026-03-10,2026-03-10 12:00:00,false
          3,then latency,2026-03-10,2026-03-10 12:00:00,false
          4,then size,2026-03-10,2026-03-10 12:00:00,false
          5,just under both,2026-03-10,2026-03-10 12:00:00,false
          6,99 calls,2026-03-10,2026-03-10 12:00:00,false
          7,just finished,2026-03-24,2026-03-24 23:00:00,false
          8,unfinished,2026-03-25,2026-03-25 00:00:00,false
          9,flip seen first,2026-03-30,2026-03-30 00:20:00,false
          10,noise,2026-03-10,2026-03-10 12:00:00,true
          11,twice,2026-03-01,2026-03-01 12:00:00,false
          11,twice,2026-03-08,2026-03-08 12:00:00,false
          12,days before the flip,2026-03-10,2026-03-10 12:00:00,false
          12,hours before the flip,2026-03-14,2026-03-14 12:00:00,false
      - input: ref('mart_plan_regression')
        format: csv
        rows: |
          instance_id,flip_dt,flipped_at,verdict
          1,2026-03-11,2026-03-11 12:00:00,NEUTRAL
          1,2026-03-17,2026-03-17 23:59:00,REGRESSED
          2,2026-03-11,2026-03-11 12:00:00,IMPROVED
          3,2026-03-10,2026-03-10 11:00:00,REGRESSED
          3,2026-03-18,2026-03-18 00:00:00,REGRESSED
          9,2026-03-29,2026-03-29 23:50:00,PENDING
          12,2026-03-14,2026-03-14 15:00:00,REGRESSED
      - input: ref('int_config_evidence')
        format: csv
        rows: |
          instance_id,dt,before_calls,after_calls,before_latency_ms,after_latency_ms,after_bytes,expected_bytes
          1,2026-03-10,100,100,10,20,2000,1000
          2,2026-03-10,100,100,10,20,2000,1000
          3,2026-03-10,100,100,0.9,1.17,2000,1000
          4,2026-03-10,100,100,10,10,1100,1000
          5,2026-03-10,100,100,10,12.99,1099,1000
          6,2026-03-10,100,99,10,20,1000,1000
          7,2026-03-24,100,100,10,20,1000,1000
          8,2026-03-25,100,100,10,20,2000,1000
    expect:
      format: csv
      rows: |
        change_key,correlation,plan_flips_after,regressed_after,other_changes_nearby,is_latest_change,other_onset_at
        regression first,followed_by_regression,2,1,0,true,
        then a flip,followed_by_plan_flip,1,0,0,true,
        then latency,followed_by_latency_rise,0,0,0,true,
        then size,followed_by_size_growth,0,0,0,true,
        just under both,no_signal,0,0,0,true,
        99 calls,pending,0,0,0,true,
        just finished,followed_by_latency_rise,0,0,0,true,
        unfinished,pending,0,0,0,true,
        flip seen first,followed_by_plan_flip,1,0,0,true,
        twice,pending,0,0,1,false,
        twice,pending,0,0,1,true,
        days before the flip,followed_by_regression,1,1,1,true,2026-03-14 15:00:00
        hours before the flip,followed_by_regression,1,1,1,true,
