"""Atomic writes and syncs. Windows's behaviour is simulated, so that these run on every system."""

import errno
import os
import threading
from pathlib import Path

import pytest

from pressmark import InputError
from pressmark.util import files
from pressmark.util.files import open_output_file, replace_path, sync_path, write_atomic


@pytest.mark.parametrize("last_byte", [0x00, 0x0A, 0x0D, 0x1A])
def test_sync_and_write_keep_the_last_byte(tmp_path, last_byte):
    path, content = tmp_path / "index.bin", bytes([1, 2, last_byte])
    write_atomic(path, content)
    sync_path(path)
    assert path.read_bytes() == content


def test_sync_opens_the_file_in_binary_mode(tmp_path, monkeypatch):
    native_flag, mock_flag, open_descriptor = getattr(os, "O_BINARY", 0), 1 << 30, os.open

    def open_like_windows(path, flags):
        if not flags & mock_flag:
            path.write_bytes(path.read_bytes().removesuffix(b"\x1a"))
        return open_descriptor(path, flags & ~mock_flag | native_flag)

    path = tmp_path / "index.bin"
    path.write_bytes(b"ab\x1a")
    with monkeypatch.context() as patch:
        patch.setattr(os, "O_BINARY", mock_flag, raising=False)
        patch.setattr(os, "open", open_like_windows)
        sync_path(path)
    assert path.read_bytes() == b"ab\x1a"


def test_write_succeeds_once_a_reader_closes_the_target(tmp_path):
    path = tmp_path / "catalogue.json"
    path.write_bytes(b"old")
    with path.open("rb") as reader:
        timer = threading.Timer(0.05, reader.close)
        timer.start()
        write_atomic(path, b"new")
        timer.join()
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize(("refusal_count", "expected"), [(3, b"new"), (10_000, b"old")])
def test_rename_is_retried_on_windows_up_to_a_limit(tmp_path, monkeypatch, refusal_count, expected):
    source, target, replace = tmp_path / "source", tmp_path / "target", Path.replace
    source.write_bytes(b"new")
    target.write_bytes(b"old")
    delays = []

    def replace_like_windows(*arguments):
        if len(delays) < refusal_count:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(*arguments)

    monkeypatch.setattr(files, "IS_WINDOWS", True)
    monkeypatch.setattr(files.time, "sleep", delays.append)
    monkeypatch.setattr(Path, "replace", replace_like_windows)
    if expected == b"old":
        with pytest.raises(PermissionError):
            replace_path(source, target)
        assert sum(delays) == pytest.approx(5, abs=0.1)
    else:
        replace_path(source, target)
    assert target.read_bytes() == expected


def test_failed_output_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "export.csv"
    path.write_bytes(b"old")
    with pytest.raises(InputError, match=r"export\.csv .* No space left"), open_output_file(path) as file:
        file.write(b"new")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(child.name, child.read_bytes()) for child in tmp_path.iterdir()] == [("export.csv", b"old")]


@pytest.mark.skipif(os.name == "nt", reason="symbolic links need a privilege on Windows")
def test_only_output_files_follow_symbolic_links(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with open_output_file(link) as file:
        file.write(b"export")
    write_atomic(link, b"manifest")
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"export", 0o600)
    assert (link.is_symlink(), link.read_bytes()) == (False, b"manifest")
