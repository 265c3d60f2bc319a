"""Which queries get a page, and their texts. The report reads query texts nowhere else."""

from dataclasses import dataclass

from publish.report import units
from publish.report.reader import CHOSEN_INSTANCES, CHOSEN_QUERIES, Reader

# An instance's id and a query's.
QueryKey = tuple[int, str]

HEAVIEST_OF_INSTANCE = 50
# More days of history, over all queries, than the file could hold. Reading them would be wasted.
_MOST_QUERY_DAYS = 1_100_000


@dataclass(frozen=True)
class Query:
    title: str
    text: str
    # Database time in the file's days. None if it has no sample in them.
    total_ms: float | None


def choose_queries(reader: Reader) -> tuple[list[QueryKey], int]:
    """The queries that deserve a page, the most deserving first, and how many were seen in all.

    Each instance's heaviest comes first, then those with a finding, then each instance's second and so on.
    A query goes by its best rank in all the days, in the last week or, two places later, in any month.
    Those that changed speed or plan follow the fifth.
    """
    reader.rows(
        f"""
        create or replace temp table report_query_ranks as
        with periods as (
            select
                latest_instance_id as instance_id,
                query_id,
                date_trunc('month', dt) as month,
                nullif(dt > date '{reader.last}' - 7, false) as last_week,
                grouping(month, last_week) = 3 as is_whole,
                cast(sum(delta_total_time_ms) as double) as total_ms,
                count(*) as days
            from fct_query_daily join {CHOSEN_INSTANCES} using (instance_id)
            where {reader.within("dt")}
            group by latest_instance_id, query_id, grouping sets ((month), (last_week), ())
            having is_whole or month is not null or last_week
        ),
        places as (
            select *, row_number() over (
                partition by instance_id, month, last_week order by total_ms desc nulls last, query_id
            ) + if(month is null, 0, 2) as place
            from periods
            union all by name
            select instance_id, query_id, 1.5 as place from mart_findings where {not reader.is_past}
            union all by name
            select instance_id, query_id, 5.5 as place from mart_query_shift
            where {reader.within("onset_at::date")}
            union all by name
            select instance_id, query_id, 5.5 as place from mart_plan_regression
            where {reader.within("flip_dt")}
            union all by name
            select instance_id, query_id, 5.5 as place from mart_query_regression
            where is_regression and {not reader.is_past}
            union all by name
            select instance_id, query_id, 10.5 as place from mart_query_quarterly
            where quarter_start <= date '{reader.last}' qualify quarter_start = max(quarter_start) over ()
        )
        select
            instance_id, query_id, min(place) as place,
            max(total_ms) filter (is_whole) as total_ms, coalesce(max(days), 0) as days
        from places
        where query_id is not null and instance_id in (select instance_id from {CHOSEN_INSTANCES})
        group by all
        """
    )
    deserving = f"""
        from report_query_ranks
        where place <= {HEAVIEST_OF_INSTANCE}
        window in_order as (order by place, total_ms desc nulls last, instance_id, query_id)
        qualify place <= 1.5 or sum(days) over in_order <= {_MOST_QUERY_DAYS}
        order by row_number() over in_order
    """
    reader.rows(f"create or replace temp table {CHOSEN_QUERIES} as select instance_id, query_id {deserving}")
    [seen] = reader.rows("select count(*) as queries from report_query_ranks")
    chosen = reader.rows(f"from {CHOSEN_QUERIES}")
    return [(row["instance_id"], row["query_id"]) for row in chosen], seen["queries"]


def read_queries(reader: Reader, keys: set[QueryKey]) -> dict[QueryKey, Query]:
    """After `choose_queries`. A query whose text was never sent goes by its id."""
    import pyarrow

    wanted = pyarrow.table(
        {
            "instance_id": pyarrow.array([instance for instance, _ in keys], pyarrow.int64()),
            "query_id": pyarrow.array([query for _, query in keys], pyarrow.string()),
        }
    )
    reader.con.register("report_wanted", wanted)
    rows = reader.rows(
        f"""
        with texts as (
            select latest_instance_id as instance_id, query_id, title, masked_text
            from dim_query join {CHOSEN_INSTANCES} using (instance_id)
            qualify row_number() over (
                partition by latest_instance_id, query_id order by masked_text is null, first_seen_dt desc
            ) = 1
        )
        select instance_id, query_id, title, masked_text, total_ms
        from report_wanted
        left join texts using (instance_id, query_id)
        left join report_query_ranks using (instance_id, query_id)
        """
    )
    reader.con.unregister("report_wanted")
    return {
        (row["instance_id"], row["query_id"]): Query(
            units.text(row["title"] or f"Query {row['query_id']}"),
            units.text(row["masked_text"] or ""),
            row["total_ms"],
        )
        for row in rows
    }
