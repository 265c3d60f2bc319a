"""Applies an archive's rewriting to the texts that are read from the source."""

from collections.abc import Mapping
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from elt.archive.contents import read_instances
from elt.archive.objects import Archive, DamageError
from elt.archive.rewriting import MASKED_COLUMNS, Eraser
from elt.masking import mask_literals, mask_plan
from elt.postgres import Session
from elt.source.failures import isolated
from elt.specs import INSTANCES, TableSpec

_REMEMBERED_CHARACTERS = 40_000_000


class Rewriter:
    """Masks first, since an erasure may remove a quote. It rewrites each distinct text once."""

    def __init__(self, masks: bool, eraser: Eraser | None, engines: Mapping[str, str | None]) -> None:
        """`engines` is by the instance's id as text, which is how drifted rows have it."""
        self.masks, self._eraser, self._engines = masks, eraser, engines
        self._done: dict[tuple[str, str | None, str], str] = {}
        self._characters = 0

    def text(self, column: str, text: str | None, instance_id: object) -> str | None:
        if text is None:
            return None
        key = (column, self._engines.get(str(instance_id)), text)
        if (rewritten := self._done.get(key)) is None:
            if self._characters > _REMEMBERED_CHARACTERS:
                self._done, self._characters = {}, 0
            rewritten = self._done[key] = self._rewrite(*key)
            self._characters += len(text) + len(rewritten)
        return rewritten

    def column(self, name: str, texts: pa.Array, instance_ids: pa.Array) -> pa.Array:
        instances = pc.unique(instance_ids).to_pylist()
        if len(instances) > 1:
            rows = zip(texts.to_pylist(), instance_ids.to_pylist(), strict=True)
            return pa.array([self.text(name, text, instance) for text, instance in rows], pa.string())
        encoded = texts.dictionary_encode()
        distinct = [self.text(name, text, instances[0]) for text in encoded.dictionary.to_pylist()]
        return pa.array(distinct, pa.string()).take(encoded.indices)

    def _rewrite(self, column: str, engine: str | None, text: str) -> str:
        if self.masks and column in MASKED_COLUMNS:
            text = mask_plan(text) if column == "plan_shape" else mask_literals(text, engine)
        return self._eraser(text) if self._eraser else text


def rewriter_for(archive: Archive, session: Session, spec: TableSpec) -> Rewriter | None:
    """None if the table's texts are archived as they are."""
    masks = archive.rewriting.mask_literals and any(name in MASKED_COLUMNS for name in spec.names)
    eraser = archive.rewriting.load_eraser() if spec.free_texts else None
    if not masks and not eraser:
        return None
    return Rewriter(masks, eraser, _engines(archive, session) if masks and "query_text" in spec.names else {})


def _engines(archive: Archive, session: Session) -> dict[str, str | None]:
    """From the source's registry, or else the archived one. Rows are saved even if neither can be read."""
    with isolated(INSTANCES.name, {}):
        return dict(session.execute(f"select id::text, type::text from {INSTANCES.name}"))
    with suppress(DamageError):
        return {str(id_): versions[-1].engine for id_, versions in read_instances(archive).items()}
    return {}
