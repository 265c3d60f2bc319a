unit_tests:
  - name: an_instances_own_target_beats_the_defaults_which_beat_the_built_in_value
    model: int_instance_targets
    given:
      - input: ref('dim_instance')
        format: csv
        rows: |
          instance_id,instance_name,collection_enabled,is_retired,registered_at
          1,own,true,false,2026-01-01 10:00:00
          2,plain,true,false,2026-01-01 10:00:00
          3,deleted,true,true,2026-01-01 10:00:00
          4,off,false,false,2026-01-01 10:00:00
      - input: ref('stg_targets')
        format: sql
        rows: |
          select * from (values
            (null, 'uptime_pct', 99.9::double), ('own', 'uptime_pct', 99), ('own', 'capacity', 500),
            ('no such instance', 'index_min_days', 1)
          ) as t (instance_name, key, value)
      - input: ref('stg_published_days')
        format: sql
        rows: select unnest([date '2026-03-31', date '2026-03-02']) as dt
    expect:
      format: csv
      rows: |
        instance_name,as_of_dt,is_current,uptime_pct,capacity,index_min_days
        own,2026-03-31,true,99,500,60
        plain,2026-03-31,true,99.9,,60
        deleted,2026-03-31,false,99.9,,60
        off,2026-03-31,false,99.9,,60
