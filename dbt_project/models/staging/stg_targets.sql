select
    instance_name,
    key,
    value
from {{ source('archive', 'targets') }}
