"""The files that a path stands for: itself, or those in a folder or a zip archive."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from narrative.records import limits
from narrative.runtime.destinations import RECEIPT
from narrative.runtime.errors import InputError


@dataclass(frozen=True)
class File:
    """A file on disk or in an archive. What is packed is never unpacked to disk."""

    name: str  # for messages
    suffix: str  # of its format, so ".csv" for deaths.csv.gz
    size: int  # bytes when unpacked; for gzip, modulo 4 GB
    opener: Callable[[], AbstractContextManager[Any]]
    packed: bool = False

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _unpacking(self.name), self.opener() as stream:
            yield stream

    @contextmanager
    def open_whole(self) -> Iterator[IO[bytes]]:
        """For formats that are not read from front to back."""
        with self.open() as stream:
            if not self.packed:
                yield stream
                return
            content = stream.read(limits.PACKED_BYTES + 1)
        if len(content) > limits.PACKED_BYTES:
            raise InputError(
                f"{self.name} unpacks to more than {limits.PACKED_BYTES // 10**6} MB, which is the "
                "limit for a packed file of this format. Unpack it first."
            )
        yield io.BytesIO(content)


@contextmanager
def _unpacking(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError(
            f"{name} is damaged, cut short, or not what its suffix says. Download or save it again."
        ) from None


def is_collection(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def files_of(path: Path, left_out: list[str]) -> list[File]:
    """The file itself, or all that a folder or archive holds at any depth, in order of name.

    Subfolders that hold our own results go into `left_out`.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_file():
        return _on_disk(path, path.name)
    if not path.is_dir():
        raise InputError(f"{path} is a pipe or a device. Save the data to a file, and give that.")
    files = []
    for inside in _walk(path, set()):
        name = inside.relative_to(path).as_posix()
        if inside.is_dir():
            left_out.append(f"{name} (results)")
        else:
            files += _on_disk(inside, name)
    return files


def _is_hidden(name: str) -> bool:
    """Hidden files, Office's lock files and what macOS adds to an archive."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Files and folders of results. Links are followed, and no file is given twice."""
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if _is_hidden(path.name) or path.resolve() in visited:
            continue
        if (path / RECEIPT).exists():
            yield path
        elif path.is_dir():
            yield from _walk(path, visited)
        elif path.is_file() or not path.exists():  # a broken link fails by name when opened
            visited.add(path.resolve())
            yield path


def _on_disk(path: Path, name: str) -> list[File]:
    file = File(name, path.suffix.lower(), path.stat().st_size, partial(path.open, "rb"))
    if file.suffix == ".zip":
        return _in_archive(path, name)
    if file.suffix == ".gz" and file.size > 4:
        with path.open("rb") as stream:
            stream.seek(-4, os.SEEK_END)  # a gzip file ends with its unpacked size (RFC 1952)
            file = replace(file, size=int.from_bytes(stream.read(), "little"))
    return [_without_gzip(file)]


def _in_archive(path: Path, name: str) -> list[File]:
    with _unpacking(name), zipfile.ZipFile(path) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename)
    files = []
    for member in members:
        inside = PurePosixPath(member.filename)
        if not member.is_dir() and not any(map(_is_hidden, inside.parts)):
            opener = partial(_open_member, path, member)
            file = File(f"{name}/{inside}", inside.suffix.lower(), member.file_size, opener, True)
            files.append(_without_gzip(file))
    return files


@contextmanager
def _open_member(path: Path, member: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    with zipfile.ZipFile(path) as archive:
        try:
            stream = archive.open(member)
        except RuntimeError:  # NotImplementedError is one too
            raise InputError(
                f"{path.name} has a password, or is packed in a way that cannot be read. Unpack "
                "it, and give the folder."
            ) from None
        with stream:
            yield stream


def _without_gzip(file: File) -> File:
    if file.suffix != ".gz":
        return file

    @contextmanager
    def opener() -> Iterator[gzip.GzipFile]:
        with file.opener() as packed, gzip.GzipFile(fileobj=packed) as stream:
            yield stream

    suffix = PurePosixPath(file.name[:-3]).suffix.lower()
    return replace(file, suffix=suffix, opener=opener, packed=True)
