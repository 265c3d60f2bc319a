-- The two periods and the time between them, in which the cause of a difference often lies.
select side as period, started_at as from_at, ended_at as to_at from periods
union all
select 'between', min(ended_at), max(started_at) from periods
