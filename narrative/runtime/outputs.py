"""Files that appear whole or not at all, and work that survives an interruption.

Nothing here asks what it replaces. For a path that a user names, use `destinations`.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from narrative.runtime.errors import InputError, option

OWNER_ONLY_FOLDER = 0o700  # on Windows too, and there its files inherit the limit
OWNER_ONLY_FILE = 0o600
_LOCK = ".lock"


def clear(folder: Path) -> None:
    """Empty a workspace, but for its lock."""
    for entry in folder.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry)
        elif entry.name != _LOCK:
            entry.unlink()


@contextmanager
def workspace(out: Path, role: str, private: bool = False) -> Iterator[Path]:
    """A hidden folder beside `out` that one run holds at a time, and that goes once it is empty.

    Its name is fixed, so the next run finds whatever a killed one left.
    """
    from filelock import FileLock, Timeout

    folder = out.with_name(f".{out.name}.{role}")
    folder.mkdir(OWNER_ONLY_FOLDER if private else 0o777, parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"Another run is writing {out}. Wait for it to end, or change {option('out')}."
        ) from error
    try:
        yield folder
    finally:
        lock.release()
        with suppress(OSError):
            if all(entry.name == _LOCK for entry in folder.iterdir()):
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def flush(file: Path) -> None:
    """Put the bytes on the disk, so that a power cut cannot leave a short file under the name."""
    if os.access(file, os.W_OK):  # Windows flushes only what is open for writing
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())


def check_file(path: Path) -> None:
    """Refuse a path that a file cannot replace."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name, such as {path / 'causes.csv'}.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a device or a pipe. Give the name of an ordinary file.")


@contextmanager
def whole_file(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a draft path, which replaces `path` once the block has succeeded."""
    check_file(path)
    path = path.resolve()
    with workspace(path, "draft", private) as space:
        draft = space / f"new{path.suffix}"
        clear(space)
        try:
            yield draft
            flush(draft)
            if private:
                draft.chmod(OWNER_ONLY_FILE)
            elif path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            clear(space)


@contextmanager
def resumable(out: Path, fingerprint: str) -> Iterator[Path]:
    """Yield a folder for finished pieces of the work that will become `out`.

    The folder outlives a failed or killed run, and is handed back to the next run with the same
    fingerprint (a hash of everything that decides the result). `resume_tasks` fills it.
    """
    with workspace(out.resolve(), "partial", private=True) as work:
        stamp = work / "fingerprint"
        if not (stamp.exists() and stamp.read_text("utf-8") == fingerprint):
            stamp.unlink(missing_ok=True)
            clear(work)
            stamp.write_text(fingerprint, "utf-8")
        try:
            yield work
        except BaseException:
            if {entry.name for entry in work.iterdir()} <= {stamp.name, _LOCK}:
                stamp.unlink()
            raise
        stamp.unlink()
        clear(work)
