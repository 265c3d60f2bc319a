"""The readers of `COPY`, against what a real PostgreSQL sends."""

import math
import random
import struct
from contextlib import suppress

import pyarrow as pa
import pytest
from psycopg2.extensions import parse_dsn

from elt.archive import parquet
from elt.postgres import Dsn, Session
from elt.source import binary_copy, spool
from elt.source.binary_copy import CopyFormatError
from elt.source.reader import Spool
from elt.specs import Column, Kind, TableSpec, Type

DAY = 86_400_000_000
# In microseconds since 1970: PostgreSQL's first moment, in 4714 BC, and the last that Arrow can hold.
FIRST, LAST = -2_440_588 * DAY, 2**63 - 1


def number(rng, low, high):
    return rng.choice([low, high, 0, -1, rng.randint(low, high), rng.randint(low, high) >> rng.randrange(64)])


def double(rng):
    return rng.choice([math.inf, -math.inf, math.nan, -0.0, 5e-324, *struct.unpack("4d", rng.randbytes(32))])


VALUES = {
    Type.BIGINT: lambda rng: number(rng, -(2**63), 2**63 - 1),
    Type.INT: lambda rng: number(rng, -(2**31), 2**31 - 1),
    Type.FLOAT: double,
    Type.BOOL: lambda rng: rng.random() < 0.5,
    Type.TIMESTAMP: lambda rng: number(rng, FIRST, LAST),
}


def as_sql(value, type_):
    if value is not None and type_ is Type.TIMESTAMP:
        return f"date '1970-01-01' + {value // DAY} + interval '{value % DAY} microseconds'"
    return f"null::{type_}" if value is None else f"'{value!r}'::{type_}"


@pytest.fixture
def copied(postgres, tmp_path):
    def copy(select, format_="binary"):
        with (tmp_path / "copy").open("wb") as file:
            session.copy(f"copy ({select}) to stdout (format {format_})", file)
        return tmp_path / "copy"

    with Session(Dsn("URL", parse_dsn(postgres.url())), "source", 60) as session:
        yield copy


@pytest.mark.parametrize("type_", VALUES)
def test_arrays_read_back_exactly_over_the_whole_range(copied, type_):
    rng = random.Random(13)
    arrays = [
        [None if rng.random() < nulls else VALUES[type_](rng) for _ in range(rng.randint(1, 40))]
        for nulls in (0, 0, 0.1, 0.9, 1) * 10
    ]
    rows = (f"(array[{', '.join(as_sql(value, type_) for value in values)}])" for values in arrays)
    read = [
        binary_copy.array(sent, type_) for (sent,) in binary_copy.rows(copied(f"values {', '.join(rows)}"))
    ]
    assert {each.type for each in read} == {parquet.ARROW_TYPES[type_]}
    plain = [each.cast(pa.int64()) if type_ is Type.TIMESTAMP else each for each in read]
    assert repr([each.to_pylist() for each in plain]) == repr(arrays)


@pytest.mark.parametrize("moment", ["infinity", "-infinity", "294276-12-31"])
def test_a_timestamp_that_arrow_cannot_hold_is_refused_and_never_wraps(copied, moment):
    [(sent,)] = binary_copy.rows(copied(f"select array['{moment}'::timestamp]"))
    with pytest.raises(CopyFormatError, match="out of range"):
        binary_copy.array(sent, Type.TIMESTAMP)


def test_input_that_is_cut_anywhere_is_refused(copied):
    path = copied(
        "select array[1, null, 3]::bigint[], array[4, 5]::bigint[], null, 'a' from generate_series(1, 2)"
    )
    whole, (row, _) = path.read_bytes(), binary_copy.rows(path)
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(CopyFormatError):
            list(binary_copy.rows(path))
    for sent in row[:2]:
        for size in range(len(sent)):
            with pytest.raises(CopyFormatError):
                binary_copy.array(sent[:size], Type.BIGINT)


def test_a_garbled_array_is_refused_or_has_the_length_that_it_states(copied):
    [(sent,)] = binary_copy.rows(copied("select array[1, null, 3, null]::bigint[]"))
    rng, read = random.Random(13), []
    for _ in range(500):
        garbled = bytearray(sent)
        garbled[rng.randrange(len(sent))] = rng.randrange(256)
        with suppress(CopyFormatError):
            read.append(len(binary_copy.array(bytes(garbled), Type.BIGINT)))
    assert set(read) == {4} and len(read) < 500


@pytest.mark.parametrize("block", [1, 7, 64])
def test_csv_texts_read_back_exactly_wherever_a_block_ends(copied, tmp_path, monkeypatch, block):
    monkeypatch.setattr(spool, "_BLOCK_BYTES", block)
    rng = random.Random(block)
    texts = [
        "".join(rng.choices(["\r\n", "\n", "\r", '"', ",", "\\.", "가"], k=rng.randrange(30)))
        for _ in range(60)
    ]
    rows = ", ".join(f"({id_}, $${text}$$, 0)" for id_, text in enumerate(texts))
    spec = TableSpec("t", Kind.APPEND_ONLY, (Column("id", Type.BIGINT), Column("text", Type.TEXT)))
    spool.to_parquet(spec, Spool(copied(f"values {rows}", "csv")), tmp_path / "out")
    assert pa.concat_tables(parquet.read(tmp_path / "out"))["text"].to_pylist() == texts
