title: Capacity
question: When must an instance grow, and what could go?
cards:
  capacity:
    title: What fills up when
    about: Each instance's present pace, carried forward to its limit. Where purges recur, its peaks. Soonest first.
    sql: |
      select
        *,
        if(risk_flag = 'learning', null, slope_bytes_per_day) as growth_bytes_per_day,
        format('{:,}', cast(round(days_to_threshold_earliest) as bigint)) as earliest,
        format('{:,}', cast(round(days_to_threshold_latest) as bigint)) as latest,
        case
          when risk_flag = 'exceeded' or threshold_dt is null or earliest = latest then null
          else earliest || coalesce(' to ' || latest, ' or more')
        end as days_span
      from mart_capacity_forecast
      where true $fleet
      order by risk_flag <> 'exceeded', since_dt is null, days_to_threshold nulls last, slope_bytes_per_day desc,
        instance_name
    columns:
      risk_flag: [Outlook, status]
      instance_name: [Instance, instance]
      since_dt: [Since, day]
      current_bytes: [Size, bytes]
      limit_bytes: [Limit, bytes]
      growth_bytes_per_day: [Growth, bytes_a_day]
      threshold_dt: [Full on, day]
      days_to_threshold: [Time left, days]
      days_span: [Range in days, label]
      reason: [Why, note]
    opens: instance_size
    empty: There is no size to carry forward.
    rests_on: [size_snapshot]

  growth_by_month:
    title: Growth by month
    about: The tables' size, from the end of the month before, or else its first measure. Largest growth first.
    when: past
    dates: [month, last_dt]
    sql: |
      with months as (
        select
          instance_id,
          month,
          least(last_day(min(dt)), $newest_day) as last_dt,
          count(distinct dt) as days_measured,
          arg_max(total_bytes, captured_at) as last_bytes,
          if(lag(month) over in_order = month - interval 1 month, lag(last_bytes) over in_order, null) as carried_bytes,
          coalesce(carried_bytes, arg_min(total_bytes, captured_at)) as first_bytes,
          if(days_measured > 1 or carried_bytes is not null, last_bytes - first_bytes, null) as growth_bytes
        from (select *, cast(date_trunc('month', dt) as date) as month from $facts(fct_instance_size_daily))
        where true $fleet
        group by instance_id, month
        window in_order as (partition by instance_id order by month)
      )
      select months.*, instance_name
      from months join dim_instance using (instance_id)
      where true $period(month, last_dt, 90)
      order by month desc, growth_bytes desc nulls last, instance_name
    columns:
      instance_name: [Instance, instance]
      month: [Month, month]
      first_bytes: [At first, bytes]
      last_bytes: [At last, bytes]
      growth_bytes: [Growth, bytes]
      days_measured: [Days measured, count]
    opens: instance_size
    empty: No size was measured in these months.
    rests_on: [size_snapshot]

  unused_indexes:
    title: Indexes that could go
    about: Not scanned on any node while watched, and not unique. Each one's finding has the statement to check it first.
    sql: |
      select
        *,
        if(family_size > 1, table_family, table_name) as tables,
        if(family_size > 1, index_family, index_name) as indexes
      from mart_index_verdict
      where verdict = 'candidate_unused' and is_first_of_family and not is_too_small $fleet
      order by family_bytes desc nulls last, instance_name, table_name, index_name
    columns:
      instance_name: [Instance, instance]
      tables: [Table]
      indexes: [Index]
      unused_since_dt: [No scan since, day]
      family_bytes: [To gain, bytes]
      reason: [Why, note]
    opens: instance_indexes
    empty: Every index that was watched for long enough is used, backs a constraint or is too small to matter.
    judged: from mart_index_verdict where verdict <> 'insufficient_observation'
    unjudged: no index was watched for long enough, or its cluster's indexes are listed under another node
    rests_on: [index_usage_snapshot]
