"""Sizes, percentages and durations as people write them. An ambiguous one is refused, never guessed."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Measure:
    """A kind of quantity. `units` maps each spelling, in lower case, to its worth in the base unit."""

    units: Mapping[str, Decimal]
    base_unit: str
    example: str
    whole: bool = False


def _units(*groups: tuple[str, int | Decimal]) -> dict[str, Decimal]:
    return {spelling: Decimal(worth) for spellings, worth in groups for spelling in spellings.split("|")}


SIZE = Measure(
    _units(
        ("|b|byte|bytes", 1),
        *((f"{prefix}b", 1000**power) for power, prefix in enumerate("kmgtp", 1)),
        *((f"{prefix}ib|{prefix}i", 1024**power) for power, prefix in enumerate("kmgtp", 1)),
    ),
    " bytes",
    '"500 GiB" or "1.5 TB"',
)
PERCENT = Measure(_units(("|%|percent", 1)), "%", '99.9 or "99.9%"')
RATIO = Measure(_units(("|x|\N{MULTIPLICATION SIGN}", 1)), "", "1.5")
HOURS = Measure(
    _units(("|h|hr|hrs|hour|hours", 1), ("d|day|days", 24), ("min|mins|minute|minutes", Decimal(1) / 60)),
    " hours",
    '36, "90 min" or "2 days"',
)
SECONDS = Measure(
    _units(("|s|sec|secs|second|seconds", 1), ("min|mins|minute|minutes", 60), ("h|hr|hrs|hour|hours", 3600)),
    " seconds",
    '10 or "5 min"',
)
DAYS = Measure(_units(("|d|day|days", 1)), " days", "30", whole=True)
COUNT = Measure(_units(("", 1)), "", "100", whole=True)

# Below this, a size with no unit is more likely gigabytes or megabytes than bytes.
_SMALLEST_BARE_SIZE = 10**9
_QUANTITY = re.compile(r"(?P<number>[+-]?[0-9.,][0-9.,_' ]*)(?P<exponent>e[+-]?[0-9]{1,3})? *(?P<unit>.*)")


def parse_quantity(text: str, measure: Measure, lowest: float, highest: float) -> float:
    """The value in the measure's base unit, or a ValueError that finishes the sentence "<text> ..."."""
    match = _QUANTITY.fullmatch(unicodedata.normalize("NFKC", text).strip().lower())
    if match and measure is SIZE and match["unit"] in tuple("kmgtp"):
        prefix = match["unit"].upper()
        raise ValueError(f"is ambiguous. Write {prefix}B (powers of 1000) or {prefix}iB (powers of 1024).")
    numbers = _readings(match["number"].strip(), measure) if match else []
    if not match or not numbers or match["unit"] not in measure.units:
        raise ValueError(f"is not understood. Write it like {measure.example}.")

    worth = measure.units[match["unit"]] * Decimal("1" + (match["exponent"] or ""))
    if measure is SIZE and not match["unit"] and 0 < max(numbers) * worth < _SMALLEST_BARE_SIZE:
        raise ValueError(f"is ambiguous without a unit. Write it like {measure.example}.")
    possible = [number for number in numbers if lowest <= float(number * worth) <= highest]
    if not possible:
        raise ValueError(f"is out of range. Give a value from {lowest:g} to {highest:g}{measure.base_unit}.")
    if len(possible) > 1:
        decimal, grouped = possible
        # A fourth decimal place tells a fraction from a group of thousands.
        fraction = f"{decimal:.4f}" if str(decimal)[-1] != "0" else f"{decimal.normalize():f}"
        raise ValueError(f"is ambiguous. Write the number as {grouped} or as {fraction}.")
    value = float(possible[0] * worth)
    if measure.whole and not value.is_integer():
        raise ValueError(f"is not a whole number. Write it like {measure.example}.")
    return value


def _readings(number: str, measure: Measure) -> list[Decimal]:
    """Every number that the digits can mean: "1,500" is one and a half, or fifteen hundred."""
    readings = []
    if re.fullmatch(r"[+-]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)", number):
        readings.append(Decimal(number.replace(",", ".")))
    grouped = re.fullmatch(
        r"([+-]?[1-9][0-9]{0,2}([.,_' ])[0-9]{3}(?:\2[0-9]{3})*)(?:(?!\2)[.,]([0-9]+))?", number
    )
    if grouped and measure.whole:
        readings.clear()
    # TOML's own 1.125 is a fraction; in a size it is free text, where a dot may group thousands.
    if grouped and (measure is SIZE or grouped[2] != "." or not readings):
        whole = grouped[1].replace(grouped[2], "")
        readings.append(Decimal(f"{whole}.{grouped[3]}" if grouped[3] else whole))
    return readings
