"""Secrets that no person needs to know. They are made once and kept in the state volume."""

import base64
import hmac
import json
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path

from elt.errors import LakehouseError


def _fernet_key() -> str:
    return base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()


@dataclass(frozen=True, repr=False)
class Keys:
    airflow_database: str = field(default_factory=secrets.token_hex)
    airflow_tokens: str = field(default_factory=secrets.token_hex)
    airflow_sessions: str = field(default_factory=secrets.token_hex)
    airflow_fernet: str = field(default_factory=_fernet_key)
    catalog: str = field(default_factory=secrets.token_hex)
    catalog_reader: str = field(default_factory=secrets.token_hex)
    # MinIO takes at most 40 characters.
    storage_reader: str = field(default_factory=lambda: secrets.token_hex(20))

    @property
    def broker(self) -> str:
        """Derived, so that a file from before there were workers serves too."""
        return hmac.new(self.airflow_tokens.encode(), b"broker", "sha256").hexdigest()


def create_keys(path: Path) -> None:
    """Create the file if it is missing. Losing it is harmless: each start sets the roles' passwords."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(asdict(Keys())), "ascii")
    draft.replace(path)


def read_keys(path: Path) -> Keys:
    try:
        return Keys(**json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        raise LakehouseError(
            f"{path} is missing or damaged. Delete it if it is there, and run `docker compose up -d`."
        ) from None
