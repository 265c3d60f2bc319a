"""What an operator can decide, on the record: to hold a day, to accept one, and to adopt another source."""

import difflib
from collections.abc import Sequence
from datetime import date

from elt import clock, days
from elt.archive.origin import Adoption, LakeIds, read_reuses, update_origin
from elt.errors import UsageError
from elt.offload import identity
from gate import acceptance
from gate.holds import Hold, Holds, record_holds
from gate.ledger import read_ledger
from gate.results import WAIVABLE
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of, source_session
from lakehouse.pipeline.stages.gating import gate_lock
from lakehouse.pipeline.stages.offloading import save_apart
from lakehouse.upkeep.record import operator_name, recorded_reason


def hold(settings: Settings, chosen: Sequence[date], reason: str, instance_names: Sequence[str]) -> list[str]:
    """Take these days, or only these instances' rows on them, out of the build. Returns what to tell."""
    whole = Hold(reason=recorded_reason(reason), operator=operator_name(), at=clock.now())
    entries = [
        whole.model_copy(update={"instance_id": id_, "instance_name": name})
        for name in instance_names
        for id_ in _instance_ids(settings, name, chosen)
    ]
    with gate_lock(settings):
        ledger = read_ledger(settings.store)
        refused = [day for day in chosen if day in ledger and not ledger[day].admitted]
        if entries and refused:
            raise UsageError(
                f"The gate holds {days.describe(refused)}, which therefore cannot be built again without one "
                "instance. Fix or accept that first, or hold the whole day."
            )
        for day in chosen:
            record_holds(settings.store, day, entries or [whole])
    which = f" for {', '.join(instance_names)}" if instance_names else ""
    return [
        f"Held {days.describe(chosen)}{which}. The rows stay in the archive.",
        "The next `lakehouse run` takes them out of the lake, and `lakehouse accept` brings them back.",
    ]


def accept(settings: Settings, day: date, reason: str) -> list[str]:
    """Lift an operator's holds on the day, and admit it in spite of a gap. Returns what to tell."""
    text, operator, lines = recorded_reason(reason), operator_name(), []
    with gate_lock(settings):
        holds = Holds(settings.store).by_day.get(day, [])
        release = {"is_release": True, "reason": text, "operator": operator, "at": clock.now()}
        if holds:
            record_holds(settings.store, day, (each.model_copy(update=release) for each in holds))
            lines.append(f"Lifted the hold on {day}: {'; '.join(map(str, holds))}")
        result = read_ledger(settings.store).get(day)
        if holds and result and not result.failed <= set(WAIVABLE):
            return [*lines, f"The gate still holds it: {result.detail}"]
        if not holds or (result and not result.admitted):
            result = acceptance.accept(archive_of(settings), day, text, operator)
            lines.append(f"Accepted {day} in spite of: {result.detail}")
    return [*lines, "The next `lakehouse run` publishes it."]


def adopt(settings: Settings, reason: str) -> list[str]:
    """Go on with the source that the settings name, although it is not the archived DBTower."""
    text, archive = recorded_reason(reason), archive_of(settings)
    before = read_reuses(settings.store)
    with source_session(settings) as session:
        try:
            identity.check_history(archive, session)
        except (identity.ForeignSourceError, identity.DivergedSourceError):
            found = identity.Identity(identity.read_server(session), identity.read_source_instances(session))
        else:
            return [
                f"The database at {session.dsn} is this storage's DBTower already. Nothing needs adopting."
            ]
        # Its rows for days that are archived already will never join them.
        folder = save_apart(settings, session)
    adoption = Adoption(server=found.server, reason=text, operator=operator_name(), at=clock.now())
    update_origin(settings.store, lambda origin: origin.adoptions.append(adoption))
    identity.record_source(archive, found)
    reuses = [each for each in read_reuses(settings.store) if each not in before]
    return [
        f"Adopted the DBTower at {found.server.address}. What it holds now is also saved under {folder}.",
        *(
            f"From {each.first_day} on, id {each.instance.id} is '{each.instance.name}', with its own facts."
            for each in reuses
        ),
        "Run `lakehouse run` to go on.",
    ]


def _instance_ids(settings: Settings, name: str, chosen: Sequence[date]) -> list[int]:
    lake_ids = LakeIds.read(archive_of(settings))
    known = {
        (id_, each.name)
        for day in chosen
        for id_, versions in lake_ids.registry_on(day).items()
        for each in versions
    }
    if ids := sorted(id_ for id_, other in known if other == name):
        return ids
    nearest = difflib.get_close_matches(name[:100], {other for _, other in known}, cutoff=0)
    hint = f" The nearest are: {', '.join(nearest)}." if nearest else ""
    raise UsageError(f"The archive has no instance named '{name[:100]}' on {days.describe(chosen)}.{hint}")
