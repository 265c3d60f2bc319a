"""Takes the rows with an odd value out of a batch: a NULL key, an impossible time, or an unusable text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from elt.archive.odd_rows import OddRow
from elt.archive.rewriting import MASK, MASKED_COLUMNS
from elt.source.encoding import Decoder
from elt.source.rewriter import Rewriter
from elt.specs import ORDINARY_YEARS, TableSpec

# DuckDB holds several copies of a text at once, so a longer one could exhaust the memory of every build.
MAX_TEXT_BYTES = 16 << 20
_INVALID = "is not valid text"
_KEYS = ("id", "instance_id")
# ORDINARY_YEARS, as PostgreSQL prints them.
_ORDINARY_TIME = r"^(19|20)\d\d-\d\d-\d\d [\d:.]+$"

# By a row's place in its batch: what is wrong with its value.
_Problems = dict[int, str]


@dataclass(frozen=True)
class Screen:
    """Expects a batch's texts as bytes, and also its timestamps other than the table's time column."""

    spec: TableSpec
    # The columns that the source has. One that drift has removed is NULL in every row, which is not odd.
    present: frozenset[str] = frozenset()
    # Those of them that hold timestamps and come as bytes.
    times: frozenset[str] = frozenset()
    decoder: Decoder = field(default_factory=Decoder)
    # Set if the rows were chosen for having no usable day or instance, so that all of them are odd.
    all_odd: bool = False
    rewriter: Rewriter | None = None

    def split(self, batch: pa.RecordBatch) -> tuple[pa.RecordBatch, list[OddRow]]:
        """The rows for the main object and the odd rows. In both, texts are decoded and rewritten."""
        columns, problems = {}, dict[int, dict[str, str]]()
        for name in batch.schema.names:
            columns[name], found = self._decoded(batch[name])
            for place, problem in (found | self._check(name, columns[name])).items():
                problems.setdefault(place, {})[name] = problem
        for place in range(len(batch)) if self.all_odd else ():
            if "instance_id" not in problems.setdefault(place, {}):
                problems[place][self.spec.time_column] = "is not a possible time"
        for name in self.spec.free_texts:
            columns[name] = self._rewritten(name, columns, problems)
        decoded = pa.record_batch(columns)
        if not problems:
            return decoded, []
        places = sorted(problems)
        texts = pa.record_batch({name: columns[name].take(places).cast("string") for name in self.spec.names})
        odd = [self._odd(row, problems[place]) for place, row in zip(places, texts.to_pylist(), strict=True)]
        if self.spec.dated:
            return decoded.filter([place not in problems for place in range(len(batch))]), odd
        return self._with_stand_ins(decoded, problems), odd

    def _rewritten(
        self, name: str, columns: Mapping[str, pa.Array], problems: Mapping[int, Mapping[str, str]]
    ) -> pa.Array:
        texts = columns[name]
        if self.rewriter is None:
            return texts
        if problems and self.rewriter.masks and name in MASKED_COLUMNS:
            # Escaping has doubled such a text's backslashes, so its quotes can no longer be read.
            escaped = [problems.get(place, {}).get(name) == _INVALID for place in range(len(texts))]
            texts = pc.if_else(escaped, MASK, texts)
        return self.rewriter.column(name, texts, columns["instance_id"])

    def _decoded(self, column: pa.Array) -> tuple[pa.Array, _Problems]:
        if column.type != pa.binary():
            return column, {}
        if self.decoder.words is None:
            try:
                return column.cast(pa.string()), {}
            except pa.ArrowInvalid:
                pass
        raws = column.to_pylist()
        texts = {raw: self.decoder.decode(raw) for raw in set(raws) if raw is not None}
        escaped = {raw: self.decoder.escape(raw) for raw, text in texts.items() if text is None}
        problems = {place: _INVALID for place, raw in enumerate(raws) if raw in escaped}
        return pa.array([escaped.get(raw, texts.get(raw)) for raw in raws], pa.string()), problems

    def _check(self, name: str, column: pa.Array) -> _Problems:
        problems: _Problems = {}
        if column.null_count and name in self.present and (name in _KEYS or name in self.spec.stand_ins):
            problems |= _where(column.is_null(), "is NULL")
        if name in self.times:
            years = f"{ORDINARY_YEARS[0]} to {ORDINARY_YEARS[-1]}"
            ordinary = pc.match_substring_regex(column, _ORDINARY_TIME)
            problems |= _where(pc.invert(ordinary), f"is outside the years {years}")
        elif column.type == pa.string() and column.nbytes > MAX_TEXT_BYTES:
            too_long = pc.greater(pc.binary_length(column), MAX_TEXT_BYTES)
            problems |= _where(too_long, f"is longer than {MAX_TEXT_BYTES >> 20} MB")
        return problems

    def _odd(self, row: Mapping[str, str | None], problems: Mapping[str, str]) -> OddRow:
        day = None
        if self.spec.dated and not self.all_odd and (moment := row[self.spec.time_column]):
            day = date.fromisoformat(moment[:10])
        reason = ", ".join(f"{name} {problem}" for name, problem in problems.items())
        return OddRow(day, tuple(row.values()), reason)

    def _with_stand_ins(
        self, batch: pa.RecordBatch, problems: Mapping[int, Mapping[str, str]]
    ) -> pa.RecordBatch:
        """Other tables' rows refer to a registry's, so its row stays, and only the odd value is replaced."""
        rows = []
        for place, row in enumerate(batch.to_pylist()):
            odd = problems.get(place, {})
            for name in odd:
                if row[name] is None or name in self.times or len(row[name].encode()) > MAX_TEXT_BYTES:
                    row[name] = self.spec.stand_ins.get(name)
            if odd.keys().isdisjoint(_KEYS):
                rows.append(row)
        return pa.RecordBatch.from_pylist(rows, batch.schema)


def _where(mask: pa.Array, problem: str) -> _Problems:
    return dict.fromkeys(pc.indices_nonzero(mask).to_pylist(), problem)
