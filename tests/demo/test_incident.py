import json

import pytest
from pytest import approx

from lakehouse.demo.fleet.postgresql import ORDERS
from lakehouse.demo.summary import incident_period
from tests.support.small_lake import command

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]


def test_compare_finds_the_incident_and_its_cause(demo_lake, capsys):
    args = ("--instance", ORDERS.name, "--after", incident_period(demo_lake.today), "--format", "json")
    env = demo_lake.env | {"LAKEHOUSE_TIME_ZONE": "Asia/Seoul"}
    found = json.loads(command(capsys, env, "compare", *args).out)

    victim, cause = found["queries"][:2]
    assert (victim["query_id"], victim["status"]) == (ORDERS.query_id("reserve_stock"), "slower")
    assert victim["after_avg_ms"] / victim["before_avg_ms"] == approx(90, rel=0.35)
    assert (cause["query_id"], cause["status"]) == (ORDERS.query_id("recount_stock"), "new")
    assert found["waits"][0]["event_name"] == "transactionid"
    assert (found["before"]["observed_pct"], found["after"]["observed_pct"]) == (100, 100)
