"""The lake's codes in words. A status is also a colour, but never a colour alone."""

from enum import StrEnum


class Tone(StrEnum):
    BAD = "#ED6E6E"
    WATCH = "#F9D45C"
    GOOD = "#88BF4D"
    PLAIN = "#949AAB"


ENGINES = {
    "MYSQL": "MySQL",
    "POSTGRESQL": "PostgreSQL",
    "MSSQL": "SQL Server",
    "MONGODB": "MongoDB",
    "ORACLE": "Oracle",
}

# What the charts of an instance or a query mark.
EVENTS = {
    "config": "Config change",
    "flip": "Plan flip",
    "outage": "Outage",
    "mark": "Mark",
    "shift": "Shift",
}

_STATUSES = {
    Tone.BAD: {
        "critical": "Critical",
        "exceeded": "Over its limit",
        "d30": "Full within 30 days",
        "nearly_full": "Nearly full",
        "breach": "Breach",
        "no_backup_observed": "No backup seen",
        "REGRESSED": "Regressed",
        "followed_by_regression": "Plan regressed",
        "FAIL": "Fail",
        "held": "Held",
        "refused": "Refused",
        "failed": "Failed",
        "silent": "Silent",
        "stopped": "Stopped",
        "worse": "Worse",
    },
    Tone.WATCH: {
        "warning": "Warning",
        "d90": "Full within 90 days",
        "at_risk": "At risk",
        "candidate_unused": "Unused",
        "followed_by_plan_flip": "Plan flipped",
        "followed_by_latency_rise": "Latency rose",
        "followed_by_size_growth": "Size grew",
        "WARN": "Warning",
        "accepted": "Accepted",
        "partial": "Partial",
        "never_sent": "Never sent",
        "empty": "Empty",
        "small": "Far smaller",
        "failures": "Just recovered",
        "unplanned": "Unplanned",
        "new": "New",
        "slower": "Slower",
    },
    Tone.GOOD: {
        "ok": "OK",
        "stable_or_shrinking": "Not growing",
        "meets": "Meets target",
        "IMPROVED": "Improved",
        "followed_by_latency_fall": "Latency fell",
        "PASS": "Pass",
        "passed": "Passed",
        "published": "Published",
        "unchanged": "Unchanged",
        "done": "Done",
        "recovered": "Fixed",
        "collected": "Collected",
        "faster": "Faster",
    },
    Tone.PLAIN: {
        "notice": "Notice",
        "learning": "Too little history",
        "stale": "No recent sizes",
        "growth_only": "No limit known",
        "insufficient_coverage": "Too few samples",
        "NEUTRAL": "No change",
        "PENDING": "Too early to say",
        "pending": "Too early to say",
        "AMBIGUOUS": "Ambiguous",
        "no_signal": "No clear change",
        "unknown": "Unknown",
        "planned": "Planned",
        "not_run": "Not run by DBTower",
        "noise": "Noise",
        "drift": "Slightly slower",
        "SKIP": "Skipped",
        "inconclusive": "Inconclusive",
        "off": "Switched off",
        "not_expected": "Not expected",
        "ongoing": "Ongoing",
        "acknowledged": "Acknowledged",
        "resolved": "Ended",
        "gone": "No longer exists",
        "target_changed": "Target changed",
        "unobserved": "No longer observed",
        **EVENTS,
    },
}
STATUSES = {code: (words, tone) for tone, codes in _STATUSES.items() for code, words in codes.items()}
