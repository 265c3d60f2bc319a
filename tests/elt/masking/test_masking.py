import random
import time
import timeit

import pytest
import sqlglot
from sqlglot import TokenType

from elt.archive.rewriting import same_text
from elt.masking import mask_literals, mask_plan
from tests.elt.masking.statements import SECRET, statement

ENGINES = ("MYSQL", "POSTGRESQL", "MSSQL", "ORACLE", "MONGODB")


def generated(engine, count):
    rng = random.Random(engine)
    for _ in range(count):
        yield tuple("".join(side) for side in zip(*statement(rng, engine), strict=True))


def leaks(masked):
    return set(masked.replace("_utf8", "")) & set(SECRET)


@pytest.mark.parametrize("engine", ENGINES)
def test_no_literal_shows_in_a_statement_cut_at_any_length(engine):
    for number, (text, _) in enumerate(generated(engine, 15 if engine == "MONGODB" else 50)):
        for length in range(len(text) + 1):
            for known in (engine, None) if number % 4 == 0 else (engine,):
                masked = mask_literals(text[:length], known)
                assert not leaks(masked), (text[:length], known, masked)
                assert mask_literals(masked, known) == masked
                assert same_text("query_text", text[:length], masked)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_whole_statement_keeps_its_names_placeholders_and_layout(engine):
    for text, expected in generated(engine, 400):
        masked = mask_literals(text, engine)
        # A backslash before a quote can leave two readings, and both are masked.
        if engine in ("MYSQL", "POSTGRESQL") and ("\\'" in text or '\\"' in text):
            assert not leaks(masked), text
        else:
            assert masked == expected, text


@pytest.mark.parametrize(
    ("engine", "dialect"), [("MYSQL", "mysql"), ("POSTGRESQL", "postgres"), ("MSSQL", "tsql")]
)
def test_sqlglot_finds_no_literal_in_a_masked_text(engine, dialect):
    for text, _ in generated(engine, 100):
        tokens = sqlglot.tokenize(mask_literals(text, engine).replace("$1", "$n"), dialect)
        assert not [t for t in tokens if t.token_type is TokenType.NUMBER or "STRING" in t.token_type.name]


