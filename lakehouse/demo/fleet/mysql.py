from lakehouse.demo.model import Backup, ConfigChange, Index, Instance, Outage, Query, Shift, Span, Table

ACCOUNTS = Instance(
    2,
    "accounts-mysql",
    "MYSQL",
    "identity",
    queries=(
        # Story: a release a week ago made it exactly half as slow again.
        Query(
            "permissions",
            "SELECT `p` . `name` FROM `permissions` `p` JOIN `user_roles` `r` USING ( `role_id` ) "
            "WHERE `r` . `user_id` = ?",
            calls_per_hour=48_000,
            latency_ms=2.0,
            rows_per_call=36,
            latency=(Shift(1.5, since=7),),
            jitter=0,
        ),
        # Decoy: a third slower this week, but it swings far more than that from day to day.
        Query(
            "support_search",
            "SELECT `id` , `email` FROM `users` WHERE `display_name` LIKE ? LIMIT ?",
            calls_per_hour=300,
            latency_ms=85,
            rows_per_call=41_000,
            latency=(Shift(1.35, since=7),),
            daily_swing=(0.3, 2.4, 0.5, 1.0, 0.2, 1.9),
        ),
        # Decoy: three times slower this week, over a few dozen calls that cost next to nothing.
        Query(
            "export_user",
            "SELECT * FROM `login_events` WHERE `user_id` = ? ORDER BY `created_at`",
            calls_per_hour=0.3,
            latency_ms=250,
            rows_per_call=2_400,
            latency=(Shift(3, since=7),),
        ),
        # Story: its cache was lost, and it is called forty times as often.
        Query(
            "feature_flags",
            "SELECT `name` , `enabled` FROM `feature_flags` WHERE `tenant_id` = ?",
            calls_per_hour=2_000,
            latency_ms=0.6,
            rows_per_call=40,
            traffic=(Shift(40, since=12.4),),
        ),
        Query("user_by_email", "SELECT * FROM `users` WHERE `email` = ?", 60_000, 0.35, shared=True),
        Query("record_login", "INSERT INTO `login_events` ( `user_id` , `ip` ) VALUES (...)", 11_000, 0.6),
        Query(
            "failed_logins",
            "SELECT COUNT ( * ) FROM `login_events` WHERE `ip` = ? AND `succeeded` = ?",
            calls_per_hour=10_500,
            latency_ms=12,
            rows_per_call=5_200,
            creep_pct=0.9,
        ),
        Query(
            "known_devices",
            "SELECT DISTINCTROW `user_agent` FROM `login_events` WHERE `user_id` = ?",
            calls_per_hour=3_100,
            latency_ms=21,
            rows_per_call=900,
            creep_pct=0.85,
        ),
    ),
    # Decoy: one day's import took it close to its limit, but a burst is no trend.
    # Decoy: `audit_log` would fill it in five weeks, but is purged every month.
    tables=(
        Table("login_events", 84, 0.06),
        Table("users", 88, surge=(55, Span(2.7, until=2.4))),
        Table("user_roles", 3),
        Table("audit_log", 0.5, 0.35, purged_every_days=30),
    ),
    capacity="200 GiB",
    indexes=(
        Index("users", "PRIMARY", 140_000, unique=True),
        Index("users", "uq_users_email", 60_000, unique=True),
        Index("login_events", "ix_login_events_user", 3_100),
        # Story: its counter changed when the server restarted, but nothing has used it.
        Index("users", "ix_users_fax_number", earlier_scans=1_820),
    ),
    # Story: the full backup has failed for four nights, behind an unbroken run of log backups.
    backups=(
        Backup("FULL", every_hours=24, latest=0.87, failing=Span(4)),
        Backup("LOG", every_hours=1, latest=0.02),
    ),
    # Story: a smaller buffer pool slowed everything until it was put back, and latency fell.
    config=(
        ConfigChange(58.6, "innodb_buffer_pool_size", "68719476736", "17179869184"),
        ConfigChange(49.6, "innodb_buffer_pool_size", "17179869184", "68719476736"),
    ),
    latency=(Shift(1.7, since=58.6, until=49.6),),
    # Decoy: a parameter that changes every office hour, with nobody behind it.
    restless_parameter="gtid_executed",
    outages=(Outage(25.85, hours=0.2),),
)

# Decoy: retired last week, past its limit and with no backup since. It keeps its history and has no place
# in today's verdicts.
FORUM = Instance(
    6,
    "forum-mysql",
    "MYSQL",
    "community",
    registered=40,
    paused=Span(8),
    queries=(
        Query("thread", "SELECT * FROM `posts` WHERE `thread_id` = ? ORDER BY `id` LIMIT ?", 2_400, 4.1, 40),
        Query("search", "SELECT `id` FROM `posts` WHERE MATCH ( `body` ) AGAINST (?)", 180, 66, 1_500),
    ),
    tables=(Table("posts", 61, 0.2),),
    capacity="50 GiB",
    indexes=(Index("posts", "ix_posts_thread", 2_400), Index("posts", "ix_posts_signature")),
    backups=(Backup("FULL", every_hours=24, latest=0.9, disabled=8),),
)

SESSIONS = Instance(
    7,
    "sessions-mysql",
    "MYSQL",
    "identity",
    registered=64.6,
    queries=(
        Query("read_session", "SELECT `payload` FROM `sessions` WHERE `token` = ?", 210_000, 0.18),
        Query("touch_session", "UPDATE `sessions` SET `seen_at` = NOW ( ) WHERE `token` = ?", 75_000, 0.42),
        Query("open_session", "INSERT INTO `sessions` ( `token` , `payload` ) VALUES (...)", 11_000, 0.55),
    ),
    # Story: with the event scheduler off, nothing clears expired sessions, and it is past its limit.
    config=(ConfigChange(16.5, "event_scheduler", "ON", "OFF"),),
    tables=(Table("sessions", 45, surge=(26, Span(16.5, until=0))), Table("remember_tokens", 2)),
    capacity="40 GiB",
    indexes=(Index("sessions", "PRIMARY", 285_000, unique=True),),
    # Story: one backup failed, which the demo's first run finds. The next ones worked, so it is fixed.
    backups=(Backup("FULL", every_hours=24, latest=0.85, failing=Span(3, until=2)),),
    # Story: two crashes spent the month's error budget and more.
    outages=(Outage(11.6, hours=3.2), Outage(4.4, hours=2.1)),
)

# Story: DBTower has no backup policy for it, which is only a notice.
WIKI = Instance(
    20,
    "wiki-mysql",
    "MYSQL",
    "community",
    registered=13.6,
    queries=(Query("page", "SELECT `body` FROM `pages` WHERE `slug` = ?", 900, 0.8),),
    tables=(Table("pages", 4),),
    indexes=(Index("pages", "PRIMARY", 900, unique=True),),
    # Story: it answers its probes, and has sent no queries for nine days.
    silent=Span(9),
    # Decoy: these would spend its error budget, but they are planned.
    maintenance="daily 03:00-04:00 Asia/Seoul",
    outages=tuple(Outage(ago, hours=0.9) for ago in (7.25, 5.25, 2.25)),
)
