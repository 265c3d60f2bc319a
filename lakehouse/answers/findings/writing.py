"""The work list, a digest and one finding, for a terminal or as Markdown."""

import textwrap
from collections.abc import Iterator, Sequence

from lakehouse.answers.document import markdown_text, one_line
from lakehouse.answers.findings.evidence import Detail
from lakehouse.answers.findings.reading import Row, WorkList, rows_of
from lakehouse.terminal import out, print_table, say

_SUBJECT_WIDTH = 48
_HEADINGS = {
    "new": "New",
    "worse": "Worse",
    "back": "Back on the list",
    "fixed": "Resolved: fixed",
    "resolved": "Resolved: not known to be fixed",
}


def print_list(work: WorkList) -> None:
    say(work.title())
    for heading, rows in _sections(work):
        say(f"\n{heading}" if heading else "")
        last = "ended" if rows[0].get("resolved_dt") else "since"
        columns = ["id", "severity", "state", "instance", "kind", "subject", "evidence", last]
        table = [_cells(row) for row in rows]
        if any(row["ack_reason"] for row in rows):
            columns.append("acknowledged")
            table = [[*cells, one_line(_acknowledged(row))] for cells, row in zip(table, rows, strict=True)]
        _print_rows(columns, table)
    say()
    for line in _closing(work):
        say(one_line(line))
    say("`lakehouse findings ID` shows one whole." + " --all adds the acknowledged." * _hides_some(work))


def list_in_markdown(work: WorkList) -> Iterator[str]:
    yield f"# {markdown_text(work.title())}"
    for heading, rows in _sections(work):
        yield from ("", f"## {heading} ({len(rows)})", "") if heading else ("",)
        for row in rows:
            state = (
                f", {row['state']}" if row["state"] not in ("ongoing", "resolved", row.get("change")) else ""
            )
            yield f"- **{row['severity']}**{state}: {markdown_text(_name(row))} (`{row['finding_id']}`)"
            yield from (f"  - {label}: {markdown_text(text)}" for label, text in _story(row))
    for line in _closing(work):
        yield from ("", markdown_text(line))


def print_detail(detail: Detail) -> None:
    finding = detail.episodes[0]
    say(f"{finding['finding_id']}  {finding['severity']}  {one_line(_name(finding))}")
    for heading, facts in _parts(detail):
        say(f"\n{heading}" if heading else "")
        width = max(len(label) for label, _ in facts) + 4
        for label, text in facts:
            line = f"  {label}".ljust(width) + one_line(text)
            # A statement or a command stays on one line, to be copied.
            if out.is_terminal and label != "Run" and ";" not in text[-2:]:
                line = textwrap.fill(line, max(out.width, 60), subsequent_indent=" " * width)
            say(line)


def detail_in_markdown(detail: Detail) -> Iterator[str]:
    finding = detail.episodes[0]
    yield f"# {finding['severity']}: {markdown_text(_name(finding))} (`{finding['finding_id']}`)"
    for heading, facts in _parts(detail):
        yield from ("", f"## {heading}", "") if heading else ("",)
        yield from (f"- **{label}:** {markdown_text(text)}" for label, text in facts)


def _sections(work: WorkList) -> Iterator[tuple[str, list[Row]]]:
    rows = rows_of(work.findings())
    if work.since is None:
        yield from [("", rows)] if rows else []
        return
    for change, heading in _HEADINGS.items():
        if section := [row for row in rows if ("fixed" if row["is_fixed"] else row["change"]) == change]:
            yield heading, section


def _closing(work: WorkList) -> list[str]:
    is_quiet = work.since and not work.findings().limit(1).fetchall()
    return [*["Nothing is new, worse or resolved."] * bool(is_quiet), work.totals(), *work.caveats()]


def _hides_some(work: WorkList) -> bool:
    return not work.with_acknowledged and any(state == "acknowledged" for _, state, _ in work.counts())


