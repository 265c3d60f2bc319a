"""Refuses a text whose erasure would wreck the history."""

import re
from collections import defaultdict
from typing import Any

from elt.archive.rewriting import ERASED
from elt.erasure.texts import MAX_CHARACTERS, MIN_BYTES, Sought, is_in_quotes
from elt.errors import RefusedError, UsageError
from lakehouse.pipeline.runs import count

# A text is common if this many statements or plans have it outside quotes, and they are this share of all.
_COMMON_COUNT, _COMMON_SHARE = 10, 0.25
_NOUNS = {"query_text": "statements", "plan_shape": "plans"}
_SQL_WORDS = re.compile(
    r"\W*(?:(?:select|insert|update|delete|merge|from|where|into|values|set|and|or|not|null|is|in"
    r"|as|on|by|join|left|right|inner|outer|group|order|having|limit|offset|distinct|count|exists|between|like"
    r"|case|when|then|else|end|union|all|with|begin|commit|create|alter|table|index|scan|seek|returning)\b\W*)*",
    re.IGNORECASE,
)


def check_text(text: str) -> None:
    if not text.strip():
        raise UsageError("The text is empty. Give it as an argument, or on standard input.")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(
            f"The text is over {MAX_CHARACTERS:,} characters long, and DBTower stores none such."
        )
    if ERASED in text:
        raise UsageError(f"The text contains {ERASED}. Erase the parts before and after it, one at a time.")


class Census:
    """Counts the distinct statements and plans that a search passes, and those built around the text."""

    def __init__(self, sought: Sought) -> None:
        self._sought = sought
        self._seen: dict[str, set[int]] = defaultdict(set)
        self._holding: dict[str, set[int]] = defaultdict(set)

    def observe(self, column: str, values: list[Any]) -> None:
        for value in filter(None, values) if column in _NOUNS else ():
            if hash(value) not in self._seen[column]:
                self._seen[column].add(hash(value))
                data = value.encode()
                if (span := min(self._sought.spans(data), default=None)) and not is_in_quotes(
                    data[: span[0]]
                ):
                    self._holding[column].add(hash(value))

    def refuse_if_harmful(self, rows: int) -> None:
        if why := self._harm():
            raise RefusedError(
                f"Nothing was erased: the text {why}. It is in {count(rows, 'archived row')}. "
                "Give more of it, such as the whole literal."
            )

    def _harm(self) -> str:
        if len(self._sought.text.strip().encode(errors="replace")) < MIN_BYTES:
            return f"is too short, at under {MIN_BYTES} bytes"
        if _SQL_WORDS.fullmatch(self._sought.text):
            return "is too common, as it has only SQL's own words and signs"
        for column, noun in _NOUNS.items():
            holding, seen = len(self._holding[column]), len(self._seen[column])
            if holding >= max(_COMMON_COUNT, seen * _COMMON_SHARE):
                return f"is too common, as {holding:,} of {seen:,} distinct {noun} have it outside quotes"
        return ""
