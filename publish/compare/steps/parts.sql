-- The parts of the change, one a row.
select * from (
    select
        unnest([
            if(calls_ms_per_hour < 0, 'fewer calls', 'more calls'),
            if(latency_ms_per_hour < 0, 'faster calls', 'slower calls'),
            'new queries',
            'vanished queries',
            'queries that entered or left the list'
        ]) as part,
        unnest([calls_ms_per_hour, latency_ms_per_hour, new_ms_per_hour, vanished_ms_per_hour, list_ms_per_hour])
            as part_ms_per_hour
    from database_time
    where instances_compared > 0
)
where part_ms_per_hour != 0 or part not like '% the list'
