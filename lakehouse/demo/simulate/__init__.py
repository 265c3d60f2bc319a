"""Turns the fleet's stories into the rows that DBTower would have collected."""

from collections.abc import Callable, Iterator

import pyarrow as pa

from lakehouse.demo.simulate import counters, events, gauges
from lakehouse.demo.simulate.timeline import Timeline

# In the order of their foreign keys.
TABLES: dict[str, Callable[[Timeline], Iterator[pa.Table]]] = {
    "query_snapshot": counters.queries,
    "wait_event_snapshot": counters.waits,
    "index_usage_snapshot": counters.indexes,
    "size_snapshot": gauges.sizes,
    "health_sample": gauges.health,
    "plan_snapshot": events.plans,
    "config_snapshot": events.config_snapshots,
    "config_param_change": events.config_changes,
    "backup_run": events.backups,
}
