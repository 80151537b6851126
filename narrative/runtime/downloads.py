"""The GPL tables that are fetched on first use instead of being shipped."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from narrative.runtime.errors import InputError

FOLDER_VARIABLE = "NARRATIVE_TABLES"
HOST = "https://raw.githubusercontent.com/verbal-autopsy-software"
_CROSSVA = (
    "pyCrossVA/63f5afcd918a0ddc7defde88f66bdb2e8a81a150"
    "/pycrossva/resources/mapping_configuration_files"
)


@dataclass(frozen=True)
class PinnedFile:
    """A file pinned by its commit and its hash."""

    path: str
    sha256: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def address(self) -> str:
        return f"{HOST}/{self.path}"


PROBBASE_5 = PinnedFile(
    "interva/3369063144875a9b0d9cd40088b01f326e168c45/src/interva/data/probbaseV5_19.csv",
    "9e9d679a2fc600cfd90a652441c803f70777a29d837c03e9ee627a933bf8e529",
)
PROBBASE_4 = PinnedFile(
    "pyinsilicova/09d876d9964aca5c51e3eb4714c370900962ccea/src/insilicova/data/probbaseV3.csv",
    "38ac2f1739fc4b32697e16b6d977c819c14b78e2db3e32be03a93556f0c23f78",
)
MAPPING_141 = PinnedFile(
    f"{_CROSSVA}/2016WHOv141_to_InterVA5.csv",
    "7531e8b9823c96981ac42d81eee6e9da0c39ed6f44be0042ad8b44d5e31d0513",
)
MAPPING_151 = PinnedFile(
    f"{_CROSSVA}/2016WHOv151_to_InterVA5.csv",
    "e4bb6f943a7bd1e968374a29b4e8d84624b8764bbf69e9ed84baf690f7e21344",
)


def fetch(table: PinnedFile, option: str = "", nearby: Path | None = None) -> Path:
    """The table's path: in the folder `nearby`, else in the cache, downloading it if need be.

    `option` names the command-line option that takes the file instead, for the error message.
    """
    import pooch

    if nearby and (copy := nearby / table.name).is_file() and pooch.file_hash(copy) == table.sha256:
        return copy
    folder = Path(os.environ.get(FOLDER_VARIABLE) or pooch.os_cache("narrative")).expanduser()
    if not (folder / table.name).exists():
        logging.getLogger(__name__).info("Downloading %s to %s.", table.name, folder)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        return Path(pooch.retrieve(table.address, f"sha256:{table.sha256}", table.name, folder))
    except (OSError, ValueError) as error:
        problem = (
            f"it could not be downloaded ({type(error).__name__})"
            if isinstance(error, OSError)
            else "what the server sent does not have the pinned hash"
        )
        instead = f"pass it with {option}, or " if option else ""
        raise InputError(
            f"{table.name} is GPL data that narrative does not ship. {folder} holds no unaltered "
            f"copy, and {problem}. Get it from {table.address} and {instead}put it in that folder "
            f"(the environment variable {FOLDER_VARIABLE} names another)."
        ) from error
