import os
from pathlib import Path

import pytest

from publish.files import write_whole


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(tmp_path, monkeypatch):
    page = tmp_path / "page.html"
    page.write_text("earlier")

    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_whole(page, b"later")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("page.html", "earlier")]


def test_a_link_a_mode_and_a_pipe_are_kept(tmp_path):
    page, link, pipe = (tmp_path / name for name in ("page", "link", "pipe"))
    page.touch(0o600)
    link.symlink_to(page)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(link, b"new")
        write_whole(pipe, b"piped")
        assert reader.read() == b"piped"
    assert (page.read_bytes(), page.stat().st_mode & 0o777, link.is_symlink()) == (b"new", 0o600, True)
