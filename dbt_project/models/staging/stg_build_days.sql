select dt
from {{ source('archive', 'build_days') }}
