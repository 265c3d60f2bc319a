"""Finds the literals and comments in an SQL text.

Where a server setting decides how a text is read, it is read both ways, and both readings are masked.
sqlglot's tokenizer does not serve here: it refuses a text that is cut off, and gives comments no position.
"""

import re
from dataclasses import replace

from elt.archive.rewriting import ERASED
from elt.masking.dialects import BY_ENGINE, Dialect, scanner
from elt.masking.spans import Span

# The words that may touch a literal, as in `like'a%'and`.
_KEYWORD = (
    "(?:a[st]|and|asc|between|by|case|collate|date|desc|else|end|escape|except|for|from|group|having|i?like|"
    "i[ns]|interval|into|join|limit|not|o[nr]|order|returning|select|then|time|timestamp|to|union|using|"
    "when|where|with)"
)
_IS_KEYWORD = re.compile(_KEYWORD, re.I).fullmatch
_TOUCHING_WORD = re.compile(rf"(?!{_KEYWORD}\b)\w++(?!\Z)", re.I).match
_WORD_BEFORE = re.compile(r"\w*\Z").search
# `\'` before something that cannot follow a string, so that the backslash is probably an escape.
_ESCAPED_QUOTE = re.compile(rf"\\'(?!\s*+(?:[,;)|]|::|\Z|{_KEYWORD}\b))", re.I).search
_ERASED_BEFORE_WORDS = re.compile(
    rf"{re.escape(ERASED)}\s*+(?![,;)=<>]|{_KEYWORD}\b)(?=.)", re.I | re.S
).search
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_OPENS_SOMETHING = re.compile(r"""['"`$\[]|/\*""").search
# Oracle's passwords need no quotes.
_PASSWORD = re.compile(r"""\bidentified\s++by\s++(?!values\b|password\b)("[^"]*+"|[\w$#]++)""", re.I)
_OLD_PASSWORD = re.compile(r"""\s++replace\s++("[^"]*+"|[\w$#]++)""", re.I).match

# SQL Server reads "text" as a string under QUOTED_IDENTIFIER OFF. It is kept only where no string can stand.
_NAME_LIKE = re.compile(r'"[^\W\d][\w $#]*+"').fullmatch
_BEFORE_A_NAME = re.compile(
    r"(?:\.|\b(?:(?<!distinct )from|join|into|update|table|as|(?:order|group)\sby)\s+)\Z", re.I
).search
_BEFORE_A_CONDITION = re.compile(r"\b(?:where|and|or|on|set)\s+\Z", re.I).search
_COMPARED = re.compile(r"\s*+(?:[=<>!]|(?:like|in|is|between)\b)", re.I).match
_LOOK_BACK = 32


def literals(text: str, engine: str | None = None) -> list[Span]:
    dialects = (BY_ENGINE[engine],) if engine in BY_ENGINE else BY_ENGINE.values()
    spans = [span for dialect in dialects for reading in _readings(text, dialect) for span in reading.spans]
    if "identified" in text.lower():
        for found in _PASSWORD.finditer(text):
            spans += [each.span(1) for each in (found, _OLD_PASSWORD(text, found.end())) if each]
    if ERASED in text:
        spans += _after_an_erasure(text, sorted(spans))
    return sorted(spans)


def _after_an_erasure(text: str, spans: list[Span]) -> list[Span]:
    """An erasure outside a literal may have taken the quote that opened one, unless code goes on after it."""
    done = 0
    for start, end in [*spans, (len(text), len(text))]:
        if done < start and (found := _ERASED_BEFORE_WORDS(text, done, start)):
            return [(found.end(), len(text))]
        done = max(done, end)
    return []


def _readings(text: str, dialect: Dialect) -> list["_Reading"]:
    """The engine's default, and the other if a setting may have changed what a backslash means."""
    usual = _Reading(text, dialect)
    if not (dialect.mysql or dialect.postgresql) or not ("\\'" in text or '\\"' in text):
        return [usual]
    if dialect.postgresql and usual.is_plausible and not _ESCAPED_QUOTE(text):
        return [usual]
    other = _Reading(text, replace(dialect, backslashes=not dialect.backslashes))
    return [usual] if usual.is_plausible and not other.is_plausible else [usual, other]


