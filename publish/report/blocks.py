"""Lays the data out in blocks that the browser unpacks only when a page needs them, within a size limit."""

import gzip
import json
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from publish.dashboards.model import Card, Scope
from publish.report.queries import Query, QueryKey
from publish.report.reader import Row

# A file smaller than this keeps its data as plain JSON, which other tools can search.
_MOST_PLAIN_BYTES = 2_500_000
# Of one table and one instance. Halved, if need be, until the queries' pages have a third of the room.
_MOST_ROWS, _FEWEST_ROWS = 320, 5
_TAG_BYTES = 65


@dataclass(frozen=True)
class Block:
    name: str
    # JSON or, if packed, JSON that was gzipped and written in base64.
    text: str
    is_packed: bool


@dataclass(frozen=True)
class Dataset:
    card: Card
    # A table's rows or a chart's series, each with `instance` and `query` if it is of one.
    items: Sequence[Row]


def lay_out(
    datasets: Sequence[Dataset],
    others: Mapping[str, object],
    queries: Mapping[QueryKey, Query],
    most_bytes: int,
) -> list[Block]:
    """`queries` get a page, in their order, while there is room. `others` are blocks by name, kept whole."""
    most_rows = _MOST_ROWS
    while True:
        pages = _pages(datasets, most_rows)
        fixed = {**others, **{name: page for name, page in pages.items() if not name.startswith("query/")}}
        texts = {name: _json(content) for name, content in fixed.items()}
        packed = {name: _packed(text) for name, text in texts.items()}
        room = most_bytes - sum(map(len, packed.values()))
        if room >= most_bytes / 3 or most_rows <= _FEWEST_ROWS:
            break
        most_rows //= 2

    listed = []
    for (instance, query_id), query in queries.items():
        name = f"query/{instance}/{query_id}"
        entry = {"instance": instance, "query": query_id, **vars(query)}
        text = _json(pages.get(name, {}))
        small = _packed(text)
        room -= len(small) + len(_packed(_json(entry))) + len(name) + _TAG_BYTES
        if room < 0:
            break
        texts[name], packed[name] = text, small
        listed.append(entry)
    texts["queries"] = _json(listed)
    packed["queries"] = _packed(texts["queries"])
    is_packed = sum(map(len, texts.values())) > _MOST_PLAIN_BYTES
    return [Block(name, text, is_packed) for name, text in (packed if is_packed else texts).items()]


def _pages(datasets: Sequence[Dataset], most_rows: int) -> dict[str, dict[str, Row]]:
    """By block and card, the `items` kept and, for each instance, how many were `cut` and from which days."""
    pages: dict[str, dict[str, Row]] = defaultdict(lambda: defaultdict(lambda: {"items": [], "cut": {}}))
    for dataset in datasets:
        card = dataset.card
        seen: Counter[tuple[str, int | None]] = Counter()
        for item in dataset.items:
            block, instance = _block_of(card, item), item.get("instance")
            part = pages[block][card.key]
            seen[block, instance] += 1
            if card.is_chart or card.complete or instance is None or seen[block, instance] <= most_rows:
                part["items"].append(item)
            else:
                _count_cut(part["cut"], item)
    return pages


def _block_of(card: Card, item: Row) -> str:
    if card.scope is Scope.QUERY:
        return f"query/{item['instance']}/{item['query']}"
    if card.scope is Scope.INSTANCE:
        return f"instance/{item['instance']}"
    return f"card/{card.key}"


def _count_cut(cut: dict[int, Row], row: Row) -> None:
    first, last = row.get("days", (None, None))
    so_far = cut.setdefault(row["instance"], {"rows": 0, "days": [first, last]})
    so_far["rows"] += 1
    # None is an open end.
    so_far["days"] = [
        None if new is None or old is None else widest(new, old)
        for widest, new, old in zip((min, max), (first, last), so_far["days"], strict=True)
    ]


def _json(content: object) -> str:
    """Without `<`, so that no text can end the element that holds it."""
    return json.dumps(content, separators=(",", ":"), allow_nan=False, ensure_ascii=False).replace(
        "<", "\\u003c"
    )


def _packed(text: str) -> str:
    return b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
