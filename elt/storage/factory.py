"""Opens the kind of store that a location names."""

from pathlib import Path

from elt.storage.directory import DirectoryStore
from elt.storage.store import Location, Store


def open_store(location: Location, timeout: float) -> Store:
    if isinstance(location, Path):
        return DirectoryStore(location)
    from elt.storage.s3 import S3Store  # boto3 is slow to import

    return S3Store(location, timeout)
