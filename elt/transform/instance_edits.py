"""How dbt's input differs from the archive: held instances, reused ids, and a piece's share of the fleet."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime

from elt.archive.origin import LakeIds
from elt.specs import INSTANCES, TableSpec
from elt.sql import literal

_LOWEST_ID, _HIGHEST_ID = -(2**63), 2**63 - 1


@dataclass(frozen=True)
class InstanceRange:
    """Source ids, both ends included. Rows without an instance belong to the range that has the lowest id."""

    first: int = _LOWEST_ID
    last: int = _HIGHEST_ID

    def __str__(self) -> str:
        return "to".join(self._ends)

    @staticmethod
    def parse(text: str) -> "InstanceRange":
        first, last = text.split("to")
        return InstanceRange(
            _LOWEST_ID if first == "min" else int(first), _HIGHEST_ID if last == "max" else int(last)
        )

    @property
    def in_words(self) -> str:
        first, last = self._ends
        return (
            f"up to {last}" if first == "min" else f"from {first}" if last == "max" else f"{first} to {last}"
        )

    def may_hold(self, instance_id: int | None) -> bool:
        """None stands for an object with the rows of every instance."""
        return instance_id is None or self.first <= instance_id <= self.last

    @property
    def _ends(self) -> tuple[str, str]:
        return "min" if self.first == _LOWEST_ID else str(
            self.first
        ), "max" if self.last == _HIGHEST_ID else str(self.last)


ALL_INSTANCES = InstanceRange()


def edited_rows(
    spec: TableSpec,
    rows: str,
    held: Mapping[date, Collection[int]],
    lake_ids: LakeIds,
    instances: InstanceRange = ALL_INSTANCES,
) -> str:
    """The query `rows` for `instances`, without the held ones' days, and with the lake's id for each."""
    if spec.dated and instances != ALL_INSTANCES:
        instance = f"coalesce(instance_id, {_LOWEST_ID})"
        rows = f"from ({rows}) where {instance} between {instances.first} and {instances.last}"
    if spec.dated and (
        left_out := [f"dt = '{day}' and instance_id in {list(ids)}" for day, ids in held.items() if ids]
    ):
        rows = f"from ({rows}) where ({' or '.join(left_out)}) is not true"
    if not lake_ids.reuses:
        return rows
    if spec is INSTANCES:
        return _registry(rows, lake_ids)
    # A registry holds the present state, so its rows belong to the instance that has the id now.
    day = "dt" if spec.dated else f"date '{date.max}'"
    groups: dict[tuple[date, int], list[int]] = defaultdict(list)
    for reuse in reversed(lake_ids.reuses):
        groups[reuse.first_day, lake_ids.instances[reuse.instance] - reuse.instance.id].append(
            reuse.instance.id
        )
    cases = (
        f"when {day} >= '{first}' and instance_id in {ids} then {step}"
        for (first, step), ids in groups.items()
    )
    return f"select * replace (instance_id + case {' '.join(cases)} else 0 end as instance_id) from ({rows})"


def _registry(rows: str, lake_ids: LakeIds) -> str:
    """An instance whose id has gone to another one is retired, though we never saw its deletion."""
    values = ", ".join(
        f"({each.id}, {literal(each.name)}, timestamp '{each.created_at}', {lake_id})"
        for each, lake_id in lake_ids.instances.items()
    )
    return f"""
        select versions.* replace (
            coalesce(known.lake_id, versions.id) as id,
            versions.is_deleted or (
                revision = max(revision) over (partition by versions.id, known.lake_id)
                and revision < max(revision) over (partition by versions.id)
            ) as is_deleted
        )
        from ({rows}) versions
        left join (values {values}) known (id, name, created_at, lake_id) on known.id = versions.id
            and known.name = versions.name
            and known.created_at = coalesce(versions.created_at, '{datetime.min}')
    """
