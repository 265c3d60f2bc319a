unit_tests:
  - name: an_index_is_unused_only_if_its_counter_stood_still_for_60_observed_days
    description: A day's `age` is its distance from the newest one.
    model: mart_index_verdict
    given:
      - &published_days
        input: ref('stg_published_days')
        format: sql
        rows: select date '2026-03-31' as dt
      - &instances
        input: ref('int_instance_targets')
        format: csv
        rows: |
          instance_id,engine,is_current,as_of_dt,index_min_days
          1,POSTGRESQL,true,2026-03-31,60
          2,MONGODB,true,2026-03-31,1
          3,MYSQL,false,2026-03-31,1
      - input: ref('fct_index_daily')
        format: sql
        rows: |
          select 1 as instance_id, 't' as table_name, index_name, date '2026-03-31' - age::integer as dt,
            case index_name
              when 'no counts' then null
              when 'counts stopped' then if(age > 0, 5, null)
              when 'at midnight' then if(age > 10, 5, 6)
              when 'across a gap' then if(age > 20, 5, 12)
              when 'reset in a gap' then if(age > 20, 5, 2)
              when 'reset to zero' then if(age > 20, 5, 0)
              when '91 days ago' then if(age > 89, 5, 6)
              else 9000000
            end as first_scan_count,
            first_scan_count as last_scan_count,
            if(first_scan_count is null, 0, 4) as counted_samples,
            if(index_name like 'busy%', 10, (index_name = 'at midnight' and age = 10)::integer) as delta_scans,
            delta_scans > 0 as has_moved,
            false as has_failover,
            index_name like '%unique' as is_unique,
            not (index_name = 'dropped today' and age = 0) as is_in_last_batch,
            1000::bigint as size_bytes
          from range(100) as d (age), unnest([
            'flat', 'busy', 'busy unique', 'new unique', 'at midnight', 'across a gap', 'reset in a gap',
            'reset to zero', '91 days ago', '60 days', '59 days', 'seldom seen', 'no counts', 'counts stopped',
            'dropped', 'dropped today'
          ]) as i (index_name)
          where case
            when index_name like '% gap' then age not between 11 and 20
            when index_name = 'new unique' then age < 3
            when index_name = '60 days' then age < 60
            when index_name = '59 days' then age < 59
            when index_name = 'seldom seen' then age % 3 = 0
            when index_name = 'dropped' then age > 0
            else true
          end
    expect:
      format: csv
      rows: |
        index_name,verdict,total_scans,last_used_dt,observation_days,reclaimable_bytes
        flat,candidate_unused,0,,90,1000
        busy,in_use,900,2026-03-31,90,
        busy unique,in_use,900,2026-03-31,90,
        new unique,constraint_backed,0,,3,
        at midnight,in_use,1,2026-03-21,90,
        across a gap,in_use,7,2026-03-21,80,
        reset in a gap,in_use,2,2026-03-21,80,
        reset to zero,candidate_unused,0,,90,1000
        91 days ago,candidate_unused,0,,90,1000
        60 days,candidate_unused,0,,60,1000
        59 days,insufficient_observation,0,,59,
        seldom seen,insufficient_observation,0,,30,
        no counts,insufficient_observation,,,0,
        counts stopped,insufficient_observation,0,,89,

  - name: an_unused_index_names_its_blind_spots_and_a_retired_instance_has_none
    model: mart_index_verdict
    given:
      - *published_days
      - *instances
      - input: ref('fct_index_daily')
        format: csv
        rows: |
          instance_id,table_name,index_name,dt,last_scan_count,counted_samples,is_in_last_batch,size_bytes
          2,t,i,2026-03-31,0,4,true,2048
          3,t,i,2026-03-31,0,4,true,2048
    expect:
      rows:
        - reason: >-
            No scan in 1 observed day, and dropping it would free 2 KiB; first check that no foreign key needs it
            and no replica reads it, and that it is not unique or a TTL index, which MongoDB's rows do not show.
