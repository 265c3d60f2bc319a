"""`python -m benchmarks.rivals NAME URL`: other ways to get the source's rows, each into ./out."""

import os
import sys
from contextlib import closing
from pathlib import Path

from elt.specs import DATED

# The source holds one day, so these read what the offload reads, and with no filter to slow them.
_SELECTS = {spec: f"select {', '.join(spec.names)} from {spec.name}" for spec in DATED}
_OUT = Path("out")
_BATCH = 50_000


def copy(url: str) -> None:
    import psycopg2

    with closing(psycopg2.connect(url)) as connection, Path(os.devnull).open("wb", 1 << 20) as nowhere:
        for select in _SELECTS.values():
            connection.cursor().copy_expert(f"copy ({select}) to stdout (format binary)", nowhere)


def cursor(url: str) -> None:
    import psycopg2
    import pyarrow as pa
    import pyarrow.parquet as pq

    from elt.archive.parquet import ARROW_TYPES

    with closing(psycopg2.connect(url)) as connection:
        for spec, select in _SELECTS.items():
            schema = pa.schema([(column.name, ARROW_TYPES[column.type]) for column in spec.columns])
            named = connection.cursor(spec.name)
            named.execute(select)
            with pq.ParquetWriter(_OUT / f"{spec.name}.parquet", schema, compression="zstd") as writer:
                while rows := named.fetchmany(_BATCH):
                    writer.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))


def adbc(url: str) -> None:
    import pyarrow.parquet as pq
    from adbc_driver_postgresql import dbapi

    with dbapi.connect(url) as connection, connection.cursor() as reading:
        for spec, select in _SELECTS.items():
            reading.execute(select)
            batches = reading.fetch_record_batch()
            with pq.ParquetWriter(
                _OUT / f"{spec.name}.parquet", batches.schema, compression="zstd"
            ) as writer:
                for batch in batches:
                    writer.write_batch(batch)


def dlt(url: str) -> None:
    import dlt
    from dlt.sources.sql_database import sql_database

    source = sql_database(
        url.replace("postgresql:", "postgresql+psycopg2:"),
        table_names=[spec.name for spec in DATED],
        backend="pyarrow",
        chunk_size=_BATCH,
    )
    destination = dlt.destinations.filesystem(str(_OUT.resolve()))
    dlt.pipeline("rival", pipelines_dir="dlt", destination=destination).run(
        source, loader_file_format="parquet"
    )


if __name__ == "__main__":
    _OUT.mkdir()
    {"copy": copy, "cursor": cursor, "adbc": adbc, "dlt": dlt}[sys.argv[1]](sys.argv[2])
