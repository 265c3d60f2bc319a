"""Any order of inserts, purges, backfills, reruns and slips ends as one clean build of the offloaded rows."""

import random

import pytest

from gate.ledger import read_ledger
from tests.support.site import ON_BOTH
from tests.support.small_lake import command, lake_env
from tests.support.source import Source, ago, at

DAYS = [ago(count) for count in (4, 3, 2, 1)]
STEPS = 16
SLIPS = ["stale_record", "lost_record", "foreign_source", "wrong_catalog", "restore"]
FACTS = "from fct_samples order by all"


class Operator:
    """Makes slips. Each is either harmless, or refused with the lake unchanged."""

    def __init__(self, site, dice, postgres, folder):
        self.site, self.dice, self.postgres, self.folder = site, dice, postgres, folder
        self.old_records = []

    def remember_records(self):
        keys = [
            key for key in self.site.store.tags("control") if key.endswith(".json") and "/runs/" not in key
        ]
        self.old_records.append({key: self.site.store.read(key)[0] for key in keys})

    def stale_record(self):
        old, now = self.dice.choice(self.old_records), self.old_records[-1]
        changed = sorted(key for key in old.keys() & now.keys() if old[key] != now[key])
        for key in self.dice.sample(changed, min(3, len(changed))):
            self.site.overwrite(key, old[key])

    def lost_record(self):
        for key in self.dice.sample(sorted(self.old_records[-1]), 6):
            self.site.remove(key)

    def foreign_source(self):
        other = Source(self.postgres.create_database(template="dbtower_template"))
        other.register(1, 2, since=DAYS[0])
        other.queries(DAYS[-1], 1, 2)
        self._refused("run", LAKEHOUSE_SOURCE_URL=other.url)

    def wrong_catalog(self):
        where = {"LAKEHOUSE_HOME": str(self.folder / "other home"), "LAKEHOUSE_CATALOG_URL": ""}
        storage = self.site.env.get("LAKEHOUSE_STORAGE_URL", str(self.site.settings.storage))
        self._refused(self.dice.choice(["maintain", "publish"]), **where, LAKEHOUSE_STORAGE_URL=storage)

    def restore(self):
        self.site.command("backup", self.folder / "backup")
        for key in self.site.store.tags("raw") | self.site.store.tags("control"):
            self.site.remove(key)
        self.site.command("restore", self.folder / "backup")

    def _refused(self, command, **settings):
        before = self.site.lake(FACTS)
        self.site.with_env(**settings).command(command, expect=64)
        assert self.site.lake(FACTS) == before


def run(site, *args):
    outcome = command(site.capsys, site.env, *map(str, args))
    assert outcome.status in (0, 2), outcome.err


def publish_everything(site):
    run(site, "run", "--from", DAYS[0])
    for day, result in read_ledger(site.store).items():
        if not result.admitted:
            site.command("accept", day, "--reason", "purged at random")
    site.command("publish")
    return [site.lake(f"from {table} order by all") for table in ("fct_samples", "fct_row_audit_daily")]


@ON_BOTH
@pytest.mark.parametrize("seed", range(2))
def test_any_order_equals_one_clean_build(request, site, source, postgres, backend, tmp_path, seed):
    dice = random.Random(f"{backend}{seed}")
    site = site.with_env(LAKEHOUSE_LOOKBACK_DAYS=str(len(DAYS)))
    offloaded = set()

    def note(first, last):
        day = "captured_at::date between %s and %s"
        offloaded.update(source.sql(f"select * from query_snapshot where {day}", first, last))

    for day in DAYS:
        source.queries(day, 1, 2, every=60)
    run(site, "run", "--to", DAYS[0])
    note(DAYS[0], DAYS[0])
    operator = Operator(site, dice, postgres, tmp_path)
    slips = dict(zip(dice.sample(range(STEPS), len(SLIPS)), SLIPS, strict=True))
    for number in range(STEPS):
        operator.remember_records()
        if number in slips:
            getattr(operator, slips[number])()
        first, last = sorted(dice.choices(DAYS, k=2))
        match dice.choice(["insert"] * 3 + ["purge", "offload", "backfill", "backfill", "run", "lose"]):
            case "insert":
                hour = dice.uniform(0, 23)
                source.queries(last, dice.choice((1, 2)), hours=(hour, hour + 1))
            case "purge":
                source.purge_queries(at(first, dice.uniform(0, 24)))
            case "lose":
                site.settings.dbt.warehouse.unlink(missing_ok=True)
            case "run":
                run(site, "run")
                note(DAYS[0], DAYS[-1])
            case step:
                run(site, "run" if step == "backfill" else step, "--from", first, "--to", last)
                note(first, last)
    note(DAYS[0], DAYS[-1])
    found = publish_everything(site)
    assert site.published() == site.archived_ids() == sorted(row[0] for row in offloaded)

    whole = Source(postgres.create_database(template="dbtower_template"))
    whole.register(1, 2)
    whole.sql("insert into query_snapshot values " + ", ".join(["%s"] * len(offloaded)), *offloaded)
    clean = site.with_env(**lake_env(request, backend, tmp_path / "clean"), LAKEHOUSE_SOURCE_URL=whole.url)
    assert found == publish_everything(clean)
