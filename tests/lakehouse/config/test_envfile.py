from pathlib import Path

import pytest

from elt.errors import UsageError
from lakehouse.config.envfile import read_env_file

PLAIN = "# settings\nHOME_DIR=/srv/café\nPASSWORD=pa$s#1\nEMPTY=\n"


def read(folder: Path, content: str | bytes) -> dict[str, str]:
    path = folder / ".env"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_env_file(path)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        PLAIN.replace("\n", "\r"),
        "export HOME_DIR = \"/srv/café\" # ours\n  PASSWORD='pa$s#1'\nEMPTY= # later",
    ],
)
def test_a_file_means_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == {"HOME_DIR": "/srv/café", "PASSWORD": "pa$s#1", "EMPTY": ""}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(UsageError, match=r"\.env: it is not UTF-8 text"):
        read(tmp_path, ("A=1\n" if encoding == "utf-16-le" else PLAIN).encode(encoding))


@pytest.mark.parametrize("line", ['PASSWORD="hunter2', "hunter2"])
def test_a_bad_line_is_named_and_not_shown(tmp_path, line):
    with pytest.raises(UsageError, match="Line 3 of") as refusal:
        read(tmp_path, f"A=1\n\n{line}\n")
    assert "hunter2" not in str(refusal.value)
