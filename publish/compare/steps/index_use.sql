-- Scans are daily, so these are the rates of the UTC days that the periods touch.
with

rates as (
    select
        side,
        latest_id as instance_id,
        table_name,
        index_name,
        3600 * cast(sum(delta_scans) as double) / nullif(sum(observed_seconds), 0) as scans
    from $days(fct_index_daily)
    group by all
),

pairs as (
    select
        instance_id,
        instance_name,
        table_name,
        index_name,
        case
            when count(b.side) over whole = 0 or count(a.side) over whole = 0 then 'not compared'
            -- DBTower lists the 300 least used. An index that is missing may be busy, or may not exist.
            when b.side is null then 'entered the list'
            when a.side is null then 'left the list'
            when b.scans is null or a.scans is null then 'not compared'
            when b.scans = 0 and a.scans > 0 then 'came into use'
            when a.scans = 0 and b.scans > 0 then 'fell out of use'
            when a.scans > 1.2 * b.scans then 'used more'
            when b.scans > 1.2 * a.scans then 'used less'
            else 'steady'
        end as status,
        b.scans as before_scans_per_hour,
        a.scans as after_scans_per_hour
    from (from rates where side = 'before') as b
    full join (from rates where side = 'after') as a using (instance_id, table_name, index_name)
    inner join instances using (instance_id)
    window whole as (partition by instance_id)
)

from pairs
where before_scans_per_hour > 0 or after_scans_per_hour > 0 or status like '% the list'
order by
    status = 'not compared',
    status = 'steady',
    abs(coalesce(after_scans_per_hour, 0) - coalesce(before_scans_per_hour, 0)) desc,
    instance_name, table_name, index_name
