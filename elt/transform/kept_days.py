"""Published days that no home can build again as they are: a frozen day, and the day after, which read it.

The storage notes what the lake's days were built from, so that any home can fetch the facts of those.
"""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, ClassVar

from pydantic import Field

from elt import days
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store
from elt.transform import derived
from elt.transform.admitted import AdmittedDays
from elt.transform.warehouse import BuiltDay

KEY = f"{derived.FOLDER}/published.json"


class _PublishedDays(Schema):
    is_rebuildable: ClassVar[bool] = True

    days: Annotated[dict[date, BuiltDay], stored_as("days")] = Field(default_factory=dict)


def note_published(store: Store, built: Mapping[date, BuiltDay]) -> None:
    """Call it before the lake commits, so that the note is never the older of the two."""
    with derived.only_warning("The published days could not be noted"):
        records.save(store, KEY, _PublishedDays(days=dict(built)))


def read(store: Store, admitted: AdmittedDays, own: Mapping[date, BuiltDay]) -> dict[date, BuiltDay]:
    """Each such day as it was published. `own` is what a home has built, and stays where it has more rows."""
    frozen = [day for day in admitted.by_day if not admitted.can_build(day)]
    record = records.load(store, KEY, _PublishedDays) if frozen else None
    published, kept = record.days if record else {}, {}
    for day in frozen:
        if day in published and published[day].archived_rows >= own.get(day, BuiltDay()).archived_rows:
            kept[day] = published[day]
            if (after := day + days.DAY) in published and admitted.can_build(after):
                same = admitted.as_built(after, published[day].samples_key)
                if same.facts_key == published[after].facts_key:
                    kept[after] = same
    return kept
