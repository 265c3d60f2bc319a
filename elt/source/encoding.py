"""Decodes texts that came in the server's own encoding, because it could not send them all as UTF-8."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from elt.postgres import Session, TextEncodingError

# In every server encoding, a run of bytes outside ASCII is a whole number of characters.
_WORD = re.compile(rb"[\x80-\xff]+")


@dataclass(frozen=True)
class Decoder:
    # The UTF-8 form of each run of bytes outside ASCII that has one. None: the texts should be UTF-8 already.
    words: Mapping[bytes, bytes] | None = None

    def decode(self, raw: bytes) -> str | None:
        """None if the text has no UTF-8 form."""
        words = self.words
        try:
            return (raw if words is None else _WORD.sub(lambda word: words[word[0]], raw)).decode()
        except (KeyError, UnicodeDecodeError):
            return None

    def escape(self, raw: bytes) -> str:
        r"""The text with `\xNN` for each byte that cannot be decoded, and with its backslashes doubled."""
        raw, words = raw.replace(b"\\", b"\\\\"), self.words
        if words is not None:
            raw = _WORD.sub(lambda word: words.get(word[0]) or _in_hex(word[0]), raw)
        return raw.decode(errors="backslashreplace")


def decoder_for(session: Session, lines: Iterable[bytes]) -> Decoder:
    """The server translates the lines' words itself, so that they read as they do in any other statement."""
    if session.server_encoding in ("UTF8", "SQL_ASCII"):
        return Decoder()
    words = {word for line in lines for word in _WORD.findall(line)}
    return Decoder(_translate(session, sorted(words)))


def _translate(session: Session, words: Sequence[bytes]) -> dict[bytes, bytes]:
    """One bad word fails the whole statement, so a list that fails is tried again in halves."""
    try:
        rows = session.execute(
            "select word, convert(word, %s, 'UTF8') from unnest(%s::bytea[]) word",
            (session.server_encoding, list(words)),
        )
    except TextEncodingError:
        half = len(words) // 2
        return _translate(session, words[:half]) | _translate(session, words[half:]) if half else {}
    return {bytes(word): bytes(translated) for word, translated in rows}


def _in_hex(raw: bytes) -> bytes:
    return raw.decode("ascii", "backslashreplace").encode()
