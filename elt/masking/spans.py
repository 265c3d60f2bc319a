"""Parts of a text, and the text with those parts masked."""

from collections.abc import Iterable

from elt.archive.rewriting import MASK

# Where a part starts and ends, as in a slice.
Span = tuple[int, int]


def masked(text: str, spans: Iterable[Span]) -> str:
    """`spans` are in order of their starts. Those that overlap or touch become one mask."""
    kept, done = list[str](), 0
    for start, end in spans:
        if start > done or not kept:
            kept.append(text[done:start])
        if end > done:
            done = end
    kept.append(text[done:])
    return MASK.join(kept)
