"""The two ways in which an archived text may differ from the source's: masked literals, and an erased text.

Each puts a mark in place of parts of the text. So a rewritten row is recognised by its values alone, whatever
the settings were when it was archived.
"""

from collections.abc import Callable
from dataclasses import dataclass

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
    is_masked = column in MASKED_COLUMNS
    kept_of_a, kept_of_b = _kept(a, is_masked), _kept(b, is_masked)
    if _stands_for(kept_of_a, b) or _stands_for(kept_of_b, a):
        return True
    # An erasure can take a literal and the code around it. Then each text has what the other has lost.
    is_crossed = is_masked and ((ERASED in a and MASK in b) or (ERASED in b and MASK in a))
    starts, ends = (sorted((kept_of_a[part], kept_of_b[part]), key=len) for part in (0, -1))
    return is_crossed and starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])


def _kept(text: str, is_masked: bool) -> list[str]:
    """The stretches between the marks."""
    return text.replace(ERASED, MASK).split(MASK) if is_masked else text.split(ERASED)


def _stands_for(kept: list[str], text: str) -> bool:
    """Whether the text is these stretches in their order, with anything between them."""
    if len(kept) < 2 or not text.startswith(kept[0]):
        return False
    done = len(kept[0])
    for stretch in kept[1:-1]:
        if (start := text.find(stretch, done)) < 0:
            return False
        done = start + len(stretch)
    return text.endswith(kept[-1], done)
