{#- One for each cluster: its gravest trouble, under the node to look at. The reason names the rest. -#}
{% macro backup_findings() -%}
    with

    troubles as (
        select
            backups.*,
            instances.cluster_key,
            -- A cluster's section in the targets applies to every engine that has the label.
            backups.cluster_name is not null
            and count(distinct backups.engine) over (partition by backups.cluster_name) = 1 as has_own_section,
            -- By the policy's own pace, only one run is missing. A target is the user's word, and gets no such grace.
            max(instances.log_backup_gap_hours) over (partition by instances.cluster_key) is null
            and log_gap_hours <= 1.5 * log_allowed_gap_hours as is_one_log_missed,
            case
                when overdue_since_at is not null and not is_run_by_dbtower then 'not_run'
                when overdue_since_at is not null and full_status != 'ok' then 'full'
                when problem != 'failures' and problem_backup_type != 'LOG' then problem
                when overdue_since_at is not null then 'log'
                else problem
            end as trouble,
            trouble in ('empty', 'small', 'failures') as is_problem
        from {{ ref('mart_backup_rpo') }} as backups
        inner join {{ ref('int_instance_targets') }} as instances using (instance_id)
        where list_position(instances.ignored_kinds, 'backup') is null
    )

    select
        instance_id,
        'backup' as kind,
        'mart_backup_rpo' as source_table,
        if(trouble = 'log' or (is_problem and problem_backup_type = 'LOG'), 'Log backup', 'Full backup') as subject,
        if(is_problem, problem, rpo_status) as status,
        reason,
        {{ backup_finding_words() }},
        cast(if(is_problem, problem_since_at, overdue_since_at) as date) as since_dt,
        case
            when trouble = 'not_run' then 30.5
            when trouble = 'full' then 10
            when trouble = 'small' and coalesce({{ is_beyond_compression('problem_bytes') }}, true) then 10
            when trouble = 'failures' then 24.5
            when trouble = 'log' and is_one_log_missed then 30.4
            else 20
        end as tier,
        case trouble
            when 'full' then coalesce(gap_hours / allowed_gap_hours, 1e9)
            when 'log' then coalesce(log_gap_hours / log_allowed_gap_hours, 1e9)
            else coalesce(failures, 1)
        end as weight,
        true as is_of_cluster,
        case trouble when 'full' then gap_hours when 'log' then log_gap_hours end as measure,
        -- A backup that only grows older is the same trouble.
        cast('infinity' as double) as worse_ratio,
        case trouble when 'full' then 3 when 'empty' then 2 when 'small' then 2 when 'log' then 1 else 0 end as step
    from troubles
    where trouble is not null
    qualify row_number() over (
        partition by cluster_key order by instance_name is distinct from backup_instance_name, instance_id
    ) = 1
{%- endmacro %}


{% macro backup_finding_words() -%}
    case trouble
        when 'not_run' then 'none by DBTower'
        when 'empty' then 'empty'
        when 'small' then concat({{ bytes_text('problem_bytes') }}, ', usually ' || {{ bytes_text('usual_bytes') }})
        when 'failures' then failures || ' failures in a row'
        else coalesce({{ hours_text("if(trouble = 'log', log_gap_hours, gap_hours)") }} || ' old', 'none on record')
    end as evidence,
    case
        when trouble = 'not_run' then 'Give it a backup policy in DBTower.'
        when trouble = 'failures' then 'Find the cause in DBTower''s backup history, and verify the backup that worked.'
        when trouble = 'full' and allowed_source = 'default'
            then 'It has no enabled policy for full backups. Give it one in DBTower, then take a backup and verify it.'
        when is_problem or (trouble = 'full' and problem in ('empty', 'small'))
            then
                'Copy the earlier backups before DBTower expires them, '
                || 'and restore the latest to a scratch server to see what it holds.'
        else 'Find the cause in DBTower''s backup history, then take a backup and verify it.'
    end || if(
        trouble = 'not_run' or (trouble = 'full' and allowed_source = 'default'),
        ' If another tool backs it up, ' || {{ how_to_ignore(
            'backup', "if(has_own_section, 'clusters', 'instances')", 'if(has_own_section, cluster_name, instance_name)'
        ) }},
        ''
    ) as action
{%- endmacro %}
