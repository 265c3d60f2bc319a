select dt
from {{ source('archive', 'published_days') }}
