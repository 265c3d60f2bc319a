"""Finds a text in values and replaces it: by the text itself, or later by its salted digests alone."""

import hmac
import html
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated, Literal
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from elt.archive.rewriting import ERASED
from elt.storage.records import stored_as

# Of a text, and of a piece of one that was cut off.
MIN_BYTES = 6
MAX_CHARACTERS = 4000

# A spelling is all there, or a value is cut off after its start, or its end follows an ellipsis.
Part = Literal["whole", "start", "end"]
Span = tuple[int, int]

_MARK, _ELLIPSIS = ERASED.encode(), "…".encode()
# DBTower cuts texts at 2,000 characters, and MySQL at 1,024 bytes.
_CUT_BYTES = 900
_QUOTED = re.compile(rb"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_WINDOW = 1 << 18
_BASE = 0x9E3779B97F4A7C15
_HINT_BITS = 20


@dataclass(frozen=True)
class Trace:
    """What the record keeps of one spelling or piece: enough to recognise it, but not to read it."""

    part: Annotated[Part, stored_as("part")]
    length: Annotated[int, stored_as("bytes")]
    # A few bits of a rolling hash, so that the digest is computed at about one position in a million.
    hint: Annotated[int, stored_as("hint")]
    digest: Annotated[str, stored_as("hmac_sha256")]


class Finder(ABC):
    def __init__(self) -> None:
        self.erase = lru_cache(maxsize=20_000)(self._erase)

    @abstractmethod
    def spans(self, data: bytes) -> Iterable[Span]:
        """Where a whole spelling is."""

    @abstractmethod
    def _piece(self, data: bytes, part: Part) -> int:
        """The length of the longest piece that `data` ends with (a start) or begins with (an end), or 0."""

    def ends_in_piece(self, text: str) -> bool:
        return bool(self._piece(_encoded(text), "start"))

    def blank(self, data: bytes) -> bytes:
        """For bytes whose format is unknown, so that nothing may move."""
        blanked = bytearray(data)
        for start, end in self.spans(data):
            blanked[start:end] = b"*" * (end - start)
        return bytes(blanked)

    def _erase(self, text: str) -> str:
        """The text with each occurrence replaced by ERASED. Marks that it already has are never touched."""
        data = _encoded(text)
        stretches = data.split(_MARK)
        for number, stretch in enumerate(stretches, start=1):
            spans = [*self.spans(stretch), *self._beside_ellipses(stretch)]
            last = stretch.removesuffix(b"...")
            if number == len(stretches) and _may_be_cut(data) and (length := self._piece(last, "start")):
                spans.append((len(last) - length, len(last)))
            stretches[number - 1] = _replaced(stretch, spans)
        erased = _MARK.join(stretches).decode(errors="surrogatepass")
        # With a quote gone, the value may now look cut off.
        return text if erased == text else self._erase(erased)

    def _beside_ellipses(self, data: bytes) -> Iterator[Span]:
        for found in re.finditer(_ELLIPSIS, data):
            before, after = data[: found.start()].rstrip(), data[found.end() :].lstrip()
            if length := self._piece(before, "start"):
                yield len(before) - length, len(before)
            if length := self._piece(after, "end"):
                yield len(data) - len(after), len(data) - len(after) + length


class Sought(Finder):
    """A text that is known. It notes each cut-off piece that it meets, for the record."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text
        self.spellings = sorted(map(_encoded, _spellings(text)))
        self._pieces: set[tuple[Part, bytes]] = set()

    def traces(self, salt: str) -> list[Trace]:
        wholes: list[tuple[Part, bytes]] = [("whole", each) for each in self.spellings]
        return [
            Trace(part, len(data), int(_hints(_sums(data), len(data), salt)[0]), _digest(data, salt))
            for part, data in (*wholes, *sorted(self._pieces))
        ]

    def spans(self, data: bytes) -> Iterator[Span]:
        for spelling in self.spellings:
            yield from ((start, start + len(spelling)) for start in _positions(spelling, data))

    def _piece(self, data: bytes, part: Part) -> int:
        step, longest = 1 if part == "start" else -1, b""
        data = data[::step]
        for spelling in (each[::step] for each in self.spellings):
            tail = data[-len(spelling) :]
            for start in _positions(spelling[:MIN_BYTES], tail):
                if spelling.startswith(tail[start:]):
                    longest = max(longest, tail[start:], key=len)
        if longest and longest[::step] not in self.spellings:
            self._pieces.add((part, longest[::step]))
        return len(longest)


class Eraser(Finder):
    """The erased texts, as the record knows them: each erasure's salt and traces. False if there is none."""

    def __init__(self, erasures: Iterable[tuple[str, Sequence[Trace]]] = ()) -> None:
        super().__init__()
        self._traces = [(salt, trace) for salt, traces in erasures for trace in traces]

    def __bool__(self) -> bool:
        return bool(self._traces)

    def spans(self, data: bytes) -> Iterator[Span]:
        wholes = [(salt, each) for salt, each in self._traces if each.part == "whole"]
        overlap = max((trace.length for _, trace in wholes), default=0)
        for offset in range(0, len(data), _WINDOW - overlap):
            sums = _sums(data[offset : offset + _WINDOW])
            for salt, trace in wholes:
                if trace.length < len(sums):
                    for start in (_hints(sums, trace.length, salt) == trace.hint).nonzero()[0].tolist():
                        end = offset + start + trace.length
                        if _digest(data[offset + start : end], salt) == trace.digest:
                            yield offset + start, end

    def _piece(self, data: bytes, part: Part) -> int:
        lengths = (
            trace.length
            for salt, trace in self._traces
            if trace.part == part
            and _digest(data[-trace.length :] if part == "start" else data[: trace.length], salt)
            == trace.digest
        )
        return max(lengths, default=0)


def is_in_quotes(before: bytes) -> bool:
    """Whether what comes after these bytes is inside a quoted string."""
    rest = _QUOTED.sub(b"", before)
    return b"'" in rest or b'"' in rest


def _may_be_cut(value: bytes) -> bool:
    return len(value) >= _CUT_BYTES or value.endswith(b"...") or is_in_quotes(value)


def _spellings(text: str) -> set[str]:
    """As SQL quotes it, as a title puts it on one line, and each of those as JSON, HTML and a URL have it."""
    slashed = text.replace("\\", "\\\\")
    in_sql = {
        text,
        slashed,
        slashed.replace("'", "\\'"),
        slashed.replace('"', '\\"'),
        re.sub(r"\s+", " ", text),
    }
    in_sql |= {text.replace("'", "''"), text.replace("'", "''''"), text.replace('"', '""')}
    in_json = {json.dumps(each, ensure_ascii=only)[1:-1] for each in in_sql for only in (True, False)}
    found = {*in_sql, *in_json, html.escape(text), quote(_encoded(text), safe="")}
    return {each for each in found if each == text or len(_encoded(each)) >= MIN_BYTES}


def _replaced(data: bytes, spans: Iterable[Span]) -> bytes:
    """Spans that overlap become one mark."""
    kept, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            kept.append(data[done:start])
        done = max(done, end)
    return _MARK.join([*kept, data[done:]])


def _positions(needle: bytes, data: bytes) -> Iterator[int]:
    start = -1
    while (start := data.find(needle, start + 1)) >= 0:
        yield start


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _digest(data: bytes, salt: str) -> str:
    return hmac.digest(salt.encode(), data, "sha256").hex()


@cache
def _powers(exponent: int) -> NDArray[np.uint64]:
    return np.full(_WINDOW, pow(_BASE, exponent, 1 << 64), np.uint64).cumprod()


def _sums(data: bytes) -> NDArray[np.uint64]:
    """Running sums of a polynomial hash modulo 2**64. Any window's hash follows from two of them."""
    sums = np.zeros(len(data) + 1, np.uint64)
    np.cumsum(np.frombuffer(data, np.uint8) * _powers(1)[: len(data)], out=sums[1:])
    return sums


def _hints(sums: NDArray[np.uint64], length: int, salt: str) -> NDArray[np.uint64]:
    """The hint of each window of this length."""
    hashes = (sums[length:] - sums[:-length]) * _powers(-1)[: len(sums) - length]
    return hashes * np.uint64(int(salt[:16], 16) | 1) >> np.uint64(64 - _HINT_BITS)
