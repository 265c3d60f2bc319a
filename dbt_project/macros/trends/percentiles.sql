{#-
What quantile_cont gives, for more amounts than fit in memory. It counts them in narrow bands, and then sorts only
the bands in which a percentile lies.

amounts  a relation with `amount` and the column `key`. It is read twice, and only the first read has a filter:
         DuckDB would keep the rows of two like reads in memory.
shares   the name of each column to return, and its share from 0 to 1
-#}
{% macro percentiles_of(amounts, key, shares) %}
{%- set band = 'cast(64 * ln(if(amount < 1e-9, 1e-9, amount)) as integer)' -%}

with

bands as materialized (
    select
        {{ key }},
        {{ band }} as band,
        count(*) as in_band,
        sum(in_band) over (partition by {{ key }} order by band) - in_band as below_band,
        sum(in_band) over (partition by {{ key }}) - 1 as last_place
    from {{ amounts }}
    where amount is not null
    group by {{ key }}, band
),

-- Places count from zero. A percentile lies between the amounts at the two whole places around its own.
wanted as (
    select * from bands
    where
        {% for share in shares.values() %}
            last_place * {{ share }} between below_band - 1 and below_band + in_band {{ 'or' if not loop.last }}
        {% endfor %}
),

placed as (
    select
        {{ key }},
        amount,
        last_place,
        below_band + sum(count(*)) over (partition by {{ key }}, band order by amount) as up_to_here
    from (select *, {{ band }} as band from {{ amounts }})
    inner join wanted using ({{ key }}, band)
    group by {{ key }}, band, amount, below_band, last_place
)

select
    {% for name, share in shares.items() %}
        {%- set place = 'cast(last_place as double) * ' ~ share -%}
        {%- set lower = 'min(amount) filter (where up_to_here > floor(' ~ place ~ '))' -%}
        {%- set upper = 'min(amount) filter (where up_to_here > ceil(' ~ place ~ '))' -%}
        {{ lower }} * (1 - ({{ place }}) % 1) + {{ upper }} * (({{ place }}) % 1) as {{ name }},
    {% endfor %}
    {{ key }}
from placed
group by {{ key }}, last_place
{% endmacro %}
