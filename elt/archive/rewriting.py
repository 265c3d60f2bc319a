"""The two ways in which an archived text may differ from the source's: masked literals, and an erased text.

Each puts a mark in place of parts of the text. So a rewritten row is recognised by its values alone, whatever
the settings were when it was archived.
"""

from collections.abc import Callable
from dataclasses import dataclass

from elt.sql import identifier

MASK = "?"
ERASED = "[erased]"
# Those of the specs' free texts that masking applies to.
MASKED_COLUMNS = ("query_text", "plan_shape")

Eraser = Callable[[str], str]


@dataclass(frozen=True)
class Rewriting:
    """What is done to free texts as they are read from the source, before anything durable is written."""

    mask_literals: bool = False
    # Gives None if nothing was ever erased.
    load_eraser: Callable[[], Eraser | None] = lambda: None


def same_text(column: str, a: str | None, b: str | None) -> bool:
    """Whether two values of a free text column may have been rewritten from one."""
    if a == b or a is None or b is None:
        return a == b
    if ERASED in a or ERASED in b:
        return True
    return column in MASKED_COLUMNS and _agree(a, b, str.startswith, 0) and _agree(a, b, str.endswith, -1)


def same_text_sql(column: str) -> str:
    """`same_text` for the rows `a` and `b`."""
    a, b = f"a.{identifier(column)}", f"b.{identifier(column)}"
    same = f"contains({a}, '{ERASED}') or contains({b}, '{ERASED}')"
    if column in MASKED_COLUMNS:
        ends = (
            " or ".join(
                f"(contains({one}, '{MASK}') and {test}({other}, split_part({one}, '{MASK}', {part})))"
                for one, other in ((a, b), (b, a))
            )
            for test, part in (("starts_with", 1), ("ends_with", -1))
        )
        same += f" or (({') and ('.join(ends)}))"
    return f"if({a} is null or {b} is null, {a} is not distinct from {b}, {a} = {b} or {same})"


def _agree(a: str, b: str, test: Callable[[str, str], bool], part: int) -> bool:
    """Whether one text has what the other has before its first mask, or after its last."""
    return any(MASK in one and test(other, one.split(MASK)[part]) for one, other in ((a, b), (b, a)))
