"""Replaces each literal in a query's text by `?`, and keeps identifiers, keywords, placeholders and layout.

    >>> mask_literals("select id from [user] where email = N'a@b.example' -- for Ann", "MSSQL")
    'select id from [user] where email = ? -- ?'

A text may be cut off anywhere, so what cannot be understood is masked. Masking only ever replaces parts of
the text by `?`, which lets the archive recognise a masked row. Masking a masked text changes nothing.
"""

import re

from elt.archive.rewriting import MASK
from elt.masking import mongodb, sql
from elt.masking.dialects import BY_ENGINE
from elt.masking.spans import masked

_MOST_PASSES = 5
# A plan has no known quoting, so all that follows the start of a string is masked, as is a compared number.
_PLAN_VALUE = re.compile(r"""(?P<quoted>'.*)|(?:[=<]|\s>)\s*+-?(?P<compared>".*|\d[\w.]*)""", re.S)


def mask_literals(text: str, engine: str | None) -> str:
    """`engine` is DBTower's name for it. If it is unknown, what any engine takes for a literal is masked."""
    # A mask can change how the rest reads, as when it covers a quote that another reading relied on.
    for _ in range(_MOST_PASSES):
        is_command = engine == "MONGODB" or mongodb.is_command(text)
        before, text = (
            text,
            masked(text, mongodb.literals(text) if is_command else sql.literals(text, engine)),
        )
        if text == before or (engine in BY_ENGINE and not any(each in before for each in '\\{"')):
            return text
    return MASK


def mask_plan(shape: str) -> str:
    """DBTower's plan shapes name only operators and indexes, or are a hash. Those stay as they are."""
    return masked(shape, (found.span(found.lastgroup or 0) for found in _PLAN_VALUE.finditer(shape)))
