"""Step in before each thing that a job does to the disk."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path


class FaultInjector:
    """Calls `before` with the number and kind of each step. That may raise, or look at the files."""

    def __init__(self, before=lambda index, kind: None):
        self.before, self.steps = before, []
        self._is_paused = False

    def step(self, kind, *paths):
        if not self._is_paused:
            self.steps.append((kind, *paths))
            self._is_paused = True
            try:
                self.before(len(self.steps) - 1, kind)
            finally:
                self._is_paused = False

    @contextmanager
    def install(self, monkeypatch):
        opened = {}

        def wrap_call(name, real):
            def call(*arguments, **options):
                self.step(name, *(opened.get(item, item) for item in arguments))
                return real(*arguments, **options)

            return call

        def os_open(path, *arguments, real=os.open, **options):
            descriptor = real(path, *arguments, **options)
            opened[descriptor] = Path(path)
            return descriptor

        def path_open(path, mode="r", *arguments, real=Path.open, **options):
            if "r" in mode:
                return real(path, mode, *arguments, **options)
            self.step("create", path)
            file = real(path, mode, *arguments, **options)
            opened[file.fileno()] = path
            return _File(file, path, self)

        with monkeypatch.context() as patch:
            for name in ("fsync", "replace", "rename", "unlink", "rmdir", "mkdir"):
                patch.setattr(os, name, wrap_call(name, getattr(os, name)))
            patch.setattr(shutil, "copyfile", wrap_call("write", shutil.copyfile))
            patch.setattr(os, "open", os_open)
            patch.setattr(Path, "open", path_open)
            yield self


class _File:
    """A step falls in the middle of a file's first write. Its later writes would fail in the same way."""

    def __init__(self, file, path, disk):
        self._file, self._path, self._disk, self._is_begun = file, path, disk, False

    def __getattr__(self, name):
        return getattr(self._file, name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()

    def write(self, content):
        if not self._is_begun:
            self._is_begun, half = True, len(content) // 2
            self._file.write(content[:half])
            self._file.flush()
            self._disk.step("write", self._path)
            content = content[half:]
        return self._file.write(content)
