import codecs
import os
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from elt.errors import UsageError
from lakehouse.config import dsn
from lakehouse.config.envfile import read_env_file
from lakehouse.config.settings import load_settings
from lakehouse.redaction import redact
from tests.support.small_lake import command

URL = "postgresql://reader:pa$s#1@db/dbtower?sslmode=require"
PARAMS = {"user": "reader", "password": "secret-1", "host": "db", "port": "6432", "dbname": "dbtower"}
S3_KEYS = {
    "AWS_ACCESS_KEY_ID": "an-id",
    "AWS_SECRET_ACCESS_KEY": "secret-2",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9/",
}


@pytest.mark.parametrize(
    "content",
    [
        f"A={URL}\nB=창고 1\n".encode(),
        f"A={URL}\r\nB=창고 1".encode("utf-8-sig"),
        f"A={URL}\rB=창고 1\r".encode(),
        codecs.BOM_UTF16_LE + f"A={URL}\r\nB=창고 1\r\n".encode("utf-16-le"),
        f"export A={URL}\n  export\tB=창고 1  \n".encode(),
        f"A = {URL}\nB\t=\t창고 1\n".encode(),
        f"A='{URL}'\nB=\"창고 1\"\n".encode(),
        f"# it's a comment\n\nA={URL} # why\n \n#B=no\nB='창고 1' # it's why\n".encode(),
        f"A=old\nA={URL}\nB=창고 1\n".encode(),
    ],
    ids=["plain", "BOM, CRLF", "CR", "UTF-16", "export", "spaces", "quotes", "comments", "twice"],
)
def test_an_env_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / ".env").write_bytes(content)
    assert read_env_file(tmp_path / ".env") == {"A": URL, "B": "창고 1"}


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("${HOME}$x", "${HOME}$x"),
        (r"'it\'s #1'", "it's #1"),
        ('"it\'s"', "it's"),
        ("a'b", "a'b"),
        ("#1", "#1"),
    ],
)
def test_a_password_in_an_env_file_is_taken_literally(tmp_path, written, value):
    (tmp_path / ".env").write_text(f"A={written}\n")
    assert read_env_file(tmp_path / ".env") == {"A": value}


@pytest.mark.parametrize("empty", ["", "  ", "''", '""', " # to do"])
def test_an_empty_value_is_unset_and_the_environment_wins(tmp_path, monkeypatch, empty):
    lines = (f"LAKEHOUSE_CATALOG_URL={empty}", "LAKEHOUSE_LOOKBACK_DAYS=3", "LAKEHOUSE_SNAPSHOT_DAYS=4")
    (tmp_path / ".env").write_text("\n".join(lines))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LAKEHOUSE_LOOKBACK_DAYS", "5")
    monkeypatch.setenv("LAKEHOUSE_SNAPSHOT_DAYS", "")
    settings = load_settings()
    assert (settings.catalog, settings.lookback_days, settings.snapshot_days) == (None, 5, 4)


def test_the_example_file_as_it_comes_gives_the_defaults(tmp_path):
    example = (Path(__file__).parents[3] / ".env.example").read_text("utf-8")
    (tmp_path / ".env").write_text(example.replace("\n#LAKEHOUSE_", "\nLAKEHOUSE_"), "utf-8")
    uncommented = load_settings(read_env_file(tmp_path / ".env"))
    assert "LAKEHOUSE_DEADMAN_HOURS" in uncommented.env
    assert vars(uncommented) | {"env": {}} == vars(load_settings({}))


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://reader:secret-1@db:6432/dbtower",
        "postgres://reader:secret-1@db:6432/dbtower?",
        "POSTGRESQL://reader:secret%2D1@db:6432/dbtower",
        "postgresql+psycopg2://reader:secret-1@db:6432/dbtower",
        "postgresql:///dbtower?host=db&port=6432&user=reader&password=secret-1",
        "jdbc:postgresql://db:6432/dbtower?user=reader&password=secret-1&reWriteBatchedInserts=true",
        "jdbc:postgresql://reader:secret-1@db:6432/dbtower",
        "host=db port=6432 dbname=dbtower user=reader password=secret-1",
        "host = db  port='6432' dbname=dbtower user=reader password='secret-1'",
    ],
)
def test_every_form_of_address_means_the_same(text):
    assert dsn.parse("A", text).params == PARAMS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("postgresql://u@[::1]:5433/d", {"host": "::1", "port": "5433"}),
        ("postgresql://u@a:1,b:2/d", {"host": "a,b", "port": "1,2"}),
        ("postgresql://%2Frun%2Fpostgresql/d", {"host": "/run/postgresql"}),
        ("postgresql://u@corp:p@db/관제 db", {"user": "u@corp", "password": "p", "dbname": "관제 db"}),
        ("postgresql://db/d?user=u@corp&password=p@ss/1", {"user": "u@corp", "password": "p@ss/1"}),
        ("jdbc:postgresql://db/d?ssl=true", {"sslmode": "verify-full"}),
        ("jdbc:postgresql://db/d?currentSchema=tower", {"options": "-c search_path=tower"}),
    ],
)
def test_the_less_usual_parts_of_an_address_are_kept(text, expected):
    assert expected.items() <= dsn.parse("A", text).params.items()


