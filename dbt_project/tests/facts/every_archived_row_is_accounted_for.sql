with

audited as (
    select * from {{ ref('fct_row_audit_daily') }}
    where {{ is_build_day('dt') }}
),

-- The gate's own count of the archive's objects. It has none for the event tables.
gated as (
    select
        dt,
        table_name,
        sum(archived_rows) as archived_rows
    from {{ ref('fct_coverage_daily') }}
    where {{ is_build_day('dt') }}
    group by dt, table_name
)

select
    dt,
    table_name
from audited
full join gated using (dt, table_name)
where coalesce(gated.archived_rows, audited.archived_rows) != coalesce(used_rows + duplicate_rows + rejected_rows, 0)
