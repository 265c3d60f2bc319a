"""`lakehouse mark`"""

from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from lakehouse.answers.document import markdown_text, one_line
from lakehouse.filter_options import with_filters
from lakehouse.list_formats import FormatOption, ListFormat
from lakehouse.terminal import say
from publish.selection import Selection

if TYPE_CHECKING:
    from elt.marks import Mark
    from lakehouse.upkeep.marking import Listed

app = typer.Typer()

_COLUMNS = ("mark_id", "marked_at", "mark_text", "applies_to", "instances", "recorded_at", "recorded_by")


@app.command()
@with_filters
def mark(
    text: Annotated[str | None, typer.Argument(help='What happened, such as "release 4.2".')] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="When, as 2026-03-04T14:30 in LAKEHOUSE_TIME_ZONE, or with Z or an offset. Default: now.",
        ),
    ] = None,
    allow_unknown: Annotated[
        bool, typer.Option("--allow-unknown", help="Take an instance or label that is not archived yet.")
    ] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the marks, oldest first.")] = False,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Remove this mark. Repeatable.")
    ] = None,
    output: FormatOption = ListFormat.TABLE,
    *,
    selection: Selection,
) -> None:
    """Record a deploy or another event, or list or remove such marks.

    A mark is for the whole fleet, or for the instances that the filters choose. From the next run it shows on
    charts, counts among a slowdown's suspects, and is judged in mart_config_impact.

    A CI job needs only LAKEHOUSE_STORAGE_URL and its keys. The same mark made twice is recorded once: with
    --at if the time is the same, and without it within ten minutes.

    Example: lakehouse mark "release 4.2" --team payments
    """
    from elt import clock
    from elt.errors import UsageError
    from lakehouse.config.settings import load_settings_leniently
    from lakehouse.config.times import parse_time, time_zone
    from lakehouse.upkeep import marking

    if sum((text is not None, listing, bool(remove))) != 1:
        raise UsageError('Give one of: a text to record, as in "release 4.2"; --list; or --remove ID.')
    if text is None and (at is not None or allow_unknown):
        raise UsageError("--at and --allow-unknown go with a text to record.")
    if remove and selection:
        raise UsageError("--remove takes a mark away from all of its instances. Leave out the filters.")
    # A setting that only the pipeline needs must not fail a deploy.
    settings = load_settings_leniently()
    zone = time_zone(settings.env)
    if listing:
        _show(marking.list_marks(settings, selection), output, zone)
        return
    if text is None:
        marks, verb = marking.remove(settings, remove or []), "Removed"
        closing = "The next `lakehouse run` takes it out of the lake."
    else:
        moment = None if at is None else parse_time(at, zone)
        made, is_new = marking.record(settings, text, moment, selection, allow_unknown)
        marks, verb = [made], "Recorded" if is_new else "Already recorded:"
        closing = f"The next `lakehouse run` publishes it. To take it back: lakehouse mark --remove {made.id}"
        if made.marked_at > clock.now():
            closing = f"That time is still to come. {closing}"
    if not output.is_for_people:
        output.print_rows([name for name in _COLUMNS if name != "instances"], list(map(_row, marks)))
        return
    as_text = markdown_text if output is ListFormat.MARKDOWN else one_line
    for each in marks:
        say(as_text(f'{verb} {each.id} "{each.text}" at {_when(each, zone)}, for {each.applies_to}.'))
    say(closing)


def _show(listed: list["Listed"], output: ListFormat, zone: tzinfo) -> None:
    if not output.is_for_people:
        output.print_rows(_COLUMNS, [_row(each.mark) | {"instances": each.instances} for each in listed])
    elif not listed:
        say('There are no such marks. To record one: lakehouse mark "release 4.2"')
    else:
        rows = [
            (each.mark.id, _when(each.mark, zone), each.mark.applies_to, str(each.instances), each.mark.text)
            for each in listed
        ]
        output.page().table(("id", "time", "for", "instances", "mark"), rows, numbers=["instances"])


def _when(made: "Mark", zone: tzinfo) -> str:
    from lakehouse.config.times import show_time

    return show_time(made.marked_at, zone)


def _row(made: "Mark") -> dict[str, object]:
    """Times are UTC, as in fct_mark."""
    return {
        "mark_id": made.id,
        "marked_at": made.marked_at,
        "mark_text": made.text,
        "applies_to": made.applies_to,
        "recorded_at": made.at,
        "recorded_by": made.operator,
    }
