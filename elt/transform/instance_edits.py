"""The two ways in which dbt's input differs from the archive: held instances, and reused instance ids."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date, datetime

from elt.archive.origin import LakeIds
from elt.specs import INSTANCES, TableSpec
from elt.sql import literal


def edited_rows(spec: TableSpec, rows: str, held: Mapping[date, Collection[int]], lake_ids: LakeIds) -> str:
    """The query `rows`, without the held instances' days, and with the lake's id for each instance."""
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