@pytest.mark.parametrize(
    ("engine", "text", "masked"),
    [
        ("MYSQL", "SELECT `a` FROM `t` WHERE `b` IN (...) LIMIT ?", None),
        ("MYSQL", r"where a = 'it\'s' and b = 'dogs\' bowl' and c", "where a = ? and b = ? and c"),
        ("MYSQL", r"where a = 'C:\' and b = ' Ann", "where a = ?"),
        ("MYSQL", "select 5--'a\nAnn'", "select ?--?"),
        ("MYSQL", "select /*! 'a*/Ann", "select /*!?"),
        ("MYSQL", "select /* a /* b */ Ann */ c", "select /*?"),
        ("POSTGRESQL", "DO $$ BEGIN PERFORM f('Ann'); END $$", "DO ?"),
        (
            "POSTGRESQL",
            "ALTER ROLE app PASSWORD 'Ann' VALID UNTIL '2030",
            "ALTER ROLE app PASSWORD ? VALID UNTIL ?",
        ),
        ("POSTGRESQL", r"where a = 'C:\' and b = 5 and c", "where a = ? and b = ? and c"),
        ("POSTGRESQL", r"where a = E'it\'s' and b = 5", "where a = ? and b = ?"),
        ("POSTGRESQL", r"where a = 'dogs\' bowl", "where a = ?"),
        ("POSTGRESQL", "select a[1:5], b #> $2, -- c\r'd\nAnn'", "select a[?:?], b #> $2, --?"),
        ("POSTGRESQL", 'select "cut off', "select ?"),
        ("MSSQL", 'select "Ann" from "T 1" where "c" = "Ann"', 'select ? from "T 1" where "c" = ?'),
        ("MSSQL", r"where a = 'it\'s Ann' and b", "where a = ?"),
        ("MSSQL", "where a like'x'and b=1or c", "where a like?and b=?or c"),
        ("ORACLE", 'alter user u identified by Ann replace "Bob"', "alter user u identified by ? replace ?"),
        ("ORACLE", "where a in(:1,:2) and b = DATE '2020-01-01'", "where a in(:1,:2) and b = DATE ?"),
        ("ORACLE", 'shop.users {"find": "users", "n": "Ann"}', 'shop.users {"find": "users", "n": ?}'),
        ("MONGODB", 'a.b {"q": {"ann@b.example": 1}, "u": "x"}', 'a.b {"q": {?: ?}, "u": ?}'),
        ("MONGODB", "db.b.find({n: 'Ann'}).limit(5)", "db.b.find({n: ?}).limit(?)"),
        (
            "MONGODB",
            'a.b {"aggregate": "b", "pipeline": [{"$match": {"k": "$Ann"}}, {"$lookup": {"from": "c"}}, '
            '{"$group": {"_id": "$k", "n": {"$literal": "$Ann"}}}]}',
            'a.b {"aggregate": "b", "pipeline": [{"$match": {"k": ?}}, {"$lookup": {"from": "c"}}, '
            '{"$group": {"_id": "$k", "n": {"$literal": ?}}}]}',
        ),
        ("DB2", """select a1, :2, "Ann", q'[it's Ann]'""", "select a1, :2, ?, ?"),
        ("ORACLE", "where a = [erased] and b = '[erased]' or c", "where a = [erased] and b = ? or c"),
        ("ORACLE", "where a = [erased] Smith' and b", "where a = [erased] ?"),
    ],
)
def test_masks(engine, text, masked):
    assert mask_literals(text, engine) == (masked or text)


def test_masking_any_text_twice_changes_nothing():
    rng = random.Random(1)
    parts = [
        *"'''\"\"`[]{}()$$#@:.,-*/\\?+!=& \n\r1a",
        "--",
        "/*",
        "*/",
        "q'",
        "E'",
        "U&",
        "0x",
        "and",
        "$a$",
    ]
    parts += [" from ", " where ", "identified by ", '{"find":', "ObjectId(", "a.b "]
    for _ in range(1500):
        text = "".join(rng.choices(parts, k=rng.randint(1, 10)))
        for engine in (*ENGINES, None):
            masked = mask_literals(text, engine)
            assert mask_literals(masked, engine) == masked and same_text("query_text", text, masked), text


@pytest.mark.parametrize(
    "unit",
    [
        "'",
        "\\'",
        '"a" ',
        "/*",
        "/**/",
        "--\r",
        "$a",
        "$a$b",
        "q'[",
        "[",
        "{",
        '{"a":',
        "1",
        "1e",
        "_a",
        " ",
        "(",
        "a.",
    ],
)
def test_time_is_linear_on_hostile_texts(unit):
    def seconds(repeats):
        # timeit keeps the garbage collector out, whose time depends on what other tests have left.
        return timeit.timeit(
            lambda: [mask_literals(unit * repeats, engine) for engine in ENGINES],
            timer=time.process_time,
            number=1,
        )

    # Twenty times the text would take four hundred times as long, if anything were read again and again.
    assert seconds(8000) < 80 * min(seconds(400), seconds(400)) + 0.02


@pytest.mark.parametrize(
    ("shape", "masked"),
    [
        *(
            (shape, shape)
            for shape in ("Limit>[Index Scan(i_2)]", "ref(t:2fa)", "PHV:39", "FETCH>[IXSCAN(a_1)]")
        ),
        ("Seq Scan(t) id = 42 and n = 'Ann')", "Seq Scan(t) id = ? and n = ?"),
    ],
)
def test_a_plan_loses_only_its_values(shape, masked):
    assert mask_plan(shape) == mask_plan(masked) == masked
