"""Apache Otava's answer to "which queries are slower now?", from the same daily latencies."""

import importlib
import math
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

# Its defaults first. `min_magnitude` is the least relative change that it reports.
SETTINGS = (
    {"max_pvalue": 0.001, "min_magnitude": 0.0},
    {"max_pvalue": 0.001, "min_magnitude": 0.2},
    {"max_pvalue": 0.01, "min_magnitude": 0.2},
    {"max_pvalue": 0.0001, "min_magnitude": 0.1},
)
_CONSTRAINTS = Path(__file__).resolve().parents[2] / "constraints.txt"

Detect = Callable[..., Any]


def install(folder: Path) -> Detect:
    """Into a folder of its own and without its dependencies, one of which is an older numpy than ours."""
    options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--constraint", str(_CONSTRAINTS)]
    command = [sys.executable, "-m", "pip", "install", *options, "--target", str(folder)]
    subprocess.run([*command, "apache-otava", "scipy"], check=True)
    sys.path.append(str(folder))
    detect: Detect = importlib.import_module("otava.analysis").compute_change_points
    return detect


def is_slower(detect: Detect, daily_ms: Sequence[float], setting: Mapping[str, float]) -> bool:
    """Whether the days after its last change point are 30% slower than those before its first."""
    points, _ = detect(list(daily_ms), **setting)
    if not points:
        return False
    before, after = daily_ms[: points[0].index], daily_ms[points[-1].index :]
    return math.fsum(after) / len(after) >= 1.3 * math.fsum(before) / len(before)
