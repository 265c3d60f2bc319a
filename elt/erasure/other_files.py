"""Searches and rewrites what is not sound parquet: JSON records, and bytes that do not parse."""

import base64
import gzip
import json
import re
import zlib
from collections import Counter
from contextlib import suppress

import pyarrow as pa

from elt.erasure.texts import Finder
from elt.erasure.values import Found, ProofError, differs_only_by_marks, erased, in_records

# The name under which the bytes of a file that does not parse are counted.
BYTES = "(bytes)"
_ZSTD = b"\x28\xb5\x2f\xfd"


def without_text(content: bytes, finder: Finder, key: str) -> tuple[Found, bytes]:
    """Where the content holds the text, and what takes its place."""
    found = Found()
    try:
        record = json.loads(content)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict | list):
        new = _blanked(content, finder)
        return Found(0, Counter([BYTES])) if new != content else found, new
    new_record = erased(record, "", finder, in_records, found)
    if not found.columns:
        return found, content
    new = json.dumps(new_record, separators=(",", ":")).encode()
    if not differs_only_by_marks(record, json.loads(new), "", in_records):
        raise ProofError(key)
    found.rows = max(found.columns.values())
    return found, new


def is_packed_in(content: bytes, finder: Finder) -> bool:
    """A large report keeps its data as gzip in base64."""
    for block in re.findall(rb"H4sI[A-Za-z0-9+/]+=*", content):
        with suppress(ValueError, OSError, EOFError, zlib.error):
            if any(finder.spans(gzip.decompress(base64.b64decode(block)))):
                return True
    return False


def _blanked(content: bytes, finder: Finder) -> bytes:
    """Every other byte stays in its place, so that what could be salvaged from the file still can be.

    The pages of a damaged object are zstd frames, which can be read without its footer.
    """
    result = bytearray(content)
    for start in (found.start() for found in re.finditer(re.escape(_ZSTD), content)):
        frame = content[start : _end_of_frame(content, start)]
        page = _decompressed(frame)
        if (new := finder.blank(page)) != page:
            packed = pa.Codec("zstd", 19).compress(new, asbytes=True)
            result[start : start + len(frame)] = (packed if len(packed) <= len(frame) else b"").ljust(
                len(frame), b"\0"
            )
    return finder.blank(bytes(result))


def _end_of_frame(content: bytes, start: int) -> int:
    """By the frame format of RFC 8878: a header, blocks, and an optional checksum."""
    flags = int.from_bytes(content[start + 4 : start + 5])
    single_segment = flags >> 5 & 1
    end = start + 5 + (not single_segment) + (0, 1, 2, 4)[flags & 3] + (single_segment, 2, 4, 8)[flags >> 6]
    while end < len(content):
        header = int.from_bytes(content[end : end + 3], "little")
        is_one_repeated_byte = header >> 1 & 3 == 1
        end += 3 + (1 if is_one_repeated_byte else header >> 3)
        if header & 1:
            break
    return end + (flags & 4)


def _decompressed(frame: bytes) -> bytes:
    """As much as can be read of it."""
    parts = []
    with suppress(OSError, pa.ArrowException):
        stream = pa.CompressedInputStream(pa.BufferReader(frame), "zstd")
        while part := stream.read(4096):
            parts.append(part)
    return b"".join(parts)
