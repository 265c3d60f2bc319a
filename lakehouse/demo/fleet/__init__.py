"""Nine instances. A "Story" is what a verdict must find, a "Decoy" what it must not fall for."""

from lakehouse.demo.fleet.mongodb import CATALOG
from lakehouse.demo.fleet.mssql import BILLING, CRM
from lakehouse.demo.fleet.mysql import ACCOUNTS, FORUM, SESSIONS
from lakehouse.demo.fleet.oracle import LEDGER
from lakehouse.demo.fleet.postgresql import ORDERS, REPORTS

FLEET = (ORDERS, ACCOUNTS, BILLING, LEDGER, CATALOG, FORUM, SESSIONS, CRM, REPORTS)


def targets_toml() -> str:
    return "\n".join(f'[instances.{i.name}]\ncapacity = "{i.capacity}"\n' for i in FLEET if i.capacity)