@hypothesis_settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("@:/'$# a1한", min_size=1))
def test_a_password_may_be_written_raw_or_escaped(password):
    in_quotes = password.replace("'", "\\'")
    for text in (
        f"postgresql://reader:{password}@db:6432/dbtower",
        f"postgresql://reader:{quote(password, safe='')}@db:6432/dbtower",
        f"jdbc:postgresql://db:6432/dbtower?user=reader&password={password}",
        f"jdbc:postgresql://db:6432/dbtower?user=reader&password={quote_plus(password)}",
        f"host=db port=6432 dbname=dbtower user=reader password='{in_quotes}'",
    ):
        assert dsn.parse("A", text).params == PARAMS | {"password": password}


def test_secrets_show_in_no_repr_and_are_redacted():
    source = "host=db password=secret-1 sslpassword=secret-3"
    env = S3_KEYS | {"LAKEHOUSE_STORAGE_URL": "s3://b", "LAKEHOUSE_SOURCE_URL": source}
    settings = load_settings(env | {"LAKEHOUSE_WEBHOOK_URL": "http://127.0.0.1:9/secret-4"})
    assert "secret-" not in repr(settings) + repr(settings.lake)
    assert "secret-" not in redact("secret-1 secret-2 secret-3 /secret-4")


@pytest.mark.parametrize(
    ("text", "data_path"),
    [
        ("s3://b", "s3://b/lake/"),
        ("s3://b/", "s3://b/lake/"),
        ("s3://b/one/two", "s3://b/one/two/lake/"),
        ("S3://b//one/two/", "s3://b/one/two/lake/"),
        ("file:///srv/the%20store/", "/srv/the store/lake/"),
        ("/srv/it's 100%20/", "/srv/it's 100%20/lake/"),
    ],
)
def test_storage_is_the_same_with_or_without_slashes(text, data_path):
    assert load_settings(S3_KEYS | {"LAKEHOUSE_STORAGE_URL": text}).lake.data_path == data_path


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("LAKEHOUSE_SOURCE_URL", "", "is not set"),
        ("LAKEHOUSE_SOURCE_URL", "mysql://u:secret-1@db/d", "not a PostgreSQL address"),
        ("LAKEHOUSE_SOURCE_URL", "postgresql://u:secret-1@db:port/d", "not a PostgreSQL address"),
        ("LAKEHOUSE_SOURCE_URL", "host=db password=secret-1 secret-1", "not a PostgreSQL address"),
        (
            "LAKEHOUSE_CATALOG_URL",
            "postgresql://u:secret-1@db/d?no_such_option=1",
            "not a PostgreSQL address",
        ),
        ("LAKEHOUSE_WEBHOOK_URL", "hooks/secret-1", "not a web address"),
        ("LAKEHOUSE_STORAGE_URL", "gs://bucket", "gs://bucket"),
        ("LAKEHOUSE_STORAGE_URL", "s3://id:secret-1@bucket", "s3://bucket"),
        ("LAKEHOUSE_STORAGE_URL", "s3:/bucket", "s3:/bucket"),
        ("LAKEHOUSE_STORAGE_URL", "s3://bucket/lake/../x", "lake/../x"),
        ("LAKEHOUSE_STORAGE_URL", "s3://bucket/a*", "a*"),
        ("LAKEHOUSE_STORAGE_URL", "s3://bucket/a?region=x", "a?region"),
        ("LAKEHOUSE_HOME", __file__, "is a file"),
        ("LAKEHOUSE_HOME", f"{__file__}/below", "is a file"),
        ("LAKEHOUSE_HOME", "~nobody-by-this-name/a", "nobody-by-this-name"),
        ("LAKEHOUSE_HOME", os.fsdecode("창고".encode("euc-kr")), "UTF-8"),
        ("LAKEHOUSE_DBT_PROJECT", "/", "dbt_project.yml"),
        ("LAKEHOUSE_MEMORY_MB", "1,500", "1,500"),
        ("LAKEHOUSE_LOOKBACK_DAYS", "1.5", "whole number"),
        ("LAKEHOUSE_SNAPSHOT_DAYS", "-1", "from 0 to"),
        ("LAKEHOUSE_DEADMAN_HOURS", "nan", "nan"),
    ],
    ids=ascii,
)
def test_a_bad_setting_exits_64_before_any_work_with_one_line(
    capsys, tmp_path, monkeypatch, name, value, named
):
    monkeypatch.chdir(tmp_path)
    outcome = command(capsys, S3_KEYS | {name: value}, "run")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (64, "", 1)
    assert name in outcome.err and named in outcome.err and "secret-1" not in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "named"),
    [(b"A=1\n\nB='secret-1\n", "Line 3"), (b"secret-1\n", "Line 1"), (b"A=\xb1", "UTF-8")],
)
def test_a_broken_env_file_is_named_by_line_and_not_quoted(tmp_path, content, named):
    (tmp_path / ".env").write_bytes(content)
    with pytest.raises(UsageError, match=named) as refusal:
        read_env_file(tmp_path / ".env")
    assert "secret-1" not in str(refusal.value)
