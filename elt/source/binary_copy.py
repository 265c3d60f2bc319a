"""Reads PostgreSQL's binary `COPY` format, and the arrays of numbers in it."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from elt.errors import LakehouseError
from elt.specs import Type

# The signature, then no flags and no header extension.
_FILE_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
_ARRAY_HEADER = struct.Struct("!5i")
_WIRE_TYPES = {Type.BIGINT: "i8", Type.INT: "i4", Type.FLOAT: "f8", Type.BOOL: "?", Type.TIMESTAMP: "i8"}
# In microseconds since 1970. PostgreSQL counts from 2000, so its last years do not fit Arrow's timestamps.
_POSTGRES_EPOCH = 946_684_800_000_000
_MINUS_INFINITY, _LATEST = -(2**63), 2**63 - 1 - _POSTGRES_EPOCH


class CopyFormatError(LakehouseError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"What the source sent cannot be read: {problem}.")


def rows(path: Path) -> Iterator[list[bytes | None]]:
    yield from read_rows(path.open("rb"))


def read_rows(file: BinaryIO) -> Iterator[list[bytes | None]]:
    """Closes the file."""
    with file:

        def read(size: int) -> bytes:
            content = file.read(size)
            if len(content) != size:
                raise CopyFormatError("it ends too early")
            return content

        def field() -> bytes | None:
            size = int.from_bytes(read(4), signed=True)
            return None if size < 0 else read(size)

        if read(len(_FILE_HEADER)) != _FILE_HEADER:
            raise CopyFormatError("it is not in the binary COPY format")
        while (count := int.from_bytes(read(2), signed=True)) >= 0:
            yield [field() for _ in range(count)]


def array(content: bytes, type_: Type) -> pa.Array:
    """A one-dimensional array that is not empty. Each element follows its length, which is -1 for NULL."""
    element = np.dtype([("size", ">i4"), ("value", f">{_WIRE_TYPES[type_]}")])
    if len(content) < _ARRAY_HEADER.size:
        raise CopyFormatError("an array has no elements")
    dimensions, has_nulls, _, count, _ = _ARRAY_HEADER.unpack_from(content)
    body = content[_ARRAY_HEADER.size :]
    if has_nulls:
        body = _padded(body, element.itemsize)
    if dimensions != 1 or len(body) != count * element.itemsize:
        raise CopyFormatError(f"an array does not hold {count} values of type {type_}")
    elements = np.frombuffer(body, element)
    values: NDArray[Any] = elements["value"].astype(_WIRE_TYPES[type_])
    if type_ is Type.TIMESTAMP:
        if values.min() == _MINUS_INFINITY or values.max() > _LATEST:
            raise CopyFormatError("a timestamp is infinite or out of range")
        values = (values + _POSTGRES_EPOCH).view("datetime64[us]")
    return pa.array(values, mask=elements["size"] < 0 if has_nulls else None)


def _padded(body: bytes, width: int) -> bytes:
    """Gives each NULL a value of zeros, so that all elements have one width."""
    padded, start = bytearray(), 0
    while start < len(body):
        end = start + (4 if body[start] else width)
        if end > len(body):
            raise CopyFormatError("an array ends too early")
        padded += body[start:end].ljust(width, b"\0")
        start = end
    return bytes(padded)
