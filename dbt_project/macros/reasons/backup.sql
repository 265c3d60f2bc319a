{#- The sentence of mart_backup_rpo. -#}

{% macro backup_reason() -%}
    concat(
        case full_status
            when 'no_backup_observed' then 'No usable full backup is on record (only those that DBTower runs are seen)'
            else
                'The last usable full backup is ' || {{ hours_text('gap_hours') }} || ' old, '
                || if(full_status = 'ok', 'within', 'over') || ' the ' || {{ hours_text('allowed_gap_hours') }}
                || ' allowed by ' || if(allowed_source = 'default', 'default', 'its ' || allowed_source)
        end,
        case last_attempt_at
            when last_success_at then null
            when last_unrestorable_at then '; the latest one failed verification'
            when last_failed_at then '; the latest attempt failed'
            when last_unsupported_at then '; the latest attempt was unsupported'
        end,
        case
            when full_status = 'breach' and unpublished_days > 0
                then '; ' || {{ count_text('unpublished_days', 'unpublished day') }} || ' may hold a newer one'
        end,
        case log_status
            when 'no_backup_observed' then '; log backups are expected and none has succeeded'
            when 'breach'
                then
                    '; the last log backup is ' || {{ hours_text('log_gap_hours') }} || ' old, over the '
                    || {{ hours_text('log_allowed_gap_hours') }} || ' allowed'
        end,
        '.'
    )
{%- endmacro %}
