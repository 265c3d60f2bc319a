"""Each SQL engine's quoting, as one regular expression that skips to the next literal or comment.

Every repetition is possessive, and whatever is opened may end with the text. So nothing is read twice.
"""

import re
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Dialect:
    # A backslash escapes the character after it in every string.
    backslashes: bool = False
    # "text" may be a string, and not a name.
    double_quoted_strings: bool = False
    nested_comments: bool = False
    # Backticks, `#` comments, comments that hold code, and names that start with a digit.
    mysql: bool = False
    # Dollar quotes and E'text'.
    postgresql: bool = False
    # [name], and $12 as an amount of money.
    mssql: bool = False
    # q'[text]'.
    oracle: bool = False


MYSQL = Dialect(backslashes=True, double_quoted_strings=True, mysql=True)
POSTGRESQL = Dialect(nested_comments=True, postgresql=True)
MSSQL = Dialect(double_quoted_strings=True, nested_comments=True, mssql=True)
ORACLE = Dialect(oracle=True)
BY_ENGINE = {"MYSQL": MYSQL, "POSTGRESQL": POSTGRESQL, "MSSQL": MSSQL, "ORACLE": ORACLE}

_NUMBER = r"0[xXbBoO][0-9a-fA-F_]*+|(?:\d[\d_]*+(?:\.[\d_]*+)?|\.\d[\d_]*+)(?:[eE][+-]\d*+)?"
# A character of a dollar quote's tag. PostgreSQL takes any outside ASCII for a letter.
_TAG = r"[^\x00-/:-@\[-^`{-\x7f]"
_PAIRS = ("[]", "()", "{}", "<>")


@cache
def scanner(dialect: Dialect) -> re.Pattern[str]:
    """Each match skips what is kept, and ends with one named token, or with none at the end of the text."""
    name = r"[\w$]" if dialect.mysql or dialect.postgresql else r"[\w$#@]"
    letter = r"[^\W\d]" if dialect.mysql or dialect.postgresql else r"(?:[^\W\d]|[#@])"
    line_comment = "--|#" if dialect.mysql else "--"
    bracket = r"\[" if dialect.mssql else ""
    kept = [
        # First, and apart from the rules below, since most of a text is plain words and spaces.
        rf"[A-Za-z_]{name}*+(?!['&])[ ,]*+",
        r"[\s,()=]++",
        rf"(?!{_string_prefix(dialect)}'){letter}{name}*+",
        r"(?<![\w\[\]:)'\"?$]):\d++(?![\w.])",
        r"-(?!-)|/(?!\*)|\*(?!/(?!\*))|\.(?!\d)",
        *_quoted_names(dialect),
        *_dollars(dialect, name),
        rf"[^\w'\"$#\-/*.{'`' * dialect.mysql}{bracket}]",
        *(["#"] if dialect.postgresql else []),
    ]
    tokens = {
        "string": "|".join(_strings(dialect)),
        "double_quoted": _quoted('"', dialect.backslashes and dialect.mysql),
        "number": rf"\$?(?:{_NUMBER})(?P<suffix>\w*+)",
        "line_comment": rf"(?:{line_comment})[^\n]*+",
        "comment": r"/\*",
        "stray_end": r"\*/",
        # Such as a quoted name that is never closed.
        "rest": ".+",
    }
    if dialect.mysql:
        # Such as 2fa_codes and 2024_sales, but not 1e5, 0xff or 1and.
        kept.append(r"(?!0[xXbB])\d++[a-zA-Z]*+_[a-zA-Z]\w*+")
    named = "|".join(f"(?P<{token}>{pattern})" for token, pattern in tokens.items())
    return re.compile(rf"(?:{'|'.join(kept)})*+(?:{named}|\Z)", re.S)


def _quoted(quote: str, backslashes: bool) -> str:
    if backslashes:
        return rf"{quote}(?:[^{quote}\\]++|{quote}{quote}|\\.?)*+{quote}?"
    return rf"{quote}(?:[^{quote}]++|{quote}{quote})*+{quote}?"


def _string_prefix(dialect: Dialect) -> str:
    prefixes = ["[nNxXbBuU]", "[uU]&", r"_[a-zA-Z0-9]++"]
    return f"(?:{'|'.join(prefixes + ['[eE]'] * dialect.postgresql + ['[nN]?[qQ]'] * dialect.oracle)})"


def _strings(dialect: Dialect) -> list[str]:
    found = []
    if dialect.postgresql:
        # A string goes on after a line break, in the same quoting.
        escaped = _quoted("'", backslashes=True)
        found.append(rf"[eE]{escaped}(?:[ \t]*+[\r\n]\s*+{escaped})*+")
        found.append(rf"(?P<tag>\$(?!\d){_TAG}*+\$).*?(?:(?P=tag)|\Z)")
    if dialect.oracle:
        paired = "|".join(rf"\{opening}.*?(?:\{closing}'|\Z)" for opening, closing in map(tuple, _PAIRS))
        found.append(rf"[nN]?[qQ]'(?:{paired}|(?P<delimiter>.).*?(?:(?P=delimiter)'|\Z))")
    return [*found, _string_prefix(dialect) + "?" + _quoted("'", dialect.backslashes)]


def _quoted_names(dialect: Dialect) -> list[str]:
    found = [] if dialect.double_quoted_strings else [r'"[^"]*+"']
    return found + [r"`[^`]*+`"] * dialect.mysql + [r"\[(?:[^\]]++|\]\])*+\]"] * dialect.mssql


def _dollars(dialect: Dialect, name: str) -> list[str]:
    if dialect.postgresql:
        return [r"\$\d++(?![\w.])", rf"\$(?!\d|{_TAG}*+\$)"]
    placeholder = [] if dialect.mssql else [r"\$\d++(?![\w.])"]
    return [*placeholder, rf"\$(?![\d.]){name}*+", r"\$(?=\.(?!\d))"]
