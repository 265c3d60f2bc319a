"""The schema of each kind of control record, so that a backup can tell a damaged one that is still JSON.

A kind that is not listed here is still backed up, and checked only for being a record.
"""

from fnmatch import fnmatchcase

from pydantic import ValidationError

from elt.archive.origin import REUSES_KEY, Origin, Reuses
from elt.erasure import record as erasure
from elt.findings import acks, history
from elt.marks import MarksRecord
from elt.storage.records import Record, Schema
from gate.acceptance import _AcceptancesRecord
from gate.holds import _HoldsRecord
from gate.ledger import _DetailsRecord, _LedgerRecord
from lakehouse.alerting.heartbeat import _HeartbeatRecord
from publish.run_log import _RunRecord

_SCHEMAS: dict[str, type[Schema]] = {
    "control/acceptances/*": _AcceptancesRecord,
    acks.KEY: acks.AcksRecord,
    history.KEY: history.HistoryRecord,
    "control/gate/ledger.json": _LedgerRecord,
    "control/gate/????-??-??.json": _DetailsRecord,
    "control/heartbeat.json": _HeartbeatRecord,
    "control/holds/*": _HoldsRecord,
    "control/marks/*": MarksRecord,
    "control/runs/*": _RunRecord,
    "control/source.json": Origin,
    erasure.KEY: erasure.Erasures,
    REUSES_KEY: Reuses,
}


def fits_schema(key: str, record: Record) -> bool:
    try:
        for pattern, schema in _SCHEMAS.items():
            if fnmatchcase(key, pattern):
                schema.model_validate(record, by_alias=True, by_name=False)
    except ValidationError:
        return False
    return True
