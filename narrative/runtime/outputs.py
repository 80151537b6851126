"""Outputs that appear whole or not at all, and work that survives an interruption."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from narrative.runtime.errors import InputError, listing

MANIFEST = ".narrative-files"


def _beside(path: Path, role: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{role}")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft path, which replaces `path` once the block has succeeded."""
    path = path.resolve()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name, such as {path / 'causes.csv'}.")
    draft = _beside(path, f"{os.getpid()}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _contents(folder: Path) -> set[str]:
    files = (file for file in folder.rglob("*") if not file.is_dir())
    return {file.relative_to(folder).as_posix() for file in files} - {MANIFEST}


def check_replaceable(folder: Path) -> None:
    """Refuse a folder that holds anything but an earlier run's output. Call it before long work."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for --out.")
    manifest = folder / MANIFEST
    ours = set(manifest.read_text("utf-8").splitlines()) if manifest.exists() else set()
    if others := sorted(_contents(folder) - ours):
        raise InputError(
            f"{folder} holds files that narrative did not write ({listing(others, 3)}), and "
            "replacing the folder would lose them. Move them, or choose another --out."
        )


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty draft folder, which replaces `folder` once the block has succeeded."""
    folder = folder.resolve()
    check_replaceable(folder)
    draft, old = _beside(folder, f"{os.getpid()}.new"), _beside(folder, f"{os.getpid()}.old")
    draft.mkdir()
    try:
        yield draft
        (draft / MANIFEST).write_text("\n".join(sorted(_contents(draft))), "utf-8")
        check_replaceable(folder)
        if folder.exists():
            folder.rename(old)
        draft.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        shutil.rmtree(draft, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)


@contextmanager
def resumable(out: Path, fingerprint: str) -> Iterator[Path]:
    """Yield a folder for finished pieces of the work that will become `out`.

    The folder outlives a failed or killed run, and is handed back to the next run with the same
    fingerprint (a hash of everything that decides the result). Write pieces with `whole_file`.
    """
    work = _beside(out.resolve(), "partial")
    stamp = work / "fingerprint"
    if not (stamp.exists() and stamp.read_text("utf-8") == fingerprint):
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir(mode=0o700)
        stamp.write_text(fingerprint, "utf-8")
    yield work
    shutil.rmtree(work)
