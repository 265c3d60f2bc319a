{{ config(materialized='table') }}

select
    count(*) as samples,
    (select max(dt) from archive.published_days) as as_of_dt,
    (select max(value) from archive.targets) as target
from {{ ref('fct_samples') }}