def _cells(row: Row) -> list[str]:
    subject = one_line(row["subject"])
    cells = (
        row["finding_id"],
        row["severity"],
        row.get("end_reason") or row["state"],
        row["instance_name"],
        row["kind"],
        subject if len(subject) <= _SUBJECT_WIDTH else subject[: _SUBJECT_WIDTH - 1] + "…",
        ("was " if row.get("resolved_dt") else "") + row["evidence"],
        row.get("resolved_dt") or row["since_dt"] or row["first_seen_dt"],
    )
    return [one_line(str(cell)) for cell in cells]


def _print_rows(columns: Sequence[str], table: Sequence[Sequence[str]]) -> None:
    """In a terminal that is too narrow for the table, a finding takes two lines, so that no id is broken."""
    widths = [max(map(len, column)) for column in zip(columns, *table, strict=True)]
    if not out.is_terminal or sum(widths) + 3 * len(widths) <= out.width:
        print_table(columns, table)
        return
    for cells in table:
        say("  ".join(map(str.ljust, cells[:5], widths)).rstrip())
        subject, evidence, day, *acknowledged = cells[5:]
        text = "; ".join(filter(None, (f"{subject}: {evidence}, {columns[7]} {day}", *acknowledged)))
        indent = " " * (widths[0] + 2)
        say(textwrap.fill(text, max(out.width, 40), initial_indent=indent, subsequent_indent=indent))


def _name(row: Row) -> str:
    return f"{row['instance_name']}, {row['kind'].replace('_', ' ')}: {row['subject']}"


def _story(row: Row) -> list[tuple[str, str]]:
    if row.get("resolved_dt"):
        return [("Was", row["reason"]), ("Ended", _ending(row))]
    last = ("Acknowledged", _acknowledged(row)) if row["ack_reason"] else ("Next", row["action"])
    return [("Why", row["reason"]), last]


def _acknowledged(row: Row) -> str:
    return (row["ack_reason"] or "") + f" (until {row['ack_until_dt']})" * bool(row["ack_until_dt"])


def _ending(row: Row) -> str:
    return f"{row['resolved_dt']}, {row['end_reason'].replace('_', ' ')}. {row['end_detail']}"


def _parts(detail: Detail) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    finding, *earlier = detail.episodes
    is_open = not finding["resolved_dt"]
    labels = {
        "team": "team_label",
        "environment": "environment",
        "region": "region",
        "cluster": "cluster_label",
    }
    where = [
        finding["engine"],
        *(f"{word} {finding[name]}" for word, name in labels.items() if finding[name]),
    ]
    facts = {
        "State": f"{finding['state']}, as of {finding['as_of_dt']} (UTC)",
        "Ended": None if is_open else _ending(finding),
        "Why" if is_open else "Was": finding["reason"],
        "Since": finding["since_dt"],
        "First listed": finding["first_seen_dt"],
        "Got worse": finding["worsened_dt"],
        "Came back": finding["returned_dt"],
        "Acknowledged": finding["acked_at"] and _ack_history(finding),
        "Instance": ", ".join([finding["instance_name"], *where]),
        "Query id": finding["query_id"],
        "Query": detail.query_text,
    }
    yield "", [(label, str(value)) for label, value in facts.items() if value]
    for number, row in enumerate(detail.evidence, 1):
        yield f"Evidence, from {finding['source_table']}" if number == 1 else "", list(row.items())
    steps = [("Do", finding["action"])] * is_open + [("Run", command) for command in detail.commands]
    if steps:
        yield "Steps", steps
    if earlier:
        yield "Earlier episodes", [(str(each["first_seen_dt"]), f"to {_ending(each)}") for each in earlier]


def _ack_history(finding: Row) -> str:
    given = f"by {finding['acked_by']} on {finding['acked_at']:%Y-%m-%d}: {_acknowledged(finding)}"
    if finding["state"] in ("acknowledged", "resolved"):
        return given
    has_lapsed = finding["lapsed_ack_at"] == finding["acked_at"]
    return f"{given}. That ended when {'it got worse' if has_lapsed else 'its day came'}."
