"""The chain with the packaged dbt project, where what matters is in its models."""

import re
import shutil

from elt.transform.dbt_runner import PACKAGED_PROJECT
from tests.support.source import ago, at

BACKUP = "select last_success_dt, rpo_status from mart_backup_rpo where instance_id = 1"
EPISODES = """
    select finding_id, state, end_reason from mart_finding_history where kind = 'backup' order by instance_id
"""


def test_late_backups_and_verifications_reach_the_marts_and_a_rebuild_agrees(site, source, tmp_path):
    site = site.with_real_project()
    for day in range(20, 0, -1):
        source.fill(ago(day), 1, 2)
    source.backup(1, at(ago(20), 1))
    assert re.fullmatch(r"findings +\d+ to look at \(1 critical.*", site.run().out.splitlines()[-1])
    assert site.lake(BACKUP) == [(ago(20), "breach")]
    fixed, known = (id_ for (id_, *_) in site.lake(EPISODES))
    site.with_env(LAKEHOUSE_SOURCE_URL="").command("ack", known, "--reason", "It is a scratch server")

    source.sql("update backup_run set verify_status = 'VERIFIED', verified_at = %s", at(ago(1), 5))
    source.backup(1, at(ago(1), 23.9))
    source.late_row(ago(2))
    assert "1 fixed, 1 acknowledged" in site.run().out.splitlines()[-1]
    assert site.lake(BACKUP) == [(ago(1), "ok")]
    assert site.lake(EPISODES) == [(fixed, "resolved", "recovered"), (known, "acknowledged", None)]
    built_at = (site.settings.dbt.target / "run_results.json").stat().st_mtime_ns
    site.run()
    assert (site.settings.dbt.target / "run_results.json").stat().st_mtime_ns == built_at
    assert site.lake("select dt from fct_backup_daily where verified_runs = 1") == [(ago(20),)]

    tables = [name for (name,) in site.lake("select table_name from pipeline_published_tables")]
    before = {table: site.lake(f"from {table} order by all") for table in tables}
    bare = site.with_env(LAKEHOUSE_SOURCE_URL="", LAKEHOUSE_HOME=str(tmp_path / "elsewhere"))
    shutil.copytree(site.settings.storage, bare.settings.storage, ignore=shutil.ignore_patterns("lake"))
    bare.command("rebuild")
    assert {table: bare.lake(f"from {table} order by all") for table in tables} == before


def test_a_changed_column_type_stops_the_build_through_its_contract(site, source, tmp_path):
    project = shutil.copytree(PACKAGED_PROJECT, tmp_path / "changed")
    model = project / "models" / "marts" / "facts" / "fct_query_daily.sql"
    model.write_text(
        model.read_text().replace("(observed_seconds) as bigint)", "(observed_seconds) as double)")
    )
    source.fill(ago(1), 1, 2)
    error = site.with_env(LAKEHOUSE_DBT_PROJECT=str(project)).run(expect=1).err
    assert all(words in error for words in ("fct_query_daily", "contract", "observed_seconds"))
    assert site.lake("from pipeline_published_tables") == []
