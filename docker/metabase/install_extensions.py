"""install_extensions.py FOLDER: lay DuckDB's signed extensions out, from their wheels, as DuckDB expects."""

import sys
from importlib.resources import files
from pathlib import Path

import duckdb

# The driver sets TimeZone at start-up, before DuckDB loads its built-in ICU, so ICU is needed as a file.
EXTENSIONS = ("ducklake", "httpfs", "icu", "postgres_scanner")


def install(folder: str) -> None:
    with duckdb.connect(config={"extension_directory": folder, "autoinstall_known_extensions": False}) as con:
        for name in EXTENSIONS:
            wheel = Path(str(files(f"duckdb_extension_{name}")))
            con.install_extension(str(next(wheel.rglob(f"{name}.duckdb_extension"))))
            # A wrong version, platform or signature fails the build, not the first card.
            con.load_extension(name)


if __name__ == "__main__":
    install(sys.argv[1])
