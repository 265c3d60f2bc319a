{#- The sentences of mart_index_verdict. -#}

{% macro index_reason(window_days) -%}
    {%- set where_used = "if(node_count > 1 or last_used_on != instance_name, ', on ' || last_used_on, '')" -%}
    if(family_size > 1, 'Judged as one of ' || family_size || ' partitions'' indexes. ', '')
    || case verdict
        when 'in_use'
            then concat(
                'Last used on ', used_dt, {{ where_used }},
                if(
                    total_scans > 0,
                    ', with ' || {{ count_text('total_scans', 'scan') }} || ' counted here in '
                    || {{ count_text('bit_count(counted_days)', 'observed day') }},
                    ''
                )
            )
        when 'constraint_backed' then 'No recent scan was seen, but it enforces uniqueness and must stay'
        when 'rarely_used'
            then concat(
                'Rarely used: no scan was seen in the last {{ window_days }} days, but it was used on ', used_dt,
                {{ where_used }}
            )
        when 'insufficient_observation' then doubt_text
        else concat(
            'No scan in ', {{ count_text('fewest_days', 'observed day') }},
            if(cluster_name is null, '', ' on ' || nodes_watched),
            ', and dropping ' || if(family_size > 1, 'them', 'it') || ' would free ' || {{ bytes_text('family_bytes') }},
            '; first check that no foreign key needs it and no ', if(cluster_name is null, '', 'other '), 'replica reads it',
            if(engine = 'MONGODB', ', and that it is not unique or a TTL index, which MongoDB''s rows do not show', '')
        )
    end || '.'
{%- endmacro %}


{% macro index_doubt() -%}
    case doubt
        when 'no_list' then instance_name || ' has sent no list of indexes lately, so its use there is unknown'
        when 'left_off'
            then 'It has been left off the 300 least used indexes of ' || instance_name || ', so it may be in use there'
        when 'partitions_left_off'
            then instance_name || ' lists only its 300 least used indexes, so a partition in use may be missing'
        when 'not_listed' then instance_name || ' lists its table but not this index, so its use there is unknown'
        when 'no_count' then instance_name || ' gave no scan count for it, so its use is unknown'
        when 'too_few_days'
            then
                'No scan in ' || {{ count_text('days_watched', 'observed day') }} || ' on ' || instance_name
                || ', but a verdict needs ' || {{ number_text('index_min_days') }}
    end
{%- endmacro %}
