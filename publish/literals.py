"""Shows query texts with their literals, for a reader who has asked for them.

Whatever shows a query reads `masked_text`, `title` or a finding's `subject`. Here those columns are given the
literals, by views that stand before the lake's tables on one connection.
"""

from typing import TYPE_CHECKING

from publish.selection import require_columns

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_TITLE_LENGTH = 120
_LEADING_COMMENTS = r"(?s)^(\s*(/\*.*?\*/|--[^\n]*))*"
_FINDINGS = ("mart_findings", "mart_finding_history")


def show_literals(con: "DuckDBPyConnection") -> None:
    require_columns(con, "dim_query", "masked_text")
    statement = f"nullif(trim(regexp_replace(query_text, '{_LEADING_COMMENTS}', ''), E' \\t\\r\\n'), '')"
    line = rf"trim(regexp_replace(coalesce({statement}, query_text), '\s+', ' ', 'g'))"
    title = f"if(length({line}) > {_TITLE_LENGTH}, left({line}, {_TITLE_LENGTH - 1}) || '…', {line})"
    title = f"if(query_text != masked_text, {title}, title)"
    con.execute(
        f"create temp view dim_query as "
        f"select * replace (query_text as masked_text, {title} as title) from lake.dim_query"
    )
    titles = f"""
        select latest_instance_id as instance_id, query_id, title as subject, min({title}) as with_literals
        from lake.dim_query join lake.dim_instance using (instance_id) group by all"""
    for table in _FINDINGS:
        con.execute(
            f"""create temp view {table} as
            select findings.* replace (coalesce(with_literals, findings.subject) as subject)
            from lake.{table} as findings left join ({titles}) using (instance_id, query_id, subject)"""
        )
