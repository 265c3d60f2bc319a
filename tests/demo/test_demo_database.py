"""What the demo may and may not do to a database and to a folder."""

from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from elt.errors import UsageError
from lakehouse.demo import database, folder, simulate
from lakehouse.demo.fleet import FLEET
from lakehouse.demo.schema import transaction

TODAY = date(2026, 3, 1)


def one(url, statement):
    with transaction(url) as cursor:
        cursor.execute(statement)
        return cursor.fetchone()[0]


@pytest.mark.parametrize("table", simulate.TABLES)
def test_a_later_day_leaves_the_fleets_past_as_it_was(table):
    later = simulate.rows(table, TODAY, date.min, TODAY + timedelta(days=3))
    past = simulate.rows(table, TODAY, date.min, TODAY)
    assert past.num_rows and later.slice(0, past.num_rows).equals(past)


@pytest.mark.usefixtures("short_history")
def test_loading_again_adds_only_the_days_that_are_missing(postgres):
    url, count = postgres.create_database(), "SELECT count(*) FROM query_snapshot"
    database.load(url, TODAY)
    before, last_id = one(url, count), one(url, "SELECT max(id) FROM query_snapshot")
    assert database.load(url, TODAY) == 0
    assert database.load(url, TODAY + timedelta(days=2)) > 0
    assert one(url, f"{count} WHERE captured_at < '{TODAY}' AND id <= {last_id}") == before
    assert one(url, f"{count} WHERE captured_at < '{TODAY}'") == before
    assert one(url, "SELECT max(captured_at)::date FROM query_snapshot") == TODAY + timedelta(days=1)


@pytest.mark.usefixtures("short_history")
def test_its_own_database_is_refused_once_someone_has_moved_in(postgres):
    url = postgres.create_database()
    database.load(url, TODAY)
    one(url, "CREATE SCHEMA app; CREATE TABLE app.notes AS SELECT 7 AS n; SELECT 1")
    with pytest.raises(UsageError, match=r"it holds app\.notes"):
        database.load(url, TODAY, afresh=True)
    assert one(url, "SELECT n FROM app.notes") == 7


def earlier_demo(home, instance_name):
    folder.prepare(home, "postgresql://")
    registry = home / "storage/raw/database_instance/part-000.parquet"
    registry.parent.mkdir(parents=True)
    pq.write_table(pa.table({"name": [instance_name]}), registry)
    return registry


def test_an_earlier_demos_folder_is_emptied_without_following_links(tmp_path):
    registry, outside = earlier_demo(tmp_path / "demo", FLEET[0].name), tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").touch()
    (tmp_path / "demo/link").symlink_to(outside)
    with folder.claimed(tmp_path / "demo"):
        folder.prepare(tmp_path / "demo", "postgresql://")
    assert not registry.exists() and (outside / "kept").exists()


def test_a_folder_into_which_a_real_fleet_was_archived_is_refused(tmp_path):
    earlier_demo(tmp_path / "demo", "payments-primary")
    with pytest.raises(UsageError, match="left alone"), folder.claimed(tmp_path / "demo"):
        pass


def test_a_folder_of_someone_elses_files_is_refused(tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/slides.pdf").touch()
    with pytest.raises(UsageError, match="left alone"), folder.claimed(tmp_path / "demo"):
        pass


def test_two_demos_do_not_share_a_folder(tmp_path):
    home = tmp_path / "demo"
    with folder.claimed(home), pytest.raises(UsageError, match="Another demo"), folder.claimed(home):
        pass
