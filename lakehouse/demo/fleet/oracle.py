from lakehouse.demo.model import Backup, ConfigChange, Instance, Outage, Query, Shift, Span, Table

LEDGER = Instance(
    4,
    "ledger-oracle",
    "ORACLE",
    "finance",
    queries=(
        # Decoy: the plan flipped and flipped back within the day, so neither flip can be judged.
        Query(
            "account_balance",
            "SELECT SUM(amount) FROM gl_postings WHERE account_id = :1 AND period = :2",
            calls_per_hour=6_400,
            latency_ms=9,
            rows_per_call=420,
            latency=(Shift(5, since=14.7, until=14.4),),
            plans=((90.5, "PHV:2949544139"), (14.7, "PHV:1357081020"), (14.4, "PHV:2949544139")),
        ),
        # Decoy: a new plan that made no difference.
        Query(
            "fx_rate",
            "SELECT rate FROM fx_rates WHERE currency = 'KRW' AND valid_on = TRUNC(SYSDATE)",
            calls_per_hour=12_000,
            latency_ms=0.7,
            rows_per_call=4,
            plans=((120.3, "PHV:3724264953"), (27.4, "PHV:272002086")),
        ),
        # Decoy: the auditors ran this slow query all day just after a config change. The average
        # latency of the instance leapt, and no query got slower.
        Query(
            "audit_trail",
            "SELECT * FROM gl_journals j JOIN gl_postings p ON p.journal_id = j.id WHERE j.posted_by = :1",
            calls_per_hour=40,
            latency_ms=3_100,
            rows_per_call=880_000,
            traffic=(Shift(15, since=47.5, until=39),),
        ),
        Query(
            "post_entry",
            "INSERT INTO gl_postings (journal_id, account_id, amount) VALUES (:1, :2, :3)",
            calls_per_hour=19_000,
            latency_ms=1.1,
            rows_per_call=12,
            shared=True,
        ),
        Query(
            "trial_balance",
            "SELECT account_id, SUM(debit), SUM(credit) FROM gl_postings GROUP BY ROLLUP (account_id)",
            calls_per_hour=24,
            latency_ms=8_800,
            rows_per_call=2_600_000,
            creep_pct=0.85,
        ),
        Query(
            "unreconciled",
            "SELECT id FROM gl_postings WHERE NVL(reconciled, 'N') = 'N' AND account_id = :1",
            calls_per_hour=900,
            latency_ms=160,
            rows_per_call=31_000,
            creep_pct=0.75,
        ),
        Query(
            "journal_search",
            "SELECT id, memo FROM gl_journals WHERE UPPER(memo) LIKE :1 FETCH FIRST 50 ROWS ONLY",
            calls_per_hour=260,
            latency_ms=240,
            rows_per_call=54_000,
            creep_pct=0.7,
        ),
    ),
    # Story: its data files reach their autoextend ceiling in about two months.
    tables=(Table("GL_POSTINGS", 640, 1.6), Table("GL_JOURNALS", 170, 0.2), Table("FX_RATES", 1)),
    autoextend_gib=1024,
    # Story: the backups succeed every night, and the last two cannot be restored.
    backups=(Backup("FULL", every_hours=24, latest=0.92, unrestorable=Span(2)),),
    config=(ConfigChange(47.5, "open_cursors", "300", "1000"),),
    # Story: one long maintenance left little of the error budget.
    outages=(Outage(22.95, hours=3.1),),
)