class _Reading:
    """The parts of a text to mask, if it is in this dialect."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self.text, self.dialect = text, dialect
        self.spans: list[Span] = []
        # False if a string touches a word, as it does where a quote has been taken the wrong way.
        self.is_plausible = True
        self._last_comment: int | None = None
        scan, place = scanner(dialect).match, 0
        while (found := scan(text, place)) and (token := found.lastgroup):
            place = self._take(token, found)

    def _take(self, token: str, found: re.Match[str]) -> int:
        """Returns where to read on."""
        start, end = found.span(token)
        if token == "number":
            suffix = found["suffix"]
            return self._mask(start, end - len(suffix) if suffix and _IS_KEYWORD(suffix) else end)
        if token == "double_quoted" and self.dialect.mssql and self._is_name(start, end):
            return end
        if token in ("string", "double_quoted"):
            return self._string(start, end)
        if token == "line_comment":
            return self._line_comment(start, end)
        if token == "comment":
            return self._comment(start)
        if token == "stray_end":
            # The last comment may have gone on to here.
            return end if self._last_comment is None else self._mask_rest(self._last_comment)
        return self._mask_rest(start)

    def _mask(self, start: int, end: int) -> int:
        self.spans.append((start, end))
        return end

    def _mask_rest(self, start: int) -> int:
        return self._mask(start, len(self.text))

    def _string(self, start: int, end: int) -> int:
        text = self.text
        if start and text[start - 1].isalnum():
            word = _WORD_BEFORE(text, max(start - _LOOK_BACK, 0), start)
            self.is_plausible &= bool(word and _IS_KEYWORD(word[0]))
        if text[end - 1] != "$" and _TOUCHING_WORD(text, end):
            self.is_plausible = False
            return self._mask_rest(start)
        return self._mask(start, end)

    def _is_name(self, start: int, end: int) -> bool:
        text, since = self.text, max(start - _LOOK_BACK, 0)
        if end - start > 1 and text.startswith('".', end - 1):
            return True
        return bool(
            _NAME_LIKE(text, start, end)
            and (
                _BEFORE_A_NAME(text, since, start)
                or (_BEFORE_A_CONDITION(text, since, start) and _COMPARED(text, end))
            )
        )

    def _line_comment(self, start: int, end: int) -> int:
        text = self.text
        body = start + (1 if text[start] == "#" else 2)
        # The line may hold code after a carriage return, or on MySQL after `--` without a space.
        may_be_code = text.find("\r", body, end)
        if self.dialect.mysql and text[start] == "-" and not text[body : body + 1].isspace():
            may_be_code = body
        if may_be_code >= 0 and _OPENS_SOMETHING(text, may_be_code, end):
            return self._mask_rest(body)
        self._mask_words(body, end)
        return end

    def _comment(self, start: int) -> int:
        text, body = self.text, start + 2
        close = self._comment_end(body)
        if text.startswith(("+", "!"), body):
            body += 1
            # MySQL reads these as code, so the `*/` may be inside a string.
            if self.dialect.mysql and any(text.count(quote, body, close) % 2 for quote in "'\""):
                return self._mask_rest(body)
        self._last_comment = body
        self._mask_words(body, close)
        return min(close + 2, len(text))

    def _comment_end(self, body: int) -> int:
        if not self.dialect.nested_comments:
            close = self.text.find("*/", body)
            return close if close >= 0 else len(self.text)
        depth = 1
        for edge in _COMMENT_EDGE.finditer(self.text, body):
            depth += 1 if edge[0] == "/*" else -1
            if not depth:
                return edge.start()
        return len(self.text)

    def _mask_words(self, start: int, end: int) -> None:
        """Keeps the white space at both ends."""
        body = self.text[start:end]
        if words := body.strip():
            first = start + len(body) - len(body.lstrip())
            self._mask(first, first + len(words))
