"""Where Metabase is, and what it is given to read the lake with."""

from dataclasses import dataclass, field

from elt.postgres import Dsn
from elt.storage.store import S3Location


@dataclass(frozen=True)
class Site:
    url: str
    email: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Access:
    """A login to the lake's catalog and a key to its storage."""

    catalog: Dsn
    storage: S3Location
