"""What a dashboard's YAML file may say."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Display(StrEnum):
    TABLE = auto()
    # A table in Metabase. In the report, each row is a short paragraph.
    LIST = auto()
    LINE = auto()
    # Stacked.
    BAR = auto()
    # The rest are tables in Metabase.
    # One row, as labelled figures.
    FACTS = auto()
    # What happened when, for the page's charts: `at`, `dt`, `event`, `what`, `ended_at` and `query_id`.
    EVENTS = auto()
    # Each row is a plan flip, with the two plans side by side.
    PLANS = auto()
    # The heaviest queries. The report ranks them again for the dates chosen in the browser.
    RANKING = auto()


class Scope(StrEnum):
    """What a dashboard is about. The report has a page for each instance and for each query."""

    FLEET = auto()
    INSTANCE = auto()
    QUERY = auto()


class When(StrEnum):
    """Which dates a card can speak of."""

    # A verdict as of the newest published day. It is left out if the dates do not include that day.
    NOW = auto()
    # It stands in for such verdicts. The report shows it only when they are left out.
    PAST = auto()
    ALWAYS = auto()


class Kind(StrEnum):
    """What a column holds, which decides its unit and its look."""

    TEXT = auto()
    # A short text of ours that is never broken over lines.
    LABEL = auto()
    # A sentence. The report gives it a line of its own.
    NOTE = auto()
    CODE = auto()
    INSTANCE = auto()
    ENGINE = auto()
    QUERY_ID = auto()
    STATUS = auto()
    DAY = auto()
    MONTH = auto()
    TIME = auto()
    COUNT = auto()
    BYTES = auto()
    BYTES_A_DAY = auto()
    # Both are in milliseconds: a latency is short, a duration may be hours.
    LATENCY = auto()
    DURATION = auto()
    PERCENT = auto()
    # A percentage in which the second decimal matters.
    UPTIME = auto()
    # A signed percentage.
    CHANGE = auto()
    DAYS = auto()
    HOURS = auto()
    MINUTES = auto()
    # A query's id, which is shown as the query's title.
    QUERY = auto()
    # A sentence that may name any instance, so it is left out when instances are chosen.
    FLEET_NOTE = auto()
    # The name of a finding, which leads to its evidence. The row has its `kind`.
    FINDING = auto()


class Stroke(StrEnum):
    """How a chart draws a series."""

    LINE = auto()
    FORECAST = auto()
    # One of the two edges of a forecast's range.
    EDGE = auto()
    LIMIT = auto()
    # Lone points that mark events. A column `<name>_note` says what happened.
    MARK = auto()


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    kind: Kind
    stroke: Stroke


@dataclass(frozen=True)
class Card:
    key: str
    title: str
    about: str
    display: Display
    # In Metabase's template syntax, with the shorthands of `publish.dashboards.sql`.
    sql: str
    # Those shown. A chart's first is its time axis.
    columns: tuple[Column, ...]
    # Why there are no rows.
    empty: str
    # A query for the instance_id of each instance that can be judged. `unjudged` says why others cannot.
    judged: str | None = None
    unjudged: str = ""
    # A chart of one thing at a time lists the things, most urgent first. `sql` and `captions` read
    # them as `chosen`. `captions` gives each a `subject` (its name) and a `caption`.
    subjects: str | None = None
    captions: str = "from chosen"
    # The key of the card, on the instance's or the query's page, that a row leads to.
    opens: str | None = None
    # Rows in view at first.
    rows: int = 10
    # The report holds every row, however many.
    complete: bool = False
    half_width: bool = False
    log_scale: bool = False
    # The source tables that an empty card is an all-clear on. Instances that did not send them are named.
    rests_on: tuple[str, ...] = ()
    # The column that dates a row, or the two with its first and last day. A NULL last day is still open.
    dates: tuple[str, ...] = ()
    when: When = When.ALWAYS
    # A chart has one series for each value of this column. Its columns are the axis, this one and the value.
    by: str | None = None
    # A chart's rows are each instance's. They are added up, or averaged with the column `weight`.
    per_instance: bool = False
    weight: str | None = None
    # The kinds of finding that this card is the evidence for.
    evidence_for: tuple[str, ...] = ()
    # It is hidden while it is empty.
    optional: bool = False
    # That of its dashboard.
    scope: Scope = Scope.FLEET

    @property
    def is_chart(self) -> bool:
        return self.display in (Display.LINE, Display.BAR)


@dataclass(frozen=True)
class Dashboard:
    key: str
    title: str
    question: str
    cards: tuple[Card, ...]
    # About the pipeline, not the fleet.
    apart: bool = False
    scope: Scope = Scope.FLEET
