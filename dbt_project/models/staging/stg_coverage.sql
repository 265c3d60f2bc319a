select
    dt,
    table_name,
    instance_id,
    engine,
    archived_rows,
    samples,
    expected_seconds,
    observed_seconds,
    status,
    reason
from {{ source('archive', 'coverage') }}
