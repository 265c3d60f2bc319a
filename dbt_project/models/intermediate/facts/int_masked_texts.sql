{{ config(materialized='incremental', incremental_strategy='append') }}

with

wanted as (
    select distinct
        queries.text_hash,
        queries.engine
    from ({{ first_texts() }}) as queries
    {% if is_incremental() %}
        anti join {{ this }} using (text_hash, engine)
    {% endif %}
),

-- Without the plugin nothing is stored, and dim_query masks new texts whole until a build that has it.
masked as materialized (
    select
        text_hash,
        wanted.engine,
        {{ 'mask_literals(texts.query_text, wanted.engine)' if can_mask() else 'texts.query_text' }} as masked_text
    from wanted
    inner join {{ ref('int_query_texts') }} as texts using (text_hash)
    where {{ 'true' if can_mask() else 'false' }}
)

select
    text_hash,
    engine,
    masked_text,
    {{ statement_of('masked_text') }} as statement_text,
    md5_number(statement_text) as statement_hash
from masked
