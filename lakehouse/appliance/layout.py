"""Where the appliance's servers and files are. The defaults are those of docker-compose.yml."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self
from urllib.parse import quote

# In place of the address of a server that is not part of the stack.
ABSENT = "absent"


@dataclass(frozen=True)
class Layout:
    postgres: str = "postgres:5432"
    demo_source: str = "demo-source:5432"
    minio: str = "http://minio:9000"
    airflow: str = "http://airflow:8080"
    metabase: str = "http://metabase:3000"
    state: str = "/var/lib/lakehouse"
    dags: str = "/opt/lakehouse/dags"
    broker: str = "broker:6379"

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> Self:
        names = {field.name: f"APPLIANCE_{field.name.upper()}" for field in fields(cls)}
        return cls(**{field: env[name] for field, name in names.items() if name in env})

    def to_environment(self) -> dict[str, str]:
        return {f"APPLIANCE_{field.name.upper()}": getattr(self, field.name) for field in fields(self)}

    def path(self, name: str) -> Path:
        return Path(self.state) / name


def database_url(address: str, database: str, user: str, password: str) -> str:
    """A PostgreSQL URL. It is built here because Compose cannot escape a password."""
    return f"postgresql://{user}:{quote(password, safe='')}@{address}/{database}"
