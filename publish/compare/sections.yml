# The comparison's tables, for the terminal, the HTML page and Metabase. Each key is a step.
queries:
  title: Queries
  about: >-
    By their share of the change in database time per hour. A new query did not run in the earlier period, and a
    vanished one did not in the later.
  columns:
    status: [What, label]
    instance_name: [Instance, instance]
    change_ms_per_hour: [Change/h, duration]
    share_pct: [Share, change]
    calls_ms_per_hour: [By calls, duration]
    latency_ms_per_hour: [By latency, duration]
    before_calls_per_hour: [Calls/h before, count]
    after_calls_per_hour: [Calls/h after, count]
    before_avg_ms: [Mean before, latency]
    after_avg_ms: [Mean after, latency]
    title: [Query, code]
    query_id: [Query id, query_id]
  empty: No query was seen to run.

waits:
  title: Waits
  about: >-
    The mean number of sessions in each wait. PostgreSQL and MongoDB are sampled, so they give no times.
    Idle waits are left out.
  columns:
    instance_name: [Instance, instance]
    event_label: [Event]
    category_label: [Class]
    change_sessions: [Change, count]
    before_avg_sessions: [Sessions before, count]
    after_avg_sessions: [Sessions after, count]
    before_ms_per_hour: [Waited/h before, duration]
    after_ms_per_hour: [Waited/h after, duration]
    before_avg_wait_ms: [Each wait before, latency]
    after_avg_wait_ms: [Each wait after, latency]
  empty: None was seen.

plan_flips:
  title: Plan flips
  about: When DBTower saw the new plan. The verdict is on the 3 days around it.
  columns:
    period: [Period, label]
    flipped_at: [When, time]
    instance_name: [Instance, instance]
    verdict: [Verdict, status]
    title: [Query, code]
    query_id: [Query id, query_id]
    plans: [Plan, note]
  empty: None was seen.

config_changes:
  title: Config changes
  about: When DBTower noticed them, usually within an hour. Parameters that change all the time are left out.
  columns:
    period: [Period, label]
    changed_at: [When, time]
    instance_name: [Instance, instance]
    param_name: [Parameter]
    old_value: [From]
    new_value: [To]
  empty: None was seen.

restarts:
  title: Restarts
  about: Hours in which the query counters began again, or became another node's.
  columns:
    period: [Period, label]
    hour_at: [Hour, time]
    instance_name: [Instance, instance]
    kind: [What]
  empty: None was seen.

outages:
  title: Outages
  about: From a failed probe to the next successful one.
  columns:
    period: [Period, label]
    started_at: [From, time]
    instance_name: [Instance, instance]
    duration_minutes: [Length, minutes]
    kind: [Kind]
    outcome: [End]
  empty: None was seen.

marks:
  title: Marks
  about: Deploys and other events that `lakehouse mark` recorded.
  columns:
    period: [Period, label]
    marked_at: [When, time]
    mark_text: [Mark]
    applies_to: [For]
  empty: None was recorded.

table_growth:
  title: Table growth
  about: Sizes on each period's last UTC day. A table without one was not among the 200 largest, or did not exist.
  columns:
    instance_name: [Instance, instance]
    object_name: [Table]
    change_bytes: [Change, bytes]
    before_bytes: [Size before, bytes]
    after_bytes: [Size after, bytes]
    before_bytes_per_day: [Growth before, bytes_a_day]
    after_bytes_per_day: [Growth after, bytes_a_day]
  empty: No table was seen to change in size.

index_use:
  title: Index use
  about: Scans on the UTC days of each period. An index that is off the list is not among the 300 least used, or is gone.
  columns:
    status: [What, label]
    instance_name: [Instance, instance]
    table_name: [Table]
    index_name: [Index]
    before_scans_per_hour: [Scans/h before, count]
    after_scans_per_hour: [Scans/h after, count]
  empty: No index was seen in use.
