-- depends_on: {{ source('archive', 'build_days') }}
select
    own.dt,
    own.instance_id,
    own.id,
    own.calls,
    (select count(*) from archive.query_snapshot as eve where eve.dt = own.dt - 1) as rows_the_day_before
from archive.query_snapshot as own
where own.dt in (select dt from archive.build_days)
