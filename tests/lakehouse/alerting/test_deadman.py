import os
import signal
import subprocess
import sys
from datetime import date, datetime, timedelta

import pytest

from elt import clock, days
from lakehouse.alerting import deadman
from lakehouse.alerting.heartbeat import KEY, write_heartbeat
from lakehouse.config.settings import load_settings
from tests.support.small_lake import command
from tests.support.webhook import Reply, Webhook

DAY = date(2026, 3, 4)


class Rig:
    def __init__(self, capsys, home, hook):
        self.capsys, self.hook, self.now = capsys, hook, datetime(2026, 3, 5, 0, 40)
        self.env = {"LAKEHOUSE_HOME": str(home), "LAKEHOUSE_WEBHOOK_URL": hook.url}

    def succeed(self, day=DAY):
        write_heartbeat(load_settings(self.env).store, day, "a-run")

    def tick(self, **later):
        self.now += timedelta(**later)
        return command(self.capsys, self.env, "deadman")


@pytest.fixture
def rig(capsys, tmp_path, monkeypatch):
    with Webhook() as hook:
        rig = Rig(capsys, tmp_path, hook)
        monkeypatch.setattr(clock, "now", lambda: rig.now)
        yield rig


def test_the_alarm_sounds_just_past_26_hours(rig):
    rig.succeed()
    calm = rig.tick(hours=26)
    assert (calm.status, rig.hook.messages) == (0, [])
    assert calm.out == "The last success, for 2026-03-04, was at 2026-03-05 00:40 UTC, 26.0 hours ago.\n"
    assert rig.tick(seconds=1).status == 1
    [message] = rig.hook.messages
    assert "2026-03-05 00:40" in message and '"The deadman alarm"' in message


def test_the_limit_is_a_setting(rig):
    rig.env["LAKEHOUSE_DEADMAN_HOURS"] = "0,5"
    rig.succeed()
    assert [rig.tick(minutes=29).status, rig.tick(minutes=2).status] == [0, 1]


def test_it_tells_once_reminds_daily_and_says_when_things_recover(rig):
    assert [rig.tick(hours=hours).status for hours in (0, 1, 22)] == [1, 1, 1]
    assert len(rig.hook.messages) == 1 and "has ever succeeded" in rig.hook.messages[0]
    rig.tick(hours=1)
    assert len(rig.hook.messages) == 2
    rig.succeed(days.yesterday())
    assert [rig.tick().status, rig.tick().status] == [0, 0]
    assert len(rig.hook.messages) == 3 and "alarm is over" in rig.hook.messages[2]
    assert (rig.tick(hours=27).status, len(rig.hook.messages)) == (1, 4)


@pytest.mark.parametrize("succeeded_before", [True, False])
def test_a_backfill_of_an_old_day_is_not_todays_success(rig, succeeded_before):
    if succeeded_before:
        rig.succeed()
    rig.now += timedelta(hours=30)
    rig.succeed(DAY - timedelta(days=3))
    assert rig.tick().status == 1


def test_a_success_dated_in_the_future_does_not_silence_it(rig):
    rig.succeed()
    outcome = rig.tick(days=-30)
    assert outcome.status == 1 and "in the future" in rig.hook.messages[0]


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format_version": 1}', b'{"format_version": 99}'])
def test_a_record_that_cannot_be_read_is_an_alarm(rig, content):
    load_settings(rig.env).store.write(KEY, content, None)
    assert [rig.tick().status, rig.tick().status] == [1, 1]
    [message] = rig.hook.messages
    assert "cannot be read" in message


def test_a_storage_that_refuses_is_an_alarm_and_is_told_once(rig, minio):
    rig.env |= minio.env | {"LAKEHOUSE_STORAGE_URL": "s3://no-such-bucket"}
    assert [rig.tick().status, rig.tick().status] == [1, 1]
    [message] = rig.hook.messages
    assert "no-such-bucket" in message


def test_a_message_that_the_webhook_refused_is_sent_at_the_next_tick(rig):
    rig.hook.replies.append(Reply(404))
    assert (rig.tick().status, rig.hook.messages) == (1, [])
    assert (rig.tick().status, len(rig.hook.messages)) == (1, 1)


def test_a_watcher_that_cannot_save_its_memory_still_tells_once(rig, tmp_path, monkeypatch):
    (tmp_path / "deadman.state").mkdir()
    between_ticks = iter([lambda: None, lambda: None, rig.succeed, lambda: None])
    monkeypatch.setattr(deadman, "sleep", lambda seconds: next(between_ticks)())
    with pytest.raises(StopIteration):
        deadman.watch(load_settings(rig.env), 300)
    assert ["alarm is over" in message for message in rig.hook.messages] == [False, True]


def read_until(stream, words):
    text = b""
    for line in stream:
        text += line
        if words in line:
            return text
    pytest.fail(f"It ended without saying {words}")


def test_the_watcher_outlives_an_alarm_loads_no_pipeline_and_stops_on_sigterm(tmp_path):
    args = [sys.executable, "-X", "importtime", "-m", "lakehouse", "deadman", "--watch", "1"]
    with Webhook() as hook:
        env = {"LAKEHOUSE_HOME": str(tmp_path), "LAKEHOUSE_WEBHOOK_URL": hook.url}
        with subprocess.Popen(args, env=os.environ | env, cwd=tmp_path, stderr=subprocess.PIPE) as watcher:
            try:
                log = read_until(watcher.stderr, b"Checking every")
                write_heartbeat(load_settings(env).store, days.yesterday(), "a-run")
                log += read_until(watcher.stderr, b"alarm is over")
            finally:
                watcher.send_signal(signal.SIGTERM)
            log += watcher.stderr.read()
    assert "has ever succeeded" in hook.messages[0] and b"Traceback" not in log
    imported = {line.rpartition(b"|")[2].strip() for line in log.splitlines()}
    assert b"requests" in imported and not imported & {b"airflow", b"dbt", b"duckdb"}
