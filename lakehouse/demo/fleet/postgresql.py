from dataclasses import replace
from math import inf

from lakehouse.demo.model import Backup, ConfigChange, Index, Instance, Outage, Query, Shift, Span, Table

# Story: from 14:00 to 16:00 UTC three weeks ago, a stock recount held the row locks that checkout needs.
# Decoy: it is over, so it is no finding.
INCIDENT = Span(21 - 14 / 24, until=21 - 16 / 24)

ORDERS = Instance(
    1,
    "orders-pg",
    "POSTGRESQL",
    "commerce",
    cluster="orders",
    queries=(
        # Story: two days after random_page_cost went up, the planner gave up the index.
        Query(
            "order_history",
            "SELECT id, status, total FROM orders WHERE customer_id = $1 ORDER BY created_at DESC LIMIT $2",
            calls_per_hour=14_000,
            latency_ms=3.2,
            rows_per_call=20,
            latency=(Shift(6, since=6.55),),
            plans=((71.3, "Limit>[Index Scan(orders_customer_idx)]"), (6.55, "Limit>[Sort>[Seq Scan]]")),
        ),
        # Story: someone dropped orders_referrer_idx, which this one needed.
        Query(
            "referrals",
            "SELECT count(*), sum(total) FROM orders WHERE referrer_id = $1",
            calls_per_hour=1_100,
            latency_ms=7,
            latency=(Shift(9, since=16),),
        ),
        # Decoy: a bad afternoon made DBTower fetch the plan, but a first sighting is no flip.
        Query(
            "reserve_stock",
            "SELECT quantity FROM inventory WHERE sku = $1 AND warehouse_id = $2 FOR UPDATE",
            calls_per_hour=9_000,
            latency_ms=1.4,
            latency=(Shift(4, since=18.5, until=18.3), Shift(90, INCIDENT.since, INCIDENT.until)),
            plans=((18.49, "LockRows>[Index Scan(inventory_pkey)]"),),
        ),
        Query(
            "recount_stock",
            "UPDATE inventory SET counted_at = now() WHERE warehouse_id = $1",
            calls_per_hour=40,
            latency_ms=11_000,
            rows_per_call=90_000,
            traffic=(Shift(0, since=inf, until=INCIDENT.since), Shift(0, since=INCIDENT.until)),
        ),
        # Decoy: five times the calls this week, so five times the time, and no slower.
        Query(
            "coupon_lookup",
            "SELECT discount_pct, expires_at FROM coupons WHERE code = $1",
            calls_per_hour=6_000,
            latency_ms=0.9,
            traffic=(Shift(5, since=7),),
        ),
        Query("order_by_id", "SELECT * FROM orders WHERE id = $1", 90_000, 0.21, shared=True),
        Query(
            "place_order",
            "INSERT INTO orders (customer_id, status, total) VALUES ($1, $2, $3) RETURNING id",
            calls_per_hour=5_200,
            latency_ms=0.8,
        ),
        # Story: here and on the other old instances, queries that slow down as their tables grow.
        Query(
            "best_sellers",
            "SELECT sku, sum(quantity) FROM order_items WHERE created_at > $1 GROUP BY sku ORDER BY 2 DESC",
            calls_per_hour=420,
            latency_ms=610,
            rows_per_call=50,
            creep_pct=0.95,
        ),
        Query(
            "unshipped",
            "SELECT o.id FROM orders o LEFT JOIN shipments s ON s.order_id = o.id WHERE s.id IS NULL",
            calls_per_hour=720,
            latency_ms=140,
            rows_per_call=310,
            creep_pct=0.8,
        ),
        Query(
            "count_by_status",
            "SELECT status, count(*) FROM orders WHERE merchant_id = $1 GROUP BY status",
            calls_per_hour=2_600,
            latency_ms=38,
            rows_per_call=6,
            creep_pct=0.7,
        ),
        # Story: the baseline knows a job that runs on Sundays at three. Decoy: its idle hours.
        Query(
            "expire_carts",
            "DELETE FROM carts WHERE id IN (SELECT id FROM carts WHERE touched_at < $1 LIMIT $2)",
            calls_per_hour=4_000,
            latency_ms=45,
            rows_per_call=500,
            runs_at=(0, 3),
        ),
    ),
    # Story: 30 GiB short of its limit, and growing by 1.5 a day.
    # Decoys: a three-day purge is no trend, and a renamed table has not grown by its size.
    tables=(
        Table("order_items", 262, 1.0, surge=(-90, Span(47, until=44))),
        Table("orders", 141, 0.4),
        Table("shipments", 55, 0.1, renamed=(25, "deliveries")),
        Table("inventory", 9),
        Table("carts", 3),
    ),
    capacity="500 GiB",
    indexes=(
        Index("orders", "orders_pkey", 95_000, gib=11, unique=True),
        Index("order_items", "order_items_order_idx", 30_000, gib=24),
        # Story: nine million scans, all of them long ago.
        Index("orders", "orders_legacy_status_idx", gib=14, earlier_scans=9_000_000),
        # Decoys: used between one day's last sample and the next day's first, used twice a quarter,
        # holding up a constraint, too new to judge, and gone already.
        Index("orders", "orders_settled_on_idx", gib=6, job_every_days=1),
        Index("shipments", "shipments_carrier_idx", gib=3, job_every_days=45),
        Index("orders", "orders_idempotency_key", gib=9, unique=True),
        Index("shipments", "shipments_eta_idx", gib=2, exists=Span(20)),
        Index("orders", "orders_referrer_idx", 1_100, gib=5, exists=Span(200, until=16)),
        # Decoys: read only on the replica, last used over 90 days ago, and too small to matter.
        Index("orders", "orders_merchant_idx", gib=7),
        Index("orders", "orders_tax_year_idx", gib=4, job_every_days=180),
        Index("warehouses", "warehouses_city_idx", gib=1e-5),
        # Story: an index that no partition uses. Decoy: one that only the newest partition does.
        *(Index(f"events_p{n}", f"events_p{n}_agent_idx", gib=0.5) for n in range(3)),
        *(Index(f"events_p{n}", f"events_p{n}_order_idx", 900 * (n == 2)) for n in range(3)),
    ),
    # Story: three nights of failures, which one success has just ended.
    backups=(Backup("PHYSICAL", every_hours=24, latest=0.9, failing=Span(4, until=1)),),
    config=(ConfigChange(8.4, "random_page_cost", "1.1", "4"),),
    # Decoy: six hours down, on the day before the 30 that count.
    outages=(Outage(30.6, hours=6, restart=False),),
    statement_resets=(88.4,),
    waits=(("transactionid", Shift(30, INCIDENT.since, INCIDENT.until)),),
)

