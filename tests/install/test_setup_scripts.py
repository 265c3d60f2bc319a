"""The set-up behind `make`, on a copy of it. Stand-ins take the place of the package managers."""

import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(CHECKOUT / "scripts", tmp_path / "scripts")
    shutil.copy(CHECKOUT / "Makefile", tmp_path)
    # A PATH with the shell's helpers only: no PostgreSQL, no MinIO and no real installer.
    (tmp_path / "path").mkdir()
    for name in ("dirname", "find", "grep", "id", "ls", "make", "rm"):
        (tmp_path / "path" / name).symlink_to(shutil.which(name))
    return tmp_path


def run(clone, *command):
    env = {"PATH": str(clone / "path")}
    return subprocess.run(command, cwd=clone, env=env, capture_output=True, text=True, check=False)


def write(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    ("folder", "command"),
    [(".venv", ["scripts/install-python.sh"]), (".tools", ["scripts/install-programs.sh", "tools"])],
)
def test_a_folder_that_the_set_up_did_not_make_is_left_alone(clone, folder, command):
    write(clone / "path" / "micromamba", "#!/bin/sh\nrm -rf .tools\n")
    mine = write(clone / folder / "notes.txt")
    done = run(clone, *command)
    assert done.returncode == 1
    assert folder in done.stderr and "left alone" in done.stderr
    assert list(mine.parent.iterdir()) == [mine]


def test_only_the_missing_programs_are_asked_of_conda_forge(clone):
    write(clone / "path" / "micromamba", '#!/bin/sh\necho "$@" > asked\n')
    write(clone / "path" / "javac", "#!/bin/sh\necho javac 11.0.2\n")
    for name in ("actionlint", "docker-compose", "chromium", "firefox-esr", "mvn", "npm"):
        write(clone / "path" / name)
    write(clone / "path" / "node", "#!/bin/sh\necho v18.19.0\n")
    write(clone / "path" / "mc", "#!/bin/sh\necho GNU Midnight Commander\n")
    assert run(clone, "scripts/install-programs.sh", "tools").returncode == 0
    assert (
        (clone / "asked")
        .read_text()
        .endswith("-c conda-forge minio-server minio-client valkey-server geckodriver nodejs openjdk\n")
    )


def test_maven_is_asked_for_the_jdbc_library_of_the_images_driver(clone):
    write(clone / "docker/metabase/Dockerfile", "ARG DRIVER_VERSION=9.8.7.6\nFROM a\nARG DRIVER_VERSION\n")
    write(clone / "path" / "mvn", '#!/bin/sh\necho "$@" > asked\n')
    assert run(clone, "scripts/install-programs.sh", "tools").returncode == 0
    assert "-Dartifact=org.duckdb:duckdb_jdbc:9.8.7.6 " in (clone / "asked").read_text()


def test_with_no_way_to_install_postgres_the_error_says_how(clone):
    done = run(clone, "scripts/install-programs.sh", "postgres")
    assert done.returncode == 1
    assert "No PostgreSQL server" in done.stderr and "micromamba" in done.stderr


def test_clean_removes_no_data_and_no_settings(clone):
    kept = [write(clone / name) for name in (".env", ".lakehouse/storage/raw/a.parquet", "dist/a.whl")]
    made = [write(clone / name) for name in (".venv/a", ".tools/a", "elt/__pycache__/a.pyc")]
    assert run(clone, "make", "clean").returncode == 0
    assert [path for path in kept + made if path.exists()] == kept
