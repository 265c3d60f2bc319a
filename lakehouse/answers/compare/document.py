"""A comparison as one JSON object, with every row of every section."""

import json
import math
from datetime import date, datetime, tzinfo
from decimal import Decimal
from typing import Any

from lakehouse.answers.compare.reading import Comparison
from lakehouse.config.times import in_zone
from publish.compare.sections import load_sections


def to_json(comparison: Comparison) -> str:
    """Times carry the zone's offset. What is unknown is null."""
    document = {
        "time_zone": str(comparison.zone),
        "instances": comparison.instances,
        **{row["side"]: {key: row[key] for key in row if key != "side"} for _, row in comparison.sides},
        "summary": comparison.summary,
        "notes": comparison.notes,
        "database_time": comparison.rows["database_time"][0],
        **{section.key: comparison.rows[section.key] for section in load_sections()},
        "hours": comparison.rows["hours"],
    }
    return json.dumps(_plain(document, comparison.zone), indent=2)


def _plain(value: Any, zone: tzinfo) -> Any:
    match value:
        case dict():
            return {key: _plain(each, zone) for key, each in value.items()}
        case list() | tuple():
            return [_plain(each, zone) for each in value]
        case datetime():
            return in_zone(value, zone).isoformat(timespec="seconds")
        case date():
            return value.isoformat()
        case float() | Decimal():
            # Twelve digits drop the noise of float arithmetic.
            return float(f"{value:.12g}") if math.isfinite(value) else None
    return value
