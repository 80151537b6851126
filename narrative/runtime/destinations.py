"""What a command writes for its user. It replaces only its own kind of output, unedited.

Each output has a receipt, which holds its kind and the SHA-256 of what was written: in a folder
as `.narrative-files`, and beside a file as `.NAME.narrative`. Make the output object before long
work, since making it checks the path, and write inside `draft()`, which checks it again.
"""

import hashlib
import json
import logging
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

from narrative.runtime import outputs
from narrative.runtime.errors import InputError, listing, option

log = logging.getLogger(__name__)

RECEIPT = ".narrative-files"
_LITTER = (".DS_Store", "._*", "Thumbs.db", "desktop.ini", ".directory")  # from file managers
# In version 0.1 a folder's receipt held only names. One of them shows the kind.
_KIND_BY_FILE = {
    "labelled.csv": "demo",
    "model.json": "model",
    "csmf.csv": "cause fractions",
    "metrics.json": "validation",
    "robustness.csv": "robustness",
    "explanations.jsonl": "explanations",
}
_COPYING_SECONDS = 1  # a copied folder's files get new times, in any order


def check_not_input(out: Path, inputs: Iterable[object]) -> None:
    """Refuse an output that is an input, or lies in a folder of inputs. Only paths are compared."""
    for source in (Path(given) for given in inputs if isinstance(given, str | Path)):
        for place in (out, out.resolve().parent):
            if place.exists() and source.exists() and place.samefile(source):
                raise InputError(
                    f"{out} would change the input {source}. Point {option('out')} outside it."
                )


def _refuse(problem: str) -> NoReturn:
    raise InputError(
        f"{problem} Nothing was changed. Move or delete it, or change {option('out')}."
    )


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _check_closed(file: Path) -> None:
    """Windows cannot replace a file, nor the folder around it, while Excel has it open."""
    try:
        file.open("rb+").close()
    except PermissionError as error:
        raise InputError(
            f"{file} is open in another program, such as Excel, or is write-protected. Close it, "
            f"or change {option('out')}."
        ) from error


def _hide(file: Path) -> None:
    """On Windows a leading dot hides nothing."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetFileAttributesW(str(file), stat.FILE_ATTRIBUTE_HIDDEN)


def _read_receipt(file: Path) -> dict[str, Any] | None:
    try:
        receipt = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return receipt if isinstance(receipt, dict) and {"kind", "sha256"} <= set(receipt) else None


@dataclass(frozen=True)
class OutputFile:
    """A single file, such as a table of predictions.

    Args:
        path: Where it goes.
        kind: What it is, as in "holds predictions". Only a file of this kind is replaced.
        private: Whether it holds narratives, so that only its owner may read it.
        recognise: Tells whether a file without a receipt is of this kind. Nobody can know whether
            such a file was edited, so it is kept under another name. Others are refused.
    """

    path: Path
    kind: str
    private: bool = False
    recognise: Callable[[Path], bool] | None = None

    def __post_init__(self) -> None:
        self._check()

    @property
    def _receipt(self) -> Path:
        file = self.path.resolve()
        return file.with_name(f".{file.name}.narrative")

    def _is_vacant(self) -> bool:
        return not self.path.exists() or self.path.stat().st_size == 0

    def _check(self) -> str | None:
        """Refuse what may not be replaced. Give the digest of an earlier output that may."""
        outputs.check_file(self.path)
        if self.path.exists():
            _check_closed(self.path)
        if self._is_vacant():
            return None
        receipt = _read_receipt(self._receipt)
        if receipt is None:
            if self.recognise and self.recognise(self.path):
                return None
            _refuse(f"{self.path} exists, and nothing shows that this command wrote it.")
        if receipt["kind"] != self.kind:
            _refuse(f"{self.path} holds {receipt['kind']}, not {self.kind}.")
        digest = _digest(self.path)
        if digest not in receipt["sha256"]:
            _refuse(f"{self.path} was edited after it was written.")
        return digest

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield a path to write, which becomes the output once the block has succeeded."""
        with outputs.whole_file(self.path, self.private) as draft:
            yield draft
            digests = [_digest(draft)]
            if earlier := self._check():
                digests.append(earlier)  # a kill just after the receipt would leave the old file
            elif not self._is_vacant():
                self._keep_copy()
            with outputs.whole_file(self._receipt, self.private) as receipt:
                receipt.write_text(json.dumps({"kind": self.kind, "sha256": digests}), "utf-8")
            _hide(self._receipt)

    def _keep_copy(self) -> None:
        names = (self.path.with_stem(f"{self.path.stem}-earlier-{number}") for number in count(1))
        copy = shutil.copy2(self.path, next(name for name in names if not name.exists()))
        log.warning("The earlier %s may have been edited, so it is kept as %s.", self.path, copy)


