"""The examples in docs/python.md, run as they stand on the real dbt project."""

import re
from pathlib import Path

import lakehouse
from tests.support.source import ago

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "python.md").read_text("utf-8")
BLOCKS = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))


def test_the_page_lists_what_the_package_exports():
    assert sorted(re.findall(r"^\| `(\w+)", PAGE, re.MULTILINE)) == sorted(lakehouse.__all__)


def test_the_examples_run(site, source, tmp_path, monkeypatch, capsys):
    folder = tmp_path / "models"
    folder.mkdir()
    (folder / "my_daily_load.sql").write_text(BLOCKS["sql"])
    (folder / "my_daily_load.yml").write_text(BLOCKS["yaml"])
    site = site.with_real_project().with_env(LAKEHOUSE_MODELS=str(folder))
    for name, value in site.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    source.fill(ago(1), 1, 2)

    exec(BLOCKS["python"], {})

    # A call a minute, between the day's first sample at 00:00 and its last at 23:30.
    assert "(1, 1410)" in capsys.readouterr().out
    assert site.lake("from my_daily_load order by all") == [(ago(1), 1, 1410), (ago(1), 2, 1410)]
    comments = site.lake("select comment from duckdb_columns() where table_name = 'my_daily_load'")
    assert ("Calls of all sampled queries.",) in comments

    (folder / "my_samples.sql").write_text("from {{ ref('stg_query_snapshot') }}")
    assert "reads stg_query_snapshot, which is internal" in site.run(expect=1).err
