{#- The sentence of mart_index_verdict. -#}

{% macro index_reason() -%}
    case
        when verdict = 'in_use'
            then
                'Its counter was last seen to move on ' || last_used_dt
                || if(total_scans > 0, ', with ' || {{ count_text('total_scans', 'scan') }} || ' counted in ', ', in ')
                || {{ count_text('observation_days', 'observed day') }}
        when verdict = 'constraint_backed' then 'No scan was seen, but it enforces uniqueness and must stay'
        when last_scan_count is null then 'The engine gave no scan count for it, so its use is unknown'
        when verdict = 'insufficient_observation'
            then
                'No scan in ' || {{ count_text('observation_days', 'observed day') }} || ', but a verdict needs '
                || {{ number_text('index_min_days') }}
        else concat(
            'No scan in ' || {{ count_text('observation_days', 'observed day') }},
            ', and dropping it would free ' || {{ bytes_text('size_bytes') }},
            '; first check that no foreign key needs it and no replica reads it',
            if(engine = 'MONGODB', ', and that it is not unique or a TTL index, which MongoDB''s rows do not show', '')
        )
    end || '.'
{%- endmacro %}