@dataclass(frozen=True)
class OutputFolder:
    """A folder that is replaced as a whole, such as a model or a report.

    Args:
        path: Where it goes.
        kind: What it is, as in "holds explanations". Only a folder of this kind is replaced.
        private: Whether it holds narratives, so that only its owner may read it.
    """

    path: Path
    kind: str
    private: bool = False

    def __post_init__(self) -> None:
        self._check()

    def _check(self) -> None:
        folder = self.path
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give a folder for {option('out')}.")
        if Path.cwd().is_relative_to(folder.resolve()) or os.path.ismount(folder):
            raise InputError(
                f"{folder} is the current folder or a drive's root, which cannot be replaced. Give "
                f"a new folder inside it, such as {folder / 'results'}."
            )
        names = _contents(folder)
        if not names:
            return
        for name in names:
            if (folder / name).is_file():
                _check_closed(folder / name)
        receipt = _read_receipt(folder / RECEIPT) or _receipt_from_names(folder)
        if receipt["kind"] not in (self.kind, None):
            _refuse(f"{folder} holds another command's output ({receipt['kind']}).")
        written = receipt["sha256"]
        if others := [name for name in names if name not in written]:
            raise InputError(
                f"{folder} holds files that this command did not write ({listing(others, 3)}), and "
                f"replacing the folder would lose them. Move them, or change {option('out')}."
            )
        if edited := [name for name in names if _digest(folder / name) != written[name]]:
            _refuse(f"{folder} was edited after it was written ({listing(edited, 3)}).")

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield an empty folder to fill, which becomes the output once the block has succeeded."""
        folder = self.path.resolve()
        with outputs.workspace(folder, "draft", self.private) as space:
            draft, old = space / "new", space / "old"

            def tidy() -> None:
                if old.exists() and not folder.exists():  # stopped between the two renames below
                    old.rename(folder)
                outputs.clear(space)

            tidy()
            try:
                draft.mkdir(outputs.OWNER_ONLY_FOLDER if self.private else 0o777)
                yield draft
                self._seal(draft)
                self._check()
                if folder.exists():
                    if not self.private:
                        shutil.copymode(folder, draft)
                    folder.rename(old)
                draft.rename(folder)
            finally:
                tidy()

    def _seal(self, draft: Path) -> None:
        digests = {name: _digest(draft / name) for name in _contents(draft)}
        receipt = json.dumps({"kind": self.kind, "sha256": digests}, indent=1)
        (draft / RECEIPT).write_text(receipt + "\n", "utf-8")
        for name in (*digests, RECEIPT):
            outputs.flush(draft / name)
            if self.private:
                (draft / name).chmod(outputs.OWNER_ONLY_FILE)


def _contents(folder: Path) -> list[str]:
    files = (file for file in folder.rglob("*") if not file.is_dir())
    kept = (file for file in files if not any(fnmatch(file.name, name) for name in _LITTER))
    return sorted({file.relative_to(folder).as_posix() for file in kept} - {RECEIPT})


def _receipt_from_names(folder: Path) -> dict[str, Any]:
    """The receipt of a folder from version 0.1, where only a later time shows an edit."""
    file = folder / RECEIPT
    names = file.read_text("utf-8", "replace").splitlines() if file.exists() else []
    kind = next((kind for name, kind in _KIND_BY_FILE.items() if name in names), None)
    if kind is None:
        return {"kind": None, "sha256": {}}
    finished = file.stat().st_mtime + _COPYING_SECONDS
    digests = {
        name: _digest(folder / name) if (folder / name).stat().st_mtime <= finished else None
        for name in set(names).intersection(_contents(folder))
    }
    return {"kind": kind, "sha256": digests}
