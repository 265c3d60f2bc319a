"""All that the lake knows of one query id, on each instance that has it."""

from collections import defaultdict

from duckdb import DuckDBPyConnection

from elt.errors import UsageError
from elt.names import unknown_name
from lakehouse.answers.queries.search import STORED, SUMS, Period, Row, fetch, known_queries, query_days
from publish.selection import Chosen

_SHORTEST_PREFIX = 6
_DAY_SUMS = f"{SUMS}, sum(latency_calls) as latency_calls"


def find_id(con: DuckDBPyConnection, chosen: Chosen, given: str) -> str:
    """The id as the lake spells it. Another case will do, and so will the start of a long id."""
    wanted = given.strip().rstrip("…")
    candidates = fetch(
        con,
        f"""
        select query_id, bool_or({chosen.condition()}) as is_chosen, min(instance_name) as instance_name,
            case
                when query_id = $id then 0
                when lower(query_id) = lower($id) then 1
                -- PostgreSQL's ids are numbers, and the start of a number is another number.
                when length($id) >= {_SHORTEST_PREFIX} and starts_with(lower(query_id), lower($id))
                    and try_cast(query_id as decimal(20, 0)) is null then 2
                else 3
            end as distance
        from dim_query join dim_instance using (instance_id)
        group by query_id
        order by distance, is_chosen desc, jaro_winkler_similarity(lower(query_id), lower($id)) desc, query_id
        limit 50
        """,
        id=wanted,
    )
    fitting = [each for each in candidates if each["distance"] < 3]
    if not fitting:
        known = (each["query_id"] for each in candidates if each["is_chosen"])
        raise unknown_name("The lake has no query with the id", given, known)
    if not (here := [each for each in fitting if each["is_chosen"]]):
        raise UsageError(
            f"Query {fitting[0]['query_id']} has not been seen on {chosen}, but it has on "
            f"{fitting[0]['instance_name']}. Leave out the filters to see every instance that has it."
        )
    best = [str(each["query_id"]) for each in here if each["distance"] == here[0]["distance"]]
    if len(best) > 1:
        raise UsageError(f"Several query ids start with {wanted}: {', '.join(best[:5])}. Give more of it.")
    return best[0]


def read_histories(con: DuckDBPyConnection, chosen: Chosen, given: str, period: Period) -> list[Row]:
    """One for each chosen instance that has the query, heaviest first."""
    query_id = find_id(con, chosen, given)
    days = query_days(f"{period.condition} and {chosen.condition()} and query_id = $id")
    histories = fetch(
        con,
        f"""
        select * exclude ({STORED}), date '{period.first}' as from_dt, date '{period.last}' as to_dt
        from (from ({known_queries(chosen)}) where query_id = $id)
        left join (select instance_id, {SUMS}, max(dt) as last_seen_dt from ({days}) group by instance_id)
            using (instance_id)
        order by total_time_ms desc nulls last, instance_name
        """,
        id=query_id,
    )
    until = f"date '{period.last}' + 1"
    parts = {
        "days": f"select instance_id, dt, {_DAY_SUMS} from ({days}) group by instance_id, dt order by dt",
        # A shift is filed under the newest of the ids that a text has had.
        "shifts": f"""
            select * exclude (instance_name, engine) from mart_query_shift
            where $id in (query_id, previous_query_id)
                and onset_at < {until} and coalesce(ended_at >= date '{period.first}', true)
            order by onset_at
        """,
        "traffic": f"""
            select * exclude (instance_name, engine, query_id) from mart_query_traffic
            where query_id = $id and since_dt < {until} order by since_dt
        """,
        "plans": f"""
            select latest_instance_id as instance_id, plan_hash, max(plan_shape) as plan_shape,
                min(first_captured_at) as first_captured_at, max(last_captured_at) as last_captured_at
            from dim_query_plan join dim_instance using (instance_id)
            where query_id = $id and first_captured_at < {until}
            group by latest_instance_id, plan_hash order by first_captured_at
        """,
        "plan_flips": f"""
            select * exclude (instance_name, engine, query_id, query_text) from mart_plan_regression
            where query_id = $id and {period.condition.replace("dt", "flip_dt")} order by flipped_at
        """,
        "findings": """
            select instance_id, finding_id, kind, severity, state from mart_findings
            where query_id = $id order by priority
        """,
        "same_text": f"""
            with known as ({known_queries(chosen)})
            select instance_id, other.query_id, other.first_seen_dt
            from known as own join known as other using (instance_id, stored_text)
            where own.query_id = $id and other.query_id != $id and not own.is_stored_masked
            order by other.first_seen_dt, other.query_id
        """,
    }
    for name, sql in parts.items():
        by_instance = defaultdict(list)
        for row in fetch(con, sql, id=query_id):
            by_instance[row.pop("instance_id")].append(row)
        for history in histories:
            history[name] = by_instance[history["instance_id"]]
    return histories
