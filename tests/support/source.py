"""A DBTower database that a test writes by hand."""

from dataclasses import dataclass
from datetime import date, timedelta

from elt import days
from elt.clock import ago as ago
from lakehouse.demo.schema import transaction


def at(day, hours):
    return days.start_of(day) + timedelta(hours=hours)


@dataclass(frozen=True)
class Source:
    url: str

    def sql(self, statement, *params):
        with transaction(self.url) as cursor:
            cursor.execute(statement, params or None)
            return cursor.fetchall() if cursor.description else None

    def register(self, *ids, engine="MYSQL", since=date(2020, 1, 1), enabled=True):
        self.sql(
            "insert into database_instance"
            " (id, name, type, host, port, db_name, username, password, created_at, collection_enabled)"
            " select id, 'db' || id, %s, 'host', 1, 'app', 'user', 'hunter2', %s, %s from unnest(%s) id",
            *(engine, since, enabled, list(ids)),
        )

    def queries(self, day, *instances, hours=(0, 24), every=30, count=1):
        """Each query runs once a minute and takes 2 ms."""
        self._sampled(
            "query_snapshot"
            " (instance_id, captured_at, query_id, query_text, calls, total_time_ms, rows_examined)",
            f"'q' || n, 'select ' || n, minute, minute * 2, 0 from ticks, generate_series(1, {count}) n",
            *(day, instances, hours, every),
        )

    def health(self, day, *instances, hours=(0, 24), every=30, up=True):
        table = "health_sample (instance_id, sampled_at, up, ping_millis)"
        self._sampled(table, f"{up}, {3 if up else -1} from ticks", day, instances, hours, every)

    def sizes(self, day, *instances, hours=(0, 24)):
        table = "size_snapshot (instance_id, captured_at, object_name, row_estimate, data_bytes, index_bytes)"
        self._sampled(table, "'orders', 1, 1000, 0 from ticks", day, instances, hours, 360)

    def waits(self, day, *instances, hours=(0, 24)):
        table = "wait_event_snapshot (instance_id, captured_at, event_name, wait_count, total_ms)"
        self._sampled(table, "'io', minute, minute from ticks", day, instances, hours, 30)

    def fill(self, day, *instances, **options):
        """48 query rows and 48 health samples an instance."""
        self.queries(day, *instances, **options)
        self.health(day, *instances, **options)

    def late_row(self, day, instance=1):
        self.queries(day, instance, hours=(23.9, 23.91))

    def backup(self, instance, started_at):
        self.sql(
            "insert into backup_run (instance_id, started_at, duration_ms, status, backup_type)"
            " values (%s, %s, 1000, 'SUCCESS', 'FULL')",
            *(instance, started_at),
        )

    def purge_queries(self, before):
        self.sql("delete from query_snapshot where captured_at < %s", before)

    def ids(self, table="query_snapshot"):
        return [id_ for (id_,) in self.sql(f"select id from {table} order by id")]

    def _sampled(self, table, values, day, instances, hours, every):
        self.sql(
            f"""with ticks as (
                select instance, moment, extract(epoch from moment)::bigint / 60 as minute
                from generate_series(%s::timestamp, %s::timestamp - interval '1 us', %s) moment,
                    unnest(%s) instance
            ) insert into {table} select instance, moment, {values} order by moment, instance""",
            *(at(day, hours[0]), at(day, hours[1]), timedelta(minutes=every), list(instances)),
        )
