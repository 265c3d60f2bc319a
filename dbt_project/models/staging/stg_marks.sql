{{ config(materialized='view') }}

select
    mark_id,
    marked_at,
    mark_text,
    applies_to,
    from_json(filters, '[{"name": "varchar", "value": "varchar"}]') as filters,
    recorded_at,
    recorded_by
from {{ source('archive', 'marks') }}
