"""A DBTower database as a first run finds it: plain rows up to this minute, cut by its retention."""

import secrets
from datetime import timedelta

from psycopg2.extensions import make_dsn

from elt import clock
from elt.specs import INSTANCES, SPECS
from lakehouse.demo.schema import purge, transaction

# Table: how often it is written, the days written, its columns, their values. `n` counts the ticks.
_COLLECTORS = {
    "query_snapshot": (
        "10 min",
        9,
        "captured_at, query_id, query_text, calls, total_time_ms, rows_examined",
        "'q' || id, 'select ' || id, 10 * n, 25 * n, 10 * n",
    ),
    "health_sample": ("10 min", 37, "sampled_at, up, ping_millis", "true, 2"),
    "config_snapshot": ("1 hour", 367, "captured_at, param_hash, change_count", "'hash', 0"),
    "backup_run": ("1 day", 20, "started_at, duration_ms, status", "60000, 'SUCCESS'"),
}


def register(url, instance_id, engine, since):
    with transaction(url) as cursor:
        cursor.execute(
            "INSERT INTO database_instance (id, name, type, host, port, db_name, username, password,"
            " created_at) VALUES (%s, %s, %s, 'db.example', 1, 'app', 'monitor', 'enc:v1:made-up', %s)",
            (instance_id, f"{engine.lower()}-{instance_id}", engine, since),
        )


def collect(url, ages):
    """An instance of each engine, registered so many days ago. Absent tables are left out."""
    now = clock.now()
    for instance_id, (engine, age) in enumerate(ages.items(), 1):
        register(url, instance_id, engine, now - timedelta(days=age))
    with transaction(url) as cursor:
        for table, (every, history, columns, values) in _COLLECTORS.items():
            if columns_of(cursor, table):
                cursor.execute(
                    f"INSERT INTO {table} (instance_id, {columns}) SELECT id, at, {values}"
                    " FROM database_instance, generate_series(%s, %s, %s::interval) WITH ORDINALITY t (at, n)"
                    " WHERE at >= created_at ORDER BY at",
                    (now - timedelta(days=history), now, every),
                )
    purge(url, now)


def reader_url(url):
    """The same database, under a role that may read the archived tables but not the credentials."""
    role, password = f"reader_{secrets.token_hex(4)}", secrets.token_hex(8)
    with transaction(url) as cursor:
        cursor.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{password}'")
        for spec in SPECS:
            if present := [name for name in spec.names if name in columns_of(cursor, spec.name)]:
                only = f"({', '.join(present)})" if spec is INSTANCES else ""
                cursor.execute(f"GRANT SELECT {only} ON {spec.name} TO {role}")
    return make_dsn(url, user=role, password=password)


def columns_of(cursor, table):
    cursor.execute("SELECT column_name FROM information_schema.columns WHERE table_name = %s", (table,))
    return {name for (name,) in cursor.fetchall()}
