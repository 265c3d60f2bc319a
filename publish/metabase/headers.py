"""The card at the top of each dashboard, which says what is shown. The report has headings instead."""

from dataclasses import replace

from publish.dashboards.model import Card, Column, Dashboard, Display, Kind, Scope, Stroke, When
from publish.dashboards.observed import unobserved, unobserved_on_dates
from publish.metabase.statements import INSTANCE_HEADER


def _columns(**labels: tuple[str, Kind]) -> tuple[Column, ...]:
    return tuple(Column(name, label, kind, Stroke.LINE) for name, (label, kind) in labels.items())


# Held days are counted as on the Pipeline dashboard.
_STATE_OF_THE_LAKE = """(
    select concat_ws(
      ' ',
      'Verdicts are as of ' || $newest_day || '.',
      if(days_behind > 0, 'That is ' || days_behind + 1 || ' days ago, so they are out of date.', null),
      if(held > 0, format('{} of these days {} held.', held, if(held = 1, 'is', 'are')), null),
      if(days_behind > 0 or held > 0, 'The Pipeline dashboard says why, and what to do.', null)
    )
    from (
      select current_date - $newest_day - 1 as days_behind, count(*) as held
      from pipeline_day_status
      where state = 'held' $dates(dt)
    ))"""

_FLEET = Card(
    key="fleet_header",
    title="What is shown",
    about="The instances that the filters leave, and how fresh the numbers are. Days are UTC.",
    display=Display.FACTS,
    sql=f"""
        select
          count(*) filter (where not is_retired) as instances,
          count(*) filter (where not is_retired and not collection_enabled) as switched_off,
          {_STATE_OF_THE_LAKE} as lake
        from dim_instance
        where instance_id = latest_instance_id $fleet""",
    columns=_columns(
        instances=("Instances", Kind.COUNT),
        switched_off=("With collection off", Kind.COUNT),
        lake=("Freshness", Kind.NOTE),
    ),
    empty="",
)

# Stands for every card of the page, to find what they cannot speak of.
_ALL_DATA = replace(
    _FLEET,
    sql="$period(dt, 90)",
    rests_on=("health_sample", "query_snapshot", "wait_event_snapshot", "size_snapshot", "config_snapshot"),
)

_INSTANCE = Card(
    key=INSTANCE_HEADER,
    title="This instance",
    about="The most urgent one that the filters leave. A card with nothing to show is hidden.",
    display=Display.FACTS,
    scope=Scope.INSTANCE,
    sql=f"""
        select
          *,
          concat_ws(
            ' ',
            {_STATE_OF_THE_LAKE},
            (
              select if(is_partial, 'Partly', 'Not') || ' observed: ' || why || '.'
              from ({unobserved_on_dates(_ALL_DATA)})
            ),
            (select 'Now ' || why || '.' from ({unobserved(_ALL_DATA)}) where not is_partial),
            if(
              exists (from dim_instance where instance_name = this.instance_name and engine <> this.engine),
              'An instance of another engine has had this name too. The Engine filter chooses between them.',
              null
            )
          ) as notes
        from dim_instance as this
        where true $fleet""",
    columns=_columns(
        instance_name=("Instance", Kind.TEXT),
        engine=("Engine", Kind.ENGINE),
        team_label=("Team", Kind.TEXT),
        environment=("Environment", Kind.TEXT),
        region=("Region", Kind.TEXT),
        cluster_label=("Cluster", Kind.TEXT),
        notes=("Notes", Kind.NOTE),
    ),
    empty="No instance matches the filters.",
)

_QUERY = Card(
    key="query_header",
    title="This query",
    about="The most urgent one that the filters leave, with its whole text.",
    display=Display.TABLE,
    scope=Scope.QUERY,
    rows=3,
    sql="""
        select
          instance_name,
          query_id,
          min(first_seen_dt) as first_seen_dt,
          arg_max(masked_text, first_seen_dt) as query_text
        from $facts(dim_query) join dim_instance using (instance_id)
        where true $fleet $query
        group by all""",
    columns=_columns(
        instance_name=("Instance", Kind.INSTANCE),
        query_text=("Text", Kind.CODE),
        query_id=("Query id", Kind.LABEL),
        first_seen_dt=("First seen", Kind.DAY),
    ),
    empty="No query matches the filters. `lakehouse queries TEXT` finds a query's id.",
)


def header(board: Dashboard) -> tuple[Card, ...]:
    """None for the pipeline's own, or for one that does not go by the date filters."""
    if board.apart or not any(card.dates or card.when is When.NOW for card in board.cards):
        return ()
    return ({Scope.FLEET: _FLEET, Scope.INSTANCE: _INSTANCE, Scope.QUERY: _QUERY}[board.scope],)
