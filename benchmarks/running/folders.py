"""Which folder a benchmark runs in, and whether it starts anew or resumes. No results are replayed or lost."""

import itertools
import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gym_gcp._utils.atomic import write_atomically
from gym_gcp._utils.versioned_files import check_version, to_json
from gym_gcp.benchmarks.file_names import BEST_MODEL, OUTPUTS, RECORD, SOLVERS_STAGE, STAGES, TRAINED_MODEL
from gym_gcp.benchmarks.running.completeness import ran_to_its_end
from gym_gcp.benchmarks.running.journal import read_journal
from gym_gcp.benchmarks.running.machine import describe_machine
from gym_gcp.benchmarks.running.shapes import RECORD_SHAPES, check_shapes

FORMAT_VERSION = 2
_LOG = logging.getLogger("gym_gcp")


def new_record(settings: dict[str, Any], digests: dict[str, Any]) -> dict[str, Any]:
    """Return the content of ``run.json``. ``digests`` are named by what a refusal to resume should call them."""
    record = {"format_version": FORMAT_VERSION, "finished": False, "settings": settings, "digests": digests}
    return dict(json.loads(to_json(record | describe_machine())))


def holds_study(folder: Path) -> bool:
    """Whether a folder is the clique study's. In format 1, only its stages had records."""
    if (folder / RECORD).exists():
        return bool(_read_json(folder).get("study"))
    stage = folder / SOLVERS_STAGE
    return (stage / RECORD).exists() and _read_json(stage)["settings"].get("suites") == [SOLVERS_STAGE]


def _read_json(folder: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads((folder / RECORD).read_bytes())
        check_version(record, FORMAT_VERSION)
        check_shapes(record, RECORD_SHAPES)
        for name in ("settings", "hardware", "versions", *["digests"] * (record["format_version"] != 1)):
            if name not in record:
                raise ValueError(f"it has no entry {name!r}")
        return record
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"cannot read the benchmark in {folder}: {error}") from None


def read_record(folder: Path) -> dict[str, Any] | None:
    """Return the record of a folder's benchmark or study, if it holds one."""
    if (folder / RECORD).exists():
        record = _read_json(folder)
        return record if "finished" in record else record | {"finished": ran_to_its_end(folder, record["settings"])}
    if holds_study(folder):
        last = read_record(folder / STAGES[-1])
        return {"format_version": 1, "study": True, "settings": {}, "finished": bool(last and last["finished"])}
    return None


def write_record(folder: Path, record: dict[str, Any]) -> None:
    write_atomically(folder / RECORD, to_json(record).encode())


def next_folder(first: Path, restart: bool) -> Path:
    """Of ``first``, ``first-2`` and so on, return the last if it is to be resumed, and otherwise a new one."""
    endings = (path.name.removeprefix(f"{first.name}-") for path in first.parent.glob(f"{first.name}-*"))
    number = max((int(ending) for ending in endings if ending.isdecimal()), default=1)
    last = first if number == 1 else first.with_name(f"{first.name}-{number}")
    record = read_record(last)
    return first.with_name(f"{first.name}-{number + 1}") if record and (record["finished"] or restart) else last


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise ValueError(f"another benchmark is running in {folder}") from None
    with lock:
        yield


def start_or_resume(folder: Path, record: dict[str, Any], restart: bool, is_stage: bool = False) -> dict[str, Any]:
    """Prepare a locked folder, and return the record to go on with.

    An unfinished benchmark resumes if nothing has changed. A finished one moves to a subfolder, unless it is a
    stage of a study, which is only as finished as its study.
    """
    stored = read_record(folder)
    if stored is None:
        if taken := [name for name in OUTPUTS if (folder / name).exists()]:
            raise ValueError(f"{folder} has a {taken[0]} that is not from this run: choose another folder")
    else:
        if not restart:
            _check_same_options(folder, stored, record)
            if is_stage or not stored["finished"]:
                _check_unchanged(folder, stored, record)
                _check_jobs_are_whole(folder)
                return stored
        _LOG.warning("measuring again; the earlier results are now in %s", _move_aside(folder, stored, record))
    write_record(folder, record)
    return record


def _check_same_options(folder: Path, stored: dict[str, Any], record: dict[str, Any]) -> None:
    old, new = stored["settings"], record["settings"]
    if stored["format_version"] == 1 and "methods" in old:  # it has a digest in place of a user's method
        old = old | {"methods": {name: new.get("methods", {}).get(name) for name in old["methods"]}}
    changed = [name for name, value in new.items() if old.get(name, value) != value]
    if changed or stored.get("study") != record.get("study"):
        what = ", ".join(changed) or "command"
        raise ValueError(f"{folder} holds a run with other settings ({what}): choose another folder, or use --restart")


def _check_unchanged(folder: Path, stored: dict[str, Any], record: dict[str, Any]) -> None:
    if stored["format_version"] < FORMAT_VERSION:
        changed = ["gym-gcp's code"]
    else:
        old, new = (side["digests"] | side["versions"] for side in (stored, record))
        changed = [name for name in new if old.get(name) != new[name]] + read_journal(folder).changed_files()
    if changed:
        raise ValueError(
            f"cannot resume the unfinished run in {folder}, because this has changed since it began: "
            f"{', '.join(changed)}. Use --restart (restart=True) to keep its results and measure everything again"
        )


def _check_jobs_are_whole(folder: Path) -> None:
    """Refuse now, and not after the remaining work, a journal from which no results could be made."""
    for kind, job in read_journal(folder).jobs():
        needed = {"position", "status", "optimum", "best_known"} if kind == "run" else {"position"}
        if missing := needed - job.keys():
            raise ValueError(f"cannot read the benchmark in {folder}: a job has no entry {min(missing)!r}")


def _move_aside(folder: Path, stored: dict[str, Any], record: dict[str, Any]) -> Path:
    """Move our own files only. The record goes last, so that after a kill the rest follows to the same place."""
    places = (folder / f"earlier-{number}" for number in itertools.count(1))
    ours = [*OUTPUTS, *(reversed(STAGES) if stored.get("study") else ()), RECORD]
    names = [name for name in ours if (folder / name).exists()]
    place = next(place for place in places if not any((place / name).exists() for name in [*names, RECORD]))
    place.mkdir(exist_ok=True)
    models = [TRAINED_MODEL, *[BEST_MODEL] * ("training" in stored)] if stored["settings"].get("train") else []
    keep = shutil.move if record["settings"].get("train") else shutil.copy2  # it may be the new run's --model
    for name in (name for name in models if (folder / name).exists()):
        keep(folder / name, place / name)
    for name in names:
        (folder / name).rename(place / name)
    return place
