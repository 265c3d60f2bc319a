unit_tests:
  - name: availability_covers_exactly_30_days_and_takes_no_unwatched_hour_for_up
    description: >
      Probes come once a minute, so 30 days at 99.5% allow 216 failures. `down` fall on the day `down_age`
      days before the newest.
    model: mart_uptime_slo
    given:
      - input: ref('stg_published_days')
        format: sql
        rows: select date '2026-03-31' as dt
      - input: ref('int_instance_targets')
        format: sql
        rows: |
          select *, 'MYSQL' as engine, instance_id != 13 as is_current, date '2026-03-31' as as_of_dt,
            if(instance_id = 12, 99.9, 99.5)::double as uptime_pct,
            80 as uptime_min_coverage_pct, 20 as uptime_at_risk_pct,
            case instance_id
              when 10 then timestamp '2026-03-29 00:10:00' when 14 then timestamp '2026-04-01 09:00:00'
              else timestamp '2026-01-01'
            end as registered_at
          from (values
            (1, 'down 31 days ago'), (2, 'down 30 days ago'), (3, 'budget just spent'), (4, 'over 20% left'),
            (5, 'under 20% left'), (6, '80% covered'), (7, 'under 80%'), (8, 'little seen, budget spent'),
            (9, 'little seen, all of it bad'), (10, 'new'), (11, 'never probed'), (12, 'own target'),
            (13, 'retired'), (14, 'registered since')
          ) as t (instance_id, instance_name)
      - input: ref('fct_uptime_daily')
        format: sql
        rows: |
          select instance_id, date '2026-03-31' - age::integer as dt, samples,
            if(age = down_age, down, 0) as down_samples, samples - down_samples as up_samples,
            100 * up_samples / samples as uptime_pct, ceil(samples / 60)::bigint as hours_with_samples,
            dt::timestamp as first_sampled_at, dt + to_minutes(samples - 1) as last_sampled_at,
            if(up_samples > 0, 2, null)::double as avg_ping_ms, avg_ping_ms as p95_ping_ms
          from (values
            (1, 31, 1440, 1440, 30), (2, 31, 1440, 217, 29), (3, 30, 1440, 216, 0), (4, 30, 1440, 172, 0),
            (5, 30, 1440, 173, 0), (6, 24, 1440, 0, 0), (7, 23, 1440, 0, 0), (8, 2, 1440, 217, 0),
            (9, 10, 10, 10, 0), (10, 3, 1440, 0, 0), (12, 30, 1440, 54, 0), (13, 30, 1440, 0, 0)
          ) as t (instance_id, days, samples, down, down_age), range(31) as d (age)
          where age < days
    expect:
      format: csv
      rows: |
        instance_name,slo_status,error_budget_remaining_pct,downtime_minutes,expected_hours,coverage_pct,avg_ping_ms
        down 31 days ago,meets,100,0,720,100,2
        down 30 days ago,breach,-0.463,217,720,100,2
        budget just spent,at_risk,0,216,720,100,2
        over 20% left,meets,20.3704,172,720,100,2
        under 20% left,at_risk,19.9074,173,720,100,2
        80% covered,meets,100,0,720,80,2
        under 80%,insufficient_coverage,,0,720,76.67,2
        "little seen, budget spent",breach,-0.463,217,720,6.67,2
        "little seen, all of it bad",insufficient_coverage,,10,720,1.39,2
        new,meets,100,0,72,100,2
        never probed,insufficient_coverage,,,720,0,
        own target,breach,-25,54,720,100,2
        registered since,insufficient_coverage,,,0,,
