"""A benchmark's finished jobs, written one by one so that it can be killed at any moment.

Each line is a JSON pair of a key and a result, and a later line replaces an earlier one with the same key.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from gym_gcp.benchmarks.file_names import JOURNAL
from gym_gcp.benchmarks.running.digests import file_digest
from gym_gcp.benchmarks.running.shapes import JOB_SHAPES, check_shapes

_FILE, _WRITTEN = "file ", "written"


def job_key(kind: str, facts: Mapping[str, Any]) -> str:
    return json.dumps([kind, *(facts.get(name) for name in ("graph", "method", "seed"))])


class Journal:
    """``done`` maps each finished job's key to its result. Without a file, nothing is stored."""

    def __init__(self, done: dict[str, Any], file: BinaryIO | None = None) -> None:
        self.done, self._file, self._synced_at = done, file, time.monotonic()

    def add(self, key: str, result: Any) -> None:
        self.done[key] = result
        if self._file:
            self._file.write(json.dumps([key, result]).encode() + b"\n")
            self._file.flush()
            if time.monotonic() - self._synced_at > 1:
                os.fsync(self._file.fileno())
                self._synced_at = time.monotonic()

    def jobs(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield each finished job's kind, and its result together with its graph, method and seed."""
        for key, result in self.done.items():
            if key.startswith("["):
                kind, graph, method, seed = json.loads(key)
                yield kind, result | {"graph": graph, "method": method, "seed": seed}

    def add_files(self, files: Iterable[tuple[str, bool]]) -> None:
        """Record files that the methods used, and whether they wrote them. A written one, such as a log, may change."""
        for path, written in files:
            if _FILE + path not in self.done or (written and self.done[_FILE + path] != _WRITTEN):
                self.add(_FILE + path, _WRITTEN if written else file_digest(path))

    def changed_files(self) -> list[str]:
        files = {key.removeprefix(_FILE): known for key, known in self.done.items() if key.startswith(_FILE)}
        return [path for path, known in files.items() if known not in (_WRITTEN, file_digest(path))]


def _whole_lines(folder: Path) -> bytes:
    """A kill may have cut the last line short."""
    content = (folder / JOURNAL).read_bytes() if (folder / JOURNAL).exists() else b""
    return content[: content.rfind(b"\n") + 1]


def read_journal(folder: Path) -> Journal:
    try:
        journal = Journal(dict(json.loads(line) for line in _whole_lines(folder).splitlines()))
        for _, job in journal.jobs():
            check_shapes(job, JOB_SHAPES)
    except (AttributeError, ValueError, TypeError) as error:
        raise ValueError(f"cannot read the benchmark in {folder}: {JOURNAL} is damaged: {error}") from None
    return journal


@contextmanager
def opened_journal(folder: Path) -> Iterator[Journal]:
    """Yield a folder's journal, ready to take more jobs."""
    done, length = read_journal(folder).done, len(_whole_lines(folder))
    with (folder / JOURNAL).open("ab") as file:
        file.truncate(length)
        yield Journal(done, file)
