"""Slack and Discord are faked here, by a receiver that holds to their documented limits."""

import json
import logging
import re
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from lakehouse.alerting import alerts, webhook
from lakehouse.config.settings import load_settings
from tests.support.webhook import Reply, Webhook

ALERT = alerts.Alert("gate", (date(2026, 3, 4),), "2 instances silent", "Look at them.", "A held day", 30.9)
PINGS = "@everyone @here @channel <!channel> <!here|here> <!subteam^S01> <@U024BE7LH> <@&165511591545143296>"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The waits between attempts, recorded and not slept."""
    waits = []
    monkeypatch.setattr(webhook, "sleep", waits.append)
    return waits


@pytest.fixture
def logs(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("lakehouse"), "propagate", True)
    caplog.set_level(logging.DEBUG)
    return caplog


def send(alert, *replies, **env):
    with Webhook(*replies) as hook:
        delivered = alerts.send(load_settings({"LAKEHOUSE_WEBHOOK_URL": hook.url, **env}), alert)
    return delivered, hook


def test_an_alert_names_stage_day_cause_next_step_section_and_hours_left():
    delivered, hook = send(ALERT)
    assert delivered
    assert hook.messages == [
        "dbtower-lakehouse: gate needs attention for 2026-03-04\n```\n2 instances silent\n```\n"
        'Next: Look at them. See "A held day" in RUNBOOK.md.\n'
        "30 hours left before the source purges rows that are not archived."
    ]


@pytest.mark.parametrize(
    ("hours", "words"), [(-3, "already purging"), (0.4, "Under 1 hour"), (1.9, "1 hour left")]
)
def test_the_hours_left_are_never_rounded_up(hours, words):
    assert words in send(replace(ALERT, hours_left=hours))[1].messages[0]


def test_the_payload_has_slacks_fields_and_discords():
    assert webhook.payload("a < b & c") == {
        "text": "a &lt; b &amp; c",
        "unfurl_links": False,
        "unfurl_media": False,
        "content": "a < b & c",
        "allowed_mentions": {"parse": []},
        "flags": 4,
    }


def test_text_from_the_source_cannot_ping_or_leave_its_fence():
    [payload] = send(replace(ALERT, cause=f"``` {PINGS} <https://example.com|click>"))[1].payloads
    assert not set(payload["text"]) & set("<>")
    for field in ("text", "content"):
        assert not re.search("@(everyone|here|channel)|<@[&U]", payload[field])
        assert payload[field].count("```") == 2


@pytest.mark.parametrize("unit", ["x", "&", "😀", "@here", "\x1b", "\ud800"], ids=ascii)
def test_a_long_cause_is_cut_and_the_advice_is_kept(unit):
    delivered, hook = send(replace(ALERT, cause=unit * 5000, next_step="y" * 5000))
    assert delivered
    assert "[cut]\n```" in hook.messages[0]
    assert "RUNBOOK.md" in hook.messages[0] and hook.messages[0].endswith("are not archived.")


@hypothesis_settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.sampled_from(["a", "<@", "&", "😀", "@all", "한"]), min_size=1), st.integers(1, 900))
def test_no_text_passes_either_length_limit(parts, times):
    payload = webhook.payload("".join(parts) * times)
    assert len(payload["content"].encode("utf-16-le")) <= 2 * 2000
    assert len(payload["text"]) <= 4000


@pytest.mark.parametrize(
    ("reply", "wait"),
    [
        pytest.param(Reply(429, {"Retry-After": "7"}, b"rate_limited"), 7, id="Slack's header"),
        pytest.param(Reply(429, body=b'{"retry_after": 2.5, "global": false}'), 2.5, id="Discord's body"),
        pytest.param(Reply(429, {"Retry-After": "Wed, 21 Oct 2026 07:28:00 GMT"}), 0.5, id="a date"),
        pytest.param(Reply(503), 0.5, id="a server's fault"),
    ],
)
def test_a_passing_refusal_is_waited_out_and_the_message_arrives_once(pauses, reply, wait):
    delivered, hook = send(ALERT, reply)
    assert (delivered, len(hook.messages), pauses) == (True, 1, [wait])


@pytest.mark.parametrize(
    ("replies", "delivered", "requests"),
    [
        ([Reply(204)], True, 1),
        ([Reply(500)] * 9, False, 3),
        ([Reply(404)], False, 1),
        ([Reply(302, {"Location": "/"})], False, 1),
        ([Reply(429, {"Retry-After": "3600"})], False, 1),
    ],
)
def test_retries_are_brief_and_only_where_they_can_help(replies, delivered, requests):
    outcome, hook = send(ALERT, *replies)
    assert (outcome, len(hook.request_times)) == (delivered, requests)


def test_a_dead_webhook_raises_nothing_and_the_log_has_the_alert_but_not_the_address(logs):
    _, hook = send(ALERT, Reply(500))
    assert not alerts.send(load_settings({"LAKEHOUSE_WEBHOOK_URL": hook.url}), ALERT)
    assert "2 instances silent" in logs.text and "did not take" in logs.text
    assert hook.path.rpartition("/")[2] not in logs.text


def test_without_a_webhook_an_alert_is_logged(logs):
    assert alerts.send(load_settings({}), ALERT)
    assert "2 instances silent" in logs.text


def test_no_secret_reaches_the_payload_or_the_log(logs):
    with Webhook() as hook:
        env = {
            "LAKEHOUSE_WEBHOOK_URL": hook.url,
            "LAKEHOUSE_SOURCE_URL": "postgresql://u:Zq%40%3C%26%27%60Zq@db/dbtower",
            "AWS_SECRET_ACCESS_KEY": "Zq/key+Zq",
        }
        spellings = "Zq@<&'`Zq Zq@<&''`Zq Zq%2Fkey%2BZq postgres://a:Zq-unknown@b"
        cause = f"{' '.join(env.values())} {spellings} url: {hook.path} " + "Zq/key+Zq " * 900
        alerts.send(load_settings(env), replace(ALERT, cause=cause, next_step=cause))
    assert len(hook.payloads) == 1
    for text in (json.dumps(hook.payloads), logs.text):
        assert "Zq" not in text and hook.path not in text
