-- The open episodes. The rule for each kind of finding is in macros/findings/.
select
    priority,
    severity,
    kind,
    instance_id,
    instance_name,
    engine,
    subject,
    status,
    reason,
    evidence,
    action,
    query_id,
    source_table,
    as_of_dt,
    since_dt,
    finding_id,
    first_seen_dt,
    state,
    worsened_dt,
    if(state = 'acknowledged', ack_reason, null) as ack_reason,
    if(state = 'acknowledged', ack_until_dt, null) as ack_until_dt,
    team_label,
    environment,
    region,
    cluster_label
from {{ ref('mart_finding_history') }}
where resolved_dt is null
order by priority
