{#- The sentence of mart_weekly_ops_report. -#}

{% macro weekly_report_reason() -%}
    case
        when attention.findings is null then 'No verdict calls for attention.'
        when attention.findings = 1 then 'One finding: ' || attention.most_urgent || '.'
        else attention.findings || ' findings, the most urgent being ' || attention.most_urgent || '.'
    end
{%- endmacro %}
