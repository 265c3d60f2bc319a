"""A checkout with the settings of Git for Windows, which turns LF into CRLF unless told not to."""

import os
import shutil
import subprocess

from tests.support import services
from tests.support.compose import ROOT

FOLDERS = ("docker", "scripts", "tests/formats")


def test_scripts_keep_lf_and_the_format_fixtures_keep_their_bytes(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / "origin" / folder, ignore=shutil.ignore_patterns("__*"))
    shutil.copy(ROOT / ".gitattributes", tmp_path / "origin")
    # A fixture that is text is no more to be converted than one that is not.
    (tmp_path / "origin/tests/formats/version-1/mixed.json").write_bytes(b"{\r\n}\n")
    git = [services.program("git"), "-c", "core.autocrlf=true", "-C", tmp_path / "origin"]
    env = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for step in (["init"], ["add", "--all"], ["checkout-index", "--all", f"--prefix={tmp_path}/checkout/"]):
        subprocess.run([*git, *step], env=env, check=True, capture_output=True)

    def contents(root):
        files = (path for folder in FOLDERS for path in (root / folder).rglob("*") if path.is_file())
        return {str(path.relative_to(root)): path.read_bytes() for path in files}

    checkout = contents(tmp_path / "checkout")
    assert checkout["docker/airflow/bin/appliance"].startswith(b"#!/bin/sh\n")
    assert checkout == contents(tmp_path / "origin")
