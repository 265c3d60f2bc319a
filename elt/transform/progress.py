"""The storage's note of a long build, from which any host can tell how far it has come."""

from datetime import date, datetime
from typing import Annotated, ClassVar

from pydantic import Field

from elt import clock
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import ErasableStore
from elt.transform import derived
from elt.transform.derived import StoredFacts

KEY = f"{derived.FOLDER}/unfinished.json"


class UnfinishedBuild(Schema):
    is_rebuildable: ClassVar[bool] = True

    started_at: Annotated[datetime | None, stored_as("started_at")] = None
    # As in `StoredFacts`.
    models: Annotated[dict[str, str], stored_as("models")] = Field(default_factory=dict)
    days: Annotated[dict[date, str], stored_as("days")] = Field(default_factory=dict)
    # The days whose rollups are still to be built, once that work has begun.
    rollup_days_left: Annotated[int | None, stored_as("rollup_days_left")] = None


def note(facts: StoredFacts, rollup_days_left: int | None = None) -> None:
    def change(build: UnfinishedBuild) -> None:
        build.started_at = build.started_at or clock.now()
        build.models, build.days = dict(facts.models), dict(facts.days)
        build.rollup_days_left = rollup_days_left

    with derived.only_warning("The build's progress could not be noted"):
        records.update(facts.store, KEY, UnfinishedBuild, change)


def finish(store: ErasableStore) -> None:
    """The note is emptied, since the storage's key may lack the right to delete."""
    with derived.only_warning("The end of the build could not be noted"):
        if store.read(KEY):
            records.save(store, KEY, UnfinishedBuild())


def describe(store: ErasableStore) -> tuple[datetime, str] | None:
    """When the unfinished build began, and how far it is. None if there is none."""
    build = records.load(store, KEY, UnfinishedBuild)
    if build is None or build.started_at is None:
        return None
    total = len(build.days)
    if build.rollup_days_left is not None:
        done = max(total - build.rollup_days_left, 0)
        return build.started_at, f"the facts are built, and the rollups of {done:,} of {total:,} days"
    done = total - len(StoredFacts(store, build.models, build.days).lacking())
    return build.started_at, f"the facts of {done:,} of {total:,} days are built"
