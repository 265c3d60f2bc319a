"""What a card cannot speak of, so that an empty card is never taken for an all-clear.

Each function gives SQL that still has the shorthands of `publish.dashboards.sql`.
"""

import re

from elt.sql import literal
from publish.dashboards.model import Card

_INSTANCES = "(from dim_instance where instance_id = latest_instance_id $fleet)"
_DATA = {
    "health_sample": "health probes",
    "query_snapshot": "queries",
    "wait_event_snapshot": "waits",
    "size_snapshot": "sizes",
    "index_usage_snapshot": "index usage",
    "config_snapshot": "settings",
}
_NAMES_SHOWN = 5


def unobserved(card: Card) -> str:
    """A row for each chosen instance that the card cannot speak of on the newest published day.

    `caveat` names the instance and `why` does not. `is_partial` says that it lacks only some of the data.
    """
    tables = ", ".join(map(literal, card.rests_on)) or "null"
    # PostgreSQL reports waits only while a session is active, so it is never expected to.
    lacking = f"""
        select
          instance_id,
          count(*) < {len(card.rests_on)} as has_some,
          concat_ws(
            '; ',
            'DBTower collects no ' || {_listed("status = 'not_expected'")} || ' from it',
            'no ' || {_listed("is_unobserved")} || ' on the newest day'
          ) as lack
        from mart_collection
        where table_name in ({tables}) and status <> 'collected'
          and not (engine = 'POSTGRESQL' and table_name = 'wait_event_snapshot')
        group by instance_id"""
    is_off = "not collection_enabled" if card.rests_on else "false"
    gone = f"""
        case when is_retired then 'it was deleted from DBTower' when {is_off} then 'its collection is off' end
    """
    return _with_reasons(card, lacking, gone)


def unobserved_on_dates(card: Card) -> str:
    """As `unobserved`, for the days that a dated card covers. A held day was not observed."""
    tables = ", ".join(f"({literal(name)}, {literal(_DATA[name])})" for name in card.rests_on)
    oldest = "(select min(dt) from pipeline_published_days)"
    first = f"$first_day({default_days(card) or 100_000})"
    days = f"least($last_day, $newest_day) - greatest({first}, {oldest}) + 1"
    is_short = "days between 1 and expected - 1"
    lacking = f"""
        select
          instance_id,
          max(days) > 0 as has_some,
          if(
            has_some,
            concat_ws(
              '; ',
              'no ' || {_listed("days = 0")},
              if(count(*) > 2, 'some data', {_listed(is_short)}) || ' on only '
                || min(days) filter (where {is_short}) || ' of ' || max(expected) || ' days'
            ),
            concat(
              'no ', if(count(*) > 2, 'data', {_listed("true")}), ' on these days',
              if(bool_or(is_retired or collection_enabled), '', ', and its collection is off')
            )
          ) as lack
        from (
          select instance_id, is_retired, collection_enabled, data_label, expected, count(distinct dt) as days
          from {_INSTANCES}
          cross join (select {days} as expected)
          cross join (values {tables or "('', null::varchar)"}) as needed (table_name, data_label)
          left join (
            from $facts(fct_coverage_daily)
            where (archived_rows > 0 or reason = 'idle') and dt between {first} and $last_day $fleet
          ) using (instance_id, table_name)
          where data_label is not null
          group by all
        )
        group by instance_id
        having min(days) < greatest(max(expected), 1)"""
    return _with_reasons(card, lacking, "null")


def why_empty(card: Card) -> str:
    """An expression that says why the card has no rows, what was looked at, and what could not be."""
    if not card.rests_on and card.judged is None:
        return literal(card.empty)
    return f"""(
        with missing as ({unobserved_on_dates(card) if card.dates else unobserved(card)}),
        reasons as (
          select is_partial, why, list(instance_name order by instance_name) as names
          from missing
          group by all
        )
        select concat_ws(
          ' ',
          if(chosen_count = 0, 'No instance matches the filters.', null),
          {literal(card.empty)} || ' Looked at ' || nullif(seen, 0) || ' instance' || if(seen = 1, '.', 's.'),
          'Not observed: ' || ({_by_reason("not is_partial")}) || '.',
          'Partly observed: ' || ({_by_reason("is_partial")}) || '.'
        )
        from (
          select
            count(*) as chosen_count,
            count(*) - (select count(*) from missing where not is_partial) as seen
          from {_INSTANCES}
        ))"""


def default_days(card: Card) -> int | None:
    """How many days the card covers while the date filters are unset, if not all."""
    period = re.search(r"\$period\([\w, ]+, (\d+)\)", card.sql)
    return int(period[1]) if period else None


def _with_reasons(card: Card, lacking: str, gone: str) -> str:
    is_judged = f"instance_id in (select instance_id from ({card.judged.strip()}))" if card.judged else "true"
    unjudged = f"if({is_judged}, null, {literal(card.unjudged)})"
    return f"""
        select
          instance_id,
          instance_name,
          coalesce(whole, lack) as why,
          'Not observed on ' || instance_name || ': ' || why || '.' as caveat,
          whole is null as is_partial
        from (
          select *, coalesce({gone}, if(has_some, null, lack), {unjudged}) as whole
          from {_INSTANCES} left join ({lacking}) using (instance_id)
        )
        where why is not null
        order by instance_name"""


def _listed(condition: str) -> str:
    return f"string_agg(data_label, ', ' order by data_label) filter (where {condition})"


def _by_reason(condition: str) -> str:
    more = f"nullif(greatest(len(names) - {_NAMES_SHOWN}, 0), 0)"
    names = f"array_to_string(names[:{_NAMES_SHOWN}], ', '), ' and ' || {more} || ' more'"
    listed = f"string_agg(concat({names}, ' (', why, ')'), '; ' order by why)"
    return f"select {listed} from reasons where {condition}"
