"""Finding a text by itself, and by its digests alone."""

import json
import random

import pytest

from elt.erasure.texts import Eraser, Sought
from elt.erasure.values import differs_only_by_marks, in_archive, in_records, in_tables

SALT = "5f1c0de2a9b34c7788d1e6f0a2b4c6d8"
MAIL = "pat.o'neil@example.com"
LONG = "x" * 1000


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        (MAIL, f'{{"to": "{MAIL}", "cc": "{MAIL}"}}', '{"to": "[erased]", "cc": "[erased]"}'),
        (MAIL, "where a = 'pat.o''neil@example.com'", "where a = '[erased]'"),
        (MAIL, "exec('a = ''pat.o''''neil@example.com''')", "exec('a = ''[erased]''')"),
        (MAIL, r"where a = 'pat.o\'neil@example.com'", "where a = '[erased]'"),
        (MAIL, "/* user='pat.o%27neil%40example.com' */", "/* user='[erased]' */"),
        ("홍길동", json.dumps({"name": "홍길동"}), '{"name": "[erased]"}'),
        ('say "hi" \\ bye', json.dumps(['say "hi" \\ bye']), '["[erased]"]'),
        ("12 Elm\n  Street", "to '12 Elm Street'", "to '[erased]'"),
        ("ababab", "xababababx", "x[erased]x"),
        # Cut off by DBTower, by MySQL, and by our titles.
        (MAIL, "where a = 'pat.o''neil@ex", "where a = '[erased]"),
        ("4111111111111111", f"{LONG} = 41111111", f"{LONG} = [erased]"),
        ("4111111111111111", "card = 41111111...", "card = [erased]..."),
        (MAIL, "where a = 'pat.o''ne… got slower", "where a = '[erased]… got slower"),
        ("12 Elm Street, Leeds", "select … Street, Leeds' and b", "select … [erased]' and b"),
        # Not the text.
        ("customer_id = 12345", "select 1 order by customer_id", "select 1 order by customer_id"),
        (MAIL, "where a = 'pat.o''neil@example.org'", "where a = 'pat.o''neil@example.org'"),
        ("erased", "a [erased] b erased", "a [erased] b [erased]"),
    ],
)
def test_the_record_erases_just_what_the_text_does(text, value, expected):
    sought = Sought(text)
    assert sought.erase(value) == expected
    eraser = Eraser([(SALT, sought.traces(SALT))])
    assert eraser.erase(value) == eraser.erase(expected) == expected


def test_the_digests_find_a_text_at_any_place_in_any_value():
    rng = random.Random(18)
    for _ in range(150):
        text, *others = ("".join(rng.choices("ab'é\\ 값", k=rng.randint(6, 30))) for _ in range(4))
        value, sought = text.join(others), Sought(text)
        erased = sought.erase(value)
        assert text not in erased
        assert Eraser([(SALT, sought.traces(SALT))]).erase(value) == erased
        assert differs_only_by_marks(value, erased, "query_text", in_archive)


def test_a_text_is_found_across_the_windows_of_a_large_file():
    eraser = Eraser([(SALT, Sought("hunter22").traces(SALT))])
    for before in range((1 << 18) - 12, (1 << 18) + 2):
        assert eraser.blank(b"." * before + b"hunter22.") == b"." * before + b"********."


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("a secret b", "a [erased] c", "query_text"),
        ("a secret b", "a  b", "query_text"),
        ("a b", "a [erased]b", "query_text"),
        ("a secret b", None, "query_text"),
        ("secret", "[erased]", "query_id"),
        (1, 1.0, "query_text"),
        (["a", "b"], ["a"], "query_text"),
    ],
)
def test_the_proof_refuses_any_other_change(old, new, name):
    assert not differs_only_by_marks(old, new, name, in_archive)


def test_ids_names_and_codes_are_never_altered_in_tables_or_records():
    for name in ("query_id", "finding_id", "plan_hash", "build_key", "instance_name", "drop_statement"):
        assert not in_tables(name, "a1 b2")
    assert not in_tables("slo_status", "insufficient_coverage")
    assert not in_records("reason", "not_written")
    assert not any(in_records(name, "2026-03-04 a1") for name in ("at", "sha256", "content", "episode"))
    assert in_tables("new_value", "swordfish")
    assert in_tables("a_column_of_our_own", "mail to pat")
