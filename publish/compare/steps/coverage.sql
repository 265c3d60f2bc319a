-- What each source table gave on the days of each period.
select
    side,
    latest_id as instance_id,
    table_name,
    dt,
    archived_rows,
    reason,
    archived_rows / nullif(samples, 0) as rows_per_batch
from $days(fct_coverage_daily)
