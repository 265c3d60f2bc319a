import pytest

from elt.storage.records import read_record
from tests.support.source import ago, at
from tests.support.webhook import Reply

DAY = ago(1)


@pytest.fixture
def stale_day(site, source):
    source.fill(DAY, 1, 2, hours=(0, 5))
    site.offload()


def test_a_refusal_alerts_once_with_the_cause_the_next_step_and_the_time_left(site, stale_day):
    site.judge(DAY)
    site.judge(DAY)
    [message] = site.alerts.messages
    for words in (str(DAY), "freshness FAIL", "lakehouse accept", "A held day", "hours left"):
        assert words in message


def test_an_alert_that_was_not_delivered_is_sent_by_the_next_run(site, stale_day):
    site.alerts.replies.append(Reply(404))
    site.judge(DAY)
    assert site.alerts.messages == []
    site.judge(DAY)
    assert len(site.alerts.messages) == 1


def test_an_acceptance_is_on_record_and_holds_for_those_samples_only(site, source, stale_day):
    site.judge(DAY)
    site.command("accept", "yesterday", "--reason", "it's an upgrade")
    [entry] = read_record(site.store, f"control/acceptances/{DAY}.json")["acceptances"]
    assert entry["reason"] == "it's an upgrade" and "freshness" in entry["findings"]
    assert "it's an upgrade" in site.command("status").out

    source.backup(1, at(DAY, 4))
    site.offload()
    assert site.judge(DAY).state == "accepted"
    source.queries(DAY, 1, hours=(5, 6))
    site.offload()
    assert site.judge(DAY).state == "held"


def test_an_acceptance_does_not_waive_reconciliation(site, source, stale_day):
    site.judge(DAY)
    site.command("accept", DAY, "--reason", "upgrade")
    source.late_row(DAY)
    assert site.judge(DAY).state == "held"
    assert "reconciliation" in site.command("accept", DAY, "--reason", "again", expect=2).err


def test_only_a_held_day_can_be_accepted_and_only_with_a_reason(site, stale_day):
    assert "not held" in site.command("accept", DAY, "--reason", "early", expect=64).err
    site.judge(DAY)
    assert "empty" in site.command("accept", DAY, "--reason", " ", expect=64).err
