"""Random statements of each engine, as pieces that say what masking must make of them.

A literal's content has characters that occur nowhere else, so one of them in a masked text is a leak.
"""

from typing import NamedTuple

SECRET = "ZJ789жé"
# What a careless reader would take for the end of the literal, or for the start of something else.
TRAPS = (" ", "--", "/*", "*/", "$$", "$1", "[", "]", "`", "#", "\n", ",", ")", "{", "}", ":", "?", " and ")


class Piece(NamedTuple):
    text: str
    masked: str


def kept(text):
    return Piece(text, text)


def content(rng, extra=(), without=()):
    traps = [each for each in (*TRAPS, *extra, *extra) if not any(bad in each for bad in without)]
    parts = [rng.choice(traps) if rng.random() < 0.5 else "" for _ in range(rng.randint(1, 4))]
    return "".join(part + rng.choice(SECRET) for part in parts)


def literal(opening, closing, extra=(), without=()):
    return lambda rng: Piece(opening + content(rng, extra, without) + closing, "?")


def one_of(*texts):
    return lambda rng: Piece(rng.choice(texts), "?")


def comment(opening, closing, extra=(), without=()):
    def make(rng):
        body = "Z" + content(rng, ("'", '"', *extra), without)
        return Piece(f"{opening}{body}{closing}", f"{opening}?{closing}")

    return make


NUMBERS = one_of("7", "8979", "7.89", ".78", "7e8", "7.8E-9", "9e+7")
HEX = one_of("0x7F9a", "x'78ff'", "X'98'")
STANDARD = ("''", '"', "\\")
LINE_COMMENT = comment("-- ", "\n", without=("\n",))
FLAT_COMMENT = comment("/* ", " */", without=("*/",))

LITERALS = {
    "MYSQL": (
        literal("'", "'", ("''", '"', "\\\\")),
        literal("'", "'", ("\\'", "\\\\")),
        literal('"', '"', ('""', "'", '\\"')),
        literal("_utf8mb4'", "'"),
        literal("N'", "'"),
        HEX,
        NUMBERS,
    ),
    "POSTGRESQL": (
        literal("'", "'", STANDARD),
        literal("'", "\\'"),
        literal("E'", "'", ("\\'", "''", "\\\\")),
        literal("U&'", "'", ("''",)),
        literal("$$", "$$", ("'", '"', "$x$"), ("$$",)),
        literal("$body$", "$body$", ("'", "$bod", "$other$")),
        one_of("7_898", "0x7F", "X'98'"),
        NUMBERS,
    ),
    "MSSQL": (
        literal("'", "'", STANDARD),
        literal("N'", "\\'", STANDARD),
        literal('"', '"', ('""', "'")),
        one_of("$78.9", "$7", "0x7F9a"),
        NUMBERS,
    ),
    "ORACLE": (
        literal("'", "'", STANDARD),
        literal("n'", "\\'"),
        *(literal(f"q'{pair[0]}", f"{pair[1]}'", ("'", pair[1])) for pair in ("[]", "{}", "()", "<>", "!!")),
        literal("NQ'|", "|'", ("'", '"')),
        one_of("7.8f", "98d"),
        NUMBERS,
    ),
}
NAMES = {
    "MYSQL": ("`it's -- 1`", '`a"b`', "2fa_codes", "?", "@total"),
    "POSTGRESQL": ('"it\'s -- 1"', '"a""b"', "$1", "$12", "tags[i]", "a$b$", "cast_1::text"),
    "MSSQL": ("[it's -- 1]", "[a]]'b]", "@P1", "#temp1", "@@rowcount", '"t 1".id'),
    "ORACLE": ('"it\'s -- 1"', ":1", ":name", "v$sql.file#", ":SYS_B_0"),
}


def nested_comment(rng):
    inner = content(rng, ("'",), ("/*", "*/"))
    return Piece(f"/* Z{inner} /* {inner} */ {inner} */", "/* ? */")


COMMENTS = {
    "MYSQL": (LINE_COMMENT, FLAT_COMMENT, comment("# ", "\n", without=("\n",))),
    "POSTGRESQL": (LINE_COMMENT, nested_comment),
    "MSSQL": (LINE_COMMENT, nested_comment),
    "ORACLE": (LINE_COMMENT, FLAT_COMMENT, comment("/*+ ", " */", without=("*/",))),
}


def statement(rng, engine):
    if engine == "MONGODB":
        return [
            kept('shop.orders2 {"find": "orders2", "filter": '),
            *_value(rng, 0),
            kept(', "$db": "shop"}'),
        ]
    pieces = [kept("select col1,\n\tt2.total from t2 where ")]
    for _ in range(rng.randint(1, 5)):
        pieces += [kept(rng.choice(("имя", "col1", *NAMES[engine])) + rng.choice((" = ", "<>", " like ")))]
        pieces += [rng.choice(LITERALS[engine])(rng)]
        if rng.random() < 0.3:
            pieces += [kept(" "), rng.choice(COMMENTS[engine])(rng)]
        pieces += [kept(rng.choice((" and ", "\r\n  or ", ", ")))]
    return [*pieces, kept("done is null")]


_JSON_STRING = literal('"', '"', ('\\"', "\\\\", "'", '\\": '))
_JSON_VALUES = (
    _JSON_STRING,
    literal("'", "'", ("\\'", '"')),
    one_of('/^Z[/"]7\\/J, 8$/i', "/Z: 7/"),
    one_of("7", "-8.9", "7.8e+9", '"$Zj"', "true"),
)


def _value(rng, depth):
    kind = rng.randrange(5 if depth < 3 else 2) if depth else 4
    if kind == 0:
        return [rng.choice(_JSON_VALUES)(rng)]
    if kind == 1:
        opening, closing = rng.choice((("ObjectId(", ")"), ("ISODate(", ")"), ('{"$oid": ', "}")))
        return [kept(opening), _JSON_STRING(rng), kept(closing)]
    pieces = [kept("[" if kind == 2 else "{")]
    for place in range(rng.randint(1, 3)):
        key = "" if kind == 2 else rng.choice(('"email": ', '"a.b1":', "$in: ", '"find": ', '"from": '))
        pieces += [kept(", " * bool(place) + key), *_value(rng, depth + 1)]
    return [*pieces, kept("]" if kind == 2 else "}")]
