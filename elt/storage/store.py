"""Where the archive and the control records live. The archive only grows: only an erasure can delete."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from elt.errors import TransientError


class ConflictError(TransientError):
    """Another writer replaced the object first. Read it again, and redo the work on top."""


@dataclass(frozen=True)
class CredentialChain:
    """Where boto3's credential chain looks for keys. None leaves the choice to boto3."""

    profile: str | None = None
    config_file: Path | None = None
    credentials_file: Path | None = None
    # Whether to ask EC2's metadata service for the host's role, as the last resort.
    instance_metadata: bool = True


@dataclass(frozen=True)
class S3Location:
    bucket: str
    prefix: str  # no slash at either end; may be empty
    endpoint: str | None  # None means Amazon
    region: str
    # Static keys. Without them, `chain` finds the keys: see `elt.storage.credentials.current_keys`.
    access_key: str = field(default="", repr=False)
    secret_key: str = field(default="", repr=False)
    session_token: str | None = field(default=None, repr=False)
    chain: CredentialChain = CredentialChain()
    # A file of the certificate authorities to trust, in place of the public ones.
    ca_bundle: Path | None = None

    def key(self, name: str) -> str:
        return f"{self.prefix}/{name}" if self.prefix else name


Location = Path | S3Location


class Store(Protocol):
    """Keys are `/`-separated. A tag is an opaque version: it changes whenever the object does.

    Any number of threads may call one store.
    """

    def read(self, key: str) -> tuple[bytes, str] | None:
        """The content and its tag, or None if there is no such object."""

    def fetch(self, key: str, destination: Path) -> str | None:
        """Copy one version of the object to a new local file, and return its tag."""

    def write(self, key: str, content: bytes | Path, replacing: str | None) -> str:
        """Replace the version tagged `replacing` (None: create) atomically, or raise ConflictError."""

    def tags(self, folder: str, after: str = "") -> dict[str, str]:
        """The objects below a folder whose keys sort after `after`."""


@runtime_checkable
class ErasableStore(Store, Protocol):
    """What an erasure needs besides. Some files are named by their content, and so get a new name."""

    def all_keys(self) -> list[str]:
        """Every file in the store, whatever its folder, hidden ones included."""

    def remove(self, key: str) -> None: ...


def is_remote(store: Store) -> bool:
    """Whether each request waits for a network. A store says so with an attribute `remote`."""
    return bool(getattr(store, "remote", False))


def url(location: Location, key: str = "") -> str:
    if isinstance(location, Path):
        return f"{location}/{key}"
    return f"s3://{location.bucket}/{location.key(key)}"
