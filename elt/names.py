"""Suggestions for a name or an id that was mistyped."""

from collections.abc import Iterable
from difflib import get_close_matches

from elt.errors import UsageError

_LONGEST = 100


def nearest(name: str, choices: Iterable[str]) -> list[str]:
    """Up to three choices, best first, whatever their case. One that contains the name comes first."""
    wanted = name[:_LONGEST].casefold()
    spellings: dict[str, list[str]] = {}
    for choice in sorted({choice for choice in choices if choice}):
        spellings.setdefault(choice.casefold(), []).append(choice)
    containing = sorted((each for each in spellings if wanted in each), key=len) if len(wanted) > 2 else []
    ranked = dict.fromkeys([*containing, *get_close_matches(wanted, spellings, cutoff=0)])
    return [choice for each in ranked for choice in spellings[each]][:3]


def unknown_name(absent: str, name: str, choices: Iterable[str]) -> UsageError:
    """`absent` starts the sentence, as in "The lake has no team"."""
    found = nearest(name, choices)
    hint = f"The nearest are: {', '.join(found)}." if found else "It has none at all."
    return UsageError(f"{absent} '{name[:_LONGEST].encode(errors='replace').decode()}'. {hint}")
