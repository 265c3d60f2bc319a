{#- The sentence of mart_config_change, and that of mart_config_impact. -#}

{% macro config_change_reason() -%}
    param_name || case
        when is_noise
            then case noise_kind
                when 'state' then ' is changed by the server itself'
                when 'counter' then ' moves like a counter'
                when 'routine' then ' keeps returning to this value, as on a schedule'
                else ' changes on most collections'
            end || ', so it is taken for noise'
        when change_kind = 'ADDED' then ' appeared with the value ' || {{ quoted_value('new_value') }}
        when change_kind = 'REMOVED' then ' was ' || {{ quoted_value('old_value') }} || ' and is gone'
        else ' went from ' || {{ quoted_value('old_value') }} || ' to ' || {{ quoted_value('new_value') }}
    end || '.'
{%- endmacro %}


{% macro quoted_value(value) -%}
    concat('"', {{ shortened(value, 60) }}, '"')
{%- endmacro %}


{% macro value_change_text() -%}
    concat(
        'from ', if(old_value is null, 'unset', {{ quoted_value('old_value') }}),
        ' to ', if(new_value is null, 'unset', {{ quoted_value('new_value') }})
    )
{%- endmacro %}


{% macro config_impact_reason(window_days) -%}
    concat(
        case
            when change_source = 'config'
                then
                    'In the {{ window_days }} days after ' || change_key || ' changed ' || {{ value_change_text() }}
                    || ' on ' || dt
            when is_before_next_mark then 'Between ' || {{ mark_words() }} || ' and the next mark'
            else 'In the {{ window_days }} days after ' || {{ mark_words() }}
        end,
        ', ',
        case what_followed
            when 'followed_by_regression'
                then concat_ws(
                    ' and ', {{ count_text('regressed_after', 'plan') }} || ' regressed', {{ mix_latency_text() }}
                )
            when 'followed_by_plan_flip'
                then concat_ws(
                    ' and ', {{ count_text('plan_flips_after', 'plan') }} || ' flipped', {{ mix_latency_text() }}
                )
            when 'followed_by_latency_rise'
                then concat_ws(
                    ' and ',
                    {{ count_text('nullif(slowdowns_after, 0)', 'query', 'queries') }} || ' slowed down within a day',
                    {{ mix_latency_text() }}
                )
            when 'followed_by_latency_fall' then {{ mix_latency_text() }}
            when 'followed_by_size_growth'
                then
                    'the tables grew from ' || {{ bytes_text('before_bytes') }} || ' to '
                    || {{ bytes_text('after_bytes') }} || ', ' || {{ number_text('size_beyond_trend_pct') }}
                    || '% beyond their earlier trend'
            when 'no_signal'
                then 'no plan flipped' || if(is_cut_short, ' before the next mark', '') || ' and ' || {{ mix_latency_text() }}
            else case
                when is_unfinished
                    then 'which are not over, no plan has flipped ' || if(is_cut_short, 'before the next mark', 'yet')
                when is_unmeasured then 'latency is still to be measured, by one of the next daily runs'
                else 'too few calls can be compared'
            end
        end,
        '; the queries hurt most are ' || hurt_queries,
        case
            when other_onset_at is not null
                then
                    '; but that slowdown began at ' || {{ hour_text('other_onset_at') }} || ', '
                    || if(other_onset_at < changed_at, 'before this change', 'after a later change')
            when is_inconclusive then '; but marks are too frequent here to tie that to this one'
            when is_brief then '; but it rose by less on most of those days'
            when starts_with(correlation, 'followed_by') then concat(
                '; this is a correlation, not proof of cause',
                ', with ' || {{ count_text('nullif(other_changes_nearby, 0)', 'other change') }} || ' within a week'
            )
        end,
        '.'
    )
{%- endmacro %}


{% macro mark_words() -%}
    'the mark "' || {{ shortened('change_key', 80) }} || '" at ' || {{ hour_text('changed_at') }}
{%- endmacro %}


{% macro mix_latency_text() -%}
    case
        when has_latency and not is_unfinished and not is_before_next_mark
            then
                'latency at a fixed query mix went from ' || {{ duration_text('before_latency_ms') }} || ' to '
                || {{ duration_text('after_latency_ms') }} || ' (' || {{ number_text('latency_ratio', 2) }} || '×)'
    end
{%- endmacro %}
