select
    dt,
    table_name
from {{ ref('fct_row_audit_daily') }}
where {{ is_build_day('dt') }} and archived_rows != used_rows + duplicate_rows + rejected_rows
