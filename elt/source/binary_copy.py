"""Reads PostgreSQL's binary `COPY` format, and the arrays of numbers in it."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from elt.specs import Type

_FILE_HEADER, _ARRAY_HEADER = 19, 20
_WIRE_TYPES = {Type.BIGINT: "i8", Type.INT: "i4", Type.FLOAT: "f8", Type.BOOL: "?", Type.TIMESTAMP: "i8"}
_POSTGRES_EPOCH = np.datetime64("2000-01-01", "us")


def rows(path: Path) -> Iterator[list[bytes | None]]:
    with path.open("rb") as file:

        def field() -> bytes | None:
            (size,) = struct.unpack("!i", file.read(4))
            return None if size < 0 else file.read(size)

        file.seek(_FILE_HEADER)
        while (count := struct.unpack("!h", file.read(2))[0]) >= 0:
            yield [field() for _ in range(count)]


def array(content: bytes, type_: Type) -> pa.Array:
    """A one-dimensional array that is not empty. Each element follows its length, which is -1 for NULL."""
    element = np.dtype([("size", ">i4"), ("value", f">{_WIRE_TYPES[type_]}")])
    _, has_nulls, _, count, _ = struct.unpack_from("!5i", content)
    body = content[_ARRAY_HEADER:]
    elements = np.frombuffer(_padded(body, count, element.itemsize) if has_nulls else body, element)
    values: NDArray[Any] = elements["value"].astype(_WIRE_TYPES[type_])
    if type_ is Type.TIMESTAMP:
        values = _POSTGRES_EPOCH + values
    return pa.array(values, mask=elements["size"] < 0 if has_nulls else None)


def _padded(body: bytes, count: int, width: int) -> bytes:
    padded, start = bytearray(), 0
    for _ in range(count):
        end = start + (4 if body[start] else width)
        padded += body[start:end].ljust(width, b"\0")
        start = end
    return bytes(padded)
