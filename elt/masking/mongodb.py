"""Finds the values in a MongoDB text: a namespace, then a command as JSON or in the shell's syntax."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from elt.masking import sql
from elt.masking.spans import Span

_COMMAND = re.compile(r"""\s*+[\w$.:-]*+\s*+[\w$.-]*+\s*+\{\s*+(?:["']|\?\s*+:|[\w$]++\s*+:)""")
_NAMESPACE = re.compile(r"\s*+[^\W\d][\w$:-]*+\.[\w$.-]*+(?![^\s{(])")
_JSON_START = re.compile(r"""[{\["'/]|\Z""")
_TOKEN = re.compile(
    r"""[\s()]*+(?:
        (?P<mark>[{}\[\],:])
        | (?P<call>(?:new\s++)?
            (?:ObjectId|ISODate|Date|Number(?:Int|Long|Decimal)|UUID|BinData|Timestamp)(?=\())
        | (?P<method>(?<=\))\.\w++(?=\())
        | (?P<value>
            "(?:[^"\\]++|\\.?)*+"? | '(?:[^'\\]++|\\.?)*+'?
            | /(?:[^/\\\[]++|\\.?|\[(?:[^\]\\]++|\\.?)*+\]?)*+/?\w*+
            | [^\s{}\[\](),:"'/]++
        )(?P<colon>\s*+:)?
    )""",
    re.S | re.X,
)
# A key with other characters, such as an e-mail address, is data.
_NAME = re.compile(r"""(["']?)([\w$][\w$.\[\] -]*+)\1""").fullmatch
_FIELD_PATH = re.compile(r"\$\$?[^\W\d][\w.]*+").fullmatch

_COLLECTION_COMMANDS = frozenset(
    [
        "aggregate",
        "collMod",
        "collStats",
        "count",
        "create",
        "createIndexes",
        "delete",
        "distinct",
        "drop",
        "dropIndexes",
        "find",
        "findAndModify",
        "findandmodify",
        "getMore",
        "insert",
        "listIndexes",
        "mapReduce",
        "update",
    ]
)
_COMMAND_NAMING_KEYS = ("collection", "hint")
# By the key of the object that they are in: the keys whose values are names.
_NAMING_KEYS = {
    "$lookup": ("from", "localField", "foreignField", "as"),
    "$graphLookup": ("from", "connectFromField", "connectToField", "as"),
    "$unionWith": ("coll",),
    "$merge": ("into",),
    "pipeline": ("$out", "$merge", "$unionWith", "$count"),
}
# Under these, "$total" names a field. Under the others it is a value like any other.
_EXPRESSIONS = frozenset(
    [
        "$addFields",
        "$bucket",
        "$expr",
        "$group",
        "$project",
        "$replaceRoot",
        "$replaceWith",
        "$sortByCount",
        "$unwind",
    ]
)
_VALUES = frozenset(("$literal", "$match"))
_QUERIES = frozenset(("pipeline", "filter", "query"))


class _Place(NamedTuple):
    """An object or an array that is open."""

    # The key that it, or the array that it is in, stands under.
    key: str
    is_object: bool
    in_query: bool = False
    in_expression: bool = False


def is_command(text: str) -> bool:
    """SQL's rules would take a command's strings for names, so it is recognised on any engine."""
    return bool(_COMMAND.match(text))


def literals(text: str) -> Iterator[Span]:
    namespace = found.end() if (found := _NAMESPACE.match(text)) else 0
    json = _JSON_START.search(text, namespace)
    start = json.start() if json else len(text)
    for first, last in sql.literals(text[namespace:start]):
        yield namespace + first, namespace + last
    yield from _values(text, start)


def _values(text: str, position: int) -> Iterator[Span]:
    places: list[_Place] = []
    key, before = "", ""
    # The command's own keys so far. The first says what it does.
    command: list[str] = []
    while token := _TOKEN.match(text, position):
        position, mark, value = token.end(), token["mark"], token["value"]
        own_key = key if before == ":" else None
        if mark in ("{", "["):
            places.append(_enter(places, own_key, is_object=mark == "{"))
        elif mark in ("}", "]") and places:
            places.pop()
        elif value:
            name = found[2] if (found := _NAME(value)) else ""
            if token["colon"] and before in ("{", ",") and places and places[-1].is_object:
                key = name
                command += [key] if len(places) == 1 else []
            elif value[0] not in "\"'" or not places or not _is_name(name, own_key, command, places):
                name = ""
            if not name:
                yield token.span("value")
        before = ":" if token["colon"] else mark or ""


def _enter(places: list[_Place], key: str | None, is_object: bool) -> _Place:
    if not places:
        return _Place("", is_object)
    outer = places[-1]
    if key is None:
        return outer._replace(is_object=is_object)
    in_query = key in _QUERIES if len(places) == 1 else outer.in_query and key != "$literal"
    in_expression = in_query and (key in _EXPRESSIONS or (outer.in_expression and key not in _VALUES))
    return _Place(key, is_object, in_query, in_expression)


def _is_name(value: str, key: str | None, command: list[str], places: list[_Place]) -> bool:
    """Whether a string names a database, a collection or a field."""
    place = places[-1]
    if len(places) == 1:
        is_known = bool(command) and command[0] in _COLLECTION_COMMANDS
        is_field = key == "key" and command[:1] == ["distinct"]
        return key == "$db" or is_field or (is_known and (len(command) == 1 or key in _COMMAND_NAMING_KEYS))
    if _FIELD_PATH(value):
        return place.in_query and key != "$literal" and (place.in_expression or key in _EXPRESSIONS)
    return place.in_query and key in _NAMING_KEYS.get(place.key, ())
