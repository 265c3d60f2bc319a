"""Which values an erasure may alter, and the proof that it altered nothing else."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from elt.archive.rewriting import ERASED
from elt.erasure.texts import Finder
from elt.errors import LakehouseError
from elt.specs import SPECS

# Tells by a column's or field's name, and its value, whether that value may be altered.
Rule = Callable[[str, str], bool]

_FREE_TEXTS = {name for spec in SPECS for name in spec.free_texts}
_OTHER_TEXTS = {column.name for spec in SPECS for column in spec.texts} - _FREE_TEXTS
_COPY_OF_A_FREE_TEXT = re.compile(r"(.*_)?(text|shape|value|detail|location|title)")
# The statements that we suggest are made of names alone.
_IDENTIFIER = re.compile(
    r"(.*_)?(ids?|hash|key|names?|label|family|table|fingerprint)|(check|drop|hide)_statement|team|cluster|items"
)
_SENTENCE = re.compile(r"(.*_)?(reason|detail|text|title|subject|evidence|action|message|error|operator)")
_CODE = re.compile(r"[a-z_]+|[A-Z_]+")


def in_archive(name: str, value: str) -> bool:
    return name in _FREE_TEXTS


def in_tables(name: str, value: str) -> bool:
    """Of the warehouse and the lake, users' own models included: all but ids, names and codes."""
    if _COPY_OF_A_FREE_TEXT.fullmatch(name):
        return True
    # Of a mark, `change_key` is the text.
    is_identifier = name in _OTHER_TEXTS or (_IDENTIFIER.fullmatch(name) and name != "change_key")
    return not (is_identifier or _CODE.fullmatch(value))


def in_records(name: str, value: str) -> bool:
    """JSON has times and checksums as text too, so here only the fields that hold sentences."""
    return bool(_SENTENCE.fullmatch(name)) and in_tables(name, value)


class ProofError(LakehouseError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} was not replaced, since its new version differs in more than the text.")


@dataclass
class Found:
    """Where one file or table holds the text."""

    # The rows that an erasure alters, and their number by column.
    rows: int = 0
    columns: Counter[str] = field(default_factory=Counter)
    # By column: the values that hold the text and are never altered.
    kept: Counter[str] = field(default_factory=Counter)

    def __bool__(self) -> bool:
        return bool(self.columns or self.kept)


def erased(value: Any, name: str, finder: Finder, rule: Rule, found: Found, times: int = 1) -> Any:
    """A value of any type without the text. `found` counts it as `times` rows."""
    if isinstance(value, dict):
        found.kept.update("(keys)" for key in map(str, value) if finder.erase(key) != key)
        return {key: erased(each, str(key), finder, rule, found, times) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(erased(each, name, finder, rule, found, times) for each in value)
    if not isinstance(value, str) or (new := finder.erase(value)) == value:
        return value
    allowed = rule(name, value)
    (found.columns if allowed else found.kept)[name] += times
    return new if allowed else value


def differs_only_by_marks(old: Any, new: Any, name: str, rule: Rule) -> bool:
    """Whether `new` is `old` with marks in place of stretches of text. It does not rely on any finder."""
    if type(old) is not type(new):
        return False
    if isinstance(old, dict):
        return list(old) == list(new) and all(
            differs_only_by_marks(old[key], new[key], str(key), rule) for key in old
        )
    if isinstance(old, list | tuple):
        return len(old) == len(new) and all(
            differs_only_by_marks(one, other, name, rule) for one, other in zip(old, new, strict=True)
        )
    if repr(old) == repr(new):
        return True
    if not isinstance(old, str) or ERASED not in new or not rule(name, old):
        return False
    first, *middle, last = new.split(ERASED)
    done = len(first)
    for stretch in middle:
        if (start := old.find(stretch, done + 1)) < 0:
            return False
        done = start + len(stretch)
    return old.startswith(first) and old.endswith(last) and done < len(old) - len(last)