# Decoy: nothing here scans the indexes that the primary needs, and only the primary is backed up.
ORDERS_REPLICA = Instance(
    10,
    "orders-pg-replica",
    "POSTGRESQL",
    "commerce",
    cluster="orders",
    registered=61.6,
    queries=(Query("merchant_total", "SELECT sum(total) FROM orders WHERE merchant_id = $1", 700, 12),),
    tables=(Table("orders", 141),),
    indexes=tuple(
        replace(index, scans_per_hour=700 * (index.name == "orders_merchant_idx"), job_every_days=0)
        for index in ORDERS.indexes
    ),
)

# Decoy: nine days old, so its idle index proves nothing yet.
REPORTS = Instance(
    9,
    "reports-pg",
    "POSTGRESQL",
    "analytics",
    environment="staging",
    registered=9.6,
    queries=(
        Query(
            "revenue_by_region",
            "SELECT region, sum(revenue) FROM daily_sales WHERE day BETWEEN $1 AND $2 GROUP BY region",
            calls_per_hour=160,
            latency_ms=420,
            rows_per_call=14,
        ),
        Query(
            "load_sales", "INSERT INTO daily_sales SELECT * FROM incoming WHERE batch = $1", 30, 1_900, 8_000
        ),
    ),
    # Story: ten days of sizes make no trend, but it is six days from its limit.
    tables=(Table("daily_sales", 62, 6), Table("incoming", 2)),
    capacity="100 GiB",
    indexes=(Index("daily_sales", "daily_sales_day_idx", 160), Index("daily_sales", "daily_sales_store_idx")),
    backups=(Backup("FULL", every_hours=24, latest=0.8),),
)
