"""The findings of the chosen instances, as one snapshot of the lake has them."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from elt import days
from elt.findings.rows import HISTORY
from elt.names import unknown_name
from elt.sql import literal
from lakehouse.answers.findings.summary import in_one_line
from publish.pipeline_tables import DAY_STATUS, PUBLISHED_DAYS
from publish.selection import Chosen, Selection, require_columns

Row = dict[str, Any]

_NAMED = 5
_ACK_COLUMNS = ("ack_reason", "ack_until_dt")
_ENDING = "resolved_dt, end_reason, end_detail, is_fixed"
_CHANGE = """case
    when resolved_dt is not null then if(resolved_dt >= {since}, 'resolved', null)
    when first_seen_dt >= {since} then 'new'
    when worsened_dt >= {since} then 'worse'
    when returned_dt >= {since} or ack_until_dt between {since} and as_of_dt then 'back'
end"""


@dataclass(frozen=True)
class WorkList:
    """The open findings, or with `since` those that have changed since that day."""

    con: DuckDBPyConnection
    chosen: Chosen
    since: date | None = None
    with_acknowledged: bool = False

    @classmethod
    def of(
        cls, con: DuckDBPyConnection, selection: Selection, since: date | None, with_acknowledged: bool
    ) -> "WorkList":
        require_history(con)
        return cls(con, selection.choose(con), since, with_acknowledged)

    @property
    def as_of(self) -> date | None:
        day: date | None = self.con.execute(f"select max(dt) from {PUBLISHED_DAYS.name}").fetchall()[0][0]
        return day

    def findings(self) -> DuckDBPyRelation:
        """Rows of mart_findings. A digest's also say what changed, and how an episode ended."""
        shown = "true" if self.with_acknowledged else "state != 'acknowledged'"
        shown += f" and {self.chosen.condition()}"
        if self.since is None:
            return self.con.sql(f"from mart_findings where {shown} order by priority")
        change = _CHANGE.format(since=f"date '{self.since}'")
        return self.con.sql(
            f"select {_finding_columns(self.con)}, {change} as change, {_ENDING} from {HISTORY} "
            f"where {shown} and change is not null order by priority, resolved_dt desc, finding_id"
        )

    def counts(self) -> Counter[tuple[str, str, bool]]:
        query = f"select severity, state, false from mart_findings where {self.chosen.condition()}"
        return Counter(self.con.execute(query).fetchall())

    def title(self) -> str:
        what = f"What changed since {self.since}, as of" if self.since else "Findings as of"
        return f"{what} {self.as_of or 'no day'} (UTC)" + f", for {self.chosen}" * bool(self.chosen.values)

    def totals(self) -> str:
        counts = self.counts()
        if self.since:
            # The digest has its own headings for what is new and worse.
            counts = Counter(
                (severity, "ongoing" if state in ("new", "worse") else state, False)
                for severity, state, _ in counts.elements()
            )
        return f"{'Open now: ' * bool(self.since)}{in_one_line(counts)}."

    def unobserved(self) -> dict[str, str]:
        """What is missing of each instance that is not retired, by its name."""
        query = f"""
            select instance_name, if(collection_enabled, missing, 'collection is off') as why
            from dim_instance
            left join (
                select instance_id, string_agg(data_label, ', ' order by data_label) as missing
                from mart_collection where is_unobserved group by instance_id
            ) using (instance_id)
            where not is_retired and why is not null and {self.chosen.condition()}
            order by instance_name"""
        return dict(self.con.execute(query).fetchall())

    def caveats(self) -> list[str]:
        """Why the list may lack something."""
        caveats = []
        if not self.chosen.instances and self.chosen.values:
            caveats.append("No instance matches all of the filters.")
        if (as_of := self.as_of) is None:
            caveats.append("No day has been published, so nothing was judged.")
        elif as_of < days.yesterday():
            caveats.append(f"Nothing after {as_of} has been published, so this is out of date.")
        held = self.con.execute(f"select dt from {DAY_STATUS.name} where state = 'held'").fetchall()
        if held:
            caveats.append(f"Held, and so not judged: {days.describe(day for (day,) in held)}.")
        if unobserved := self.unobserved():
            named = [f"{name} ({why})" for name, why in list(unobserved.items())[:_NAMED]]
            more = f"; and {len(unobserved) - _NAMED} more" * (len(unobserved) > _NAMED)
            caveats.append(f"Not observed: {'; '.join(named)}{more}.")
        return caveats


def require_history(con: DuckDBPyConnection) -> None:
    require_columns(con, HISTORY, "finding_id")


def episodes_of(con: DuckDBPyConnection, given_id: str) -> list[Row]:
    """A finding's episodes, newest first. Raises UsageError, with the nearest ids, if there is none."""
    require_history(con)
    known = [id_ for (id_,) in con.execute(f"select distinct finding_id from {HISTORY}").fetchall()]
    if (finding_id := given_id.strip().lower()) not in known:
        raise unknown_name("The lake has no finding", given_id, known)
    query = f"from {HISTORY} where finding_id = {literal(finding_id)} order by first_seen_dt desc"
    return rows_of(con.sql(query))


def as_finding(con: DuckDBPyConnection, episode: Row) -> DuckDBPyRelation:
    """One episode as a row of mart_findings, with how it ended if it has."""
    ending = f", {_ENDING}" if episode["resolved_dt"] else ""
    return con.sql(
        f"select {_finding_columns(con)}{ending} from {HISTORY} where finding_id = "
        f"{literal(episode['finding_id'])} and first_seen_dt = date '{episode['first_seen_dt']}'"
    )


def rows_of(relation: DuckDBPyRelation) -> list[Row]:
    return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]


def _finding_columns(con: DuckDBPyConnection) -> str:
    """The columns of mart_findings, from the history, so that an ended episode has the same shape."""
    return ", ".join(
        f"if(state = 'acknowledged', {name}, null) as {name}" if name in _ACK_COLUMNS else name
        for name in con.table("mart_findings").columns
    )
