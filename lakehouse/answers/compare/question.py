"""From the command's options to a comparison."""

from dataclasses import dataclass, replace

from elt.errors import UsageError
from elt.marks import find_mark, read_marks
from lakehouse.answers.compare import periods
from lakehouse.answers.compare.reading import Comparison, published_span, read_comparison
from lakehouse.config.settings import Settings
from lakehouse.config.times import show_time, time_zone
from publish.lake import connect
from publish.literals import show_literals
from publish.selection import Selection, applies_to


@dataclass(frozen=True)
class Question:
    selection: Selection
    before: str | None = None
    after: str | None = None
    around: str | None = None
    hours: int | None = None
    literals: bool = False

    def __post_init__(self) -> None:
        if self.around is not None and (self.before, self.after) != (None, None):
            raise UsageError("--around chooses both periods. Leave out --before and --after, or --around.")
        if self.around is None and self.after is None:
            raise UsageError(
                "Say what to compare: --after PERIOD, as in `--after yesterday`, or --around TIME."
            )
        if self.hours is not None and self.around is None:
            raise UsageError("--hours goes with --around.")


def answer(settings: Settings, question: Question) -> Comparison:
    zone = time_zone(settings.env)
    before, after = (
        None if text is None else periods.parse_period(option, text, zone)
        for option, text in (("--before", question.before), ("--after", question.after))
    )
    pair = after and periods.paired(before, after, zone)
    event = None if question.around is None else periods.parse_event(question.around, zone)
    with connect(settings.lake) as con:
        # One transaction, so that every section shows the same publish.
        con.execute("begin")
        if question.literals:
            show_literals(con)
        published, chosen = published_span(con), question.selection.choose(con)
        if not chosen.instances:
            raise UsageError(
                f"No instance matches {chosen}." if question.selection else "The lake has no instance."
            )
        marks = read_marks(settings.store)
        if event:
            pair = periods.around(event, published, zone, question.hours)
        elif not pair:
            mark = find_mark(
                marks,
                question.around or "",
                lambda mark: any(applies_to(mark.scope, instance) for instance in chosen.instances),
            )
            if mark.scope and not question.selection:
                own = tuple(each for each in chosen.instances if applies_to(mark.scope, each))
                scope = {name: tuple(values) for name, values in mark.scope.items()}
                chosen = replace(chosen, instances=own, values=scope) if own else chosen
            pair = periods.around(periods.hour_of(mark.marked_at), published, zone, question.hours)
            remark = f'The periods are around the mark "{mark.text}" of {show_time(mark.marked_at, zone)}.'
            pair = replace(pair, remarks=(remark, *pair.remarks))
        periods.check_published(pair, published, zone)
        return read_comparison(con, chosen, pair, marks, zone)
