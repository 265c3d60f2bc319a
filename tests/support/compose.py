"""docker-compose.yml as Compose itself reads it. That needs no Docker engine."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from tests.support import services

ROOT = Path(__file__).resolve().parents[2]
ODD_PASSWORD = "p@ss:w/o'r$d #1 %41"


def config(env_file: Path | None = None, *, demo: bool = False, workers: bool = False) -> dict[str, Any]:
    """With `env_file` in place of the checkout's own .env."""
    command = [services.program("docker-compose"), "--env-file", env_file or os.devnull]
    command += (
        ["--profile", "demo"] * demo + ["--profile", "workers"] * workers + ["config", "--format", "json"]
    )
    # The shell's settings would win over those of the file.
    env = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, encoding="utf-8", check=False)
    assert (done.returncode, done.stderr) == (0, "")
    # The output is itself a Compose file, in which $$ stands for $.
    return json.loads(done.stdout.replace("$$", "$"))


def write_env(path: Path, settings: dict[str, str]) -> Path:
    """.env.example, filled in as it says."""
    quoted = {name: "'" + value.replace("'", "\\'") + "'" for name, value in settings.items()}
    lines = (ROOT / ".env.example").read_text("utf-8").splitlines()
    names = [line.removeprefix("#").partition("=")[0] for line in lines]
    assert set(settings) <= set(names)
    filled = (f"{n}={quoted[n]}" if n in quoted else line for n, line in zip(names, lines, strict=True))
    path.write_text("\n".join(filled) + "\n", "utf-8")
    return path


def whole_environment(model: dict[str, Any], service: str) -> dict[str, str]:
    """As the container gets it, with the empty values."""
    return {
        name: value for name, value in model["services"][service]["environment"].items() if value is not None
    }


def environment(model: dict[str, Any], service: str) -> dict[str, str]:
    return {name: value for name, value in model["services"][service]["environment"].items() if value}
