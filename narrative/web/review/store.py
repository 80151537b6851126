"""The database of a study: a private SQLite file, or PostgreSQL by URL."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Self

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, update
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from narrative.runtime.errors import InputError, option
from narrative.web.review.schema import StoredRow, Study, now

VERSION_TABLE = "review_version"


def _parse(place: str | Path) -> URL:
    if "://" not in str(place):
        return URL.create("sqlite", database=str(place))
    try:
        url = make_url(str(place))
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.drivername == "sqlite" and url.database:
        return url
    raise InputError(
        f"Give {option('study')} a file name, or a URL such as postgresql://user@host/database."
    )


def _engine(url: URL) -> Engine:
    # Parameters hold narratives, so they are kept out of error messages.
    if url.drivername != "sqlite":
        try:
            return create_engine(url, hide_parameters=True, pool_pre_ping=True)
        except ImportError as error:
            raise InputError(
                'PostgreSQL needs a driver. Run: pip install "psycopg[binary]"'
            ) from error
    # The driver's own transactions leave out reads and table changes, so we begin them ourselves.
    engine = create_engine(
        url,
        hide_parameters=True,
        max_overflow=-1,
        connect_args={"timeout": 60, "isolation_level": None},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = EXTRA")  # a commit outlives a power cut

    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    return engine


def migrate(connection: Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "narrative.web.review:migrations")
    command.upgrade(config, revision)


class Store:
    """Hands out transactions. Use `Store.open` for a study that exists."""

    def __init__(self, place: str | Path) -> None:
        url = _parse(place)
        self.file = Path(str(url.database)) if url.drivername == "sqlite" else None
        self.name = str(self.file or url.set(query={}))  # a URL prints without its password
        self.engine = _engine(url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @classmethod
    def open(cls, place: str | Path) -> Self:
        """Open a study, and bring its tables up to date."""
        store = cls(place)
        if VERSION_TABLE not in store._tables():
            raise InputError(
                f"There is no study in {store.name}. Name one with {option('study')}, or make one "
                "with `narrative review create`."
            )
        try:
            with store._explained(), store.engine.begin() as connection:
                migrate(connection)
        except CommandError as error:
            raise InputError(
                f"{store.name} was written by a newer version of narrative. Upgrade narrative-va."
            ) from error
        return store

    @cached_property
    def study(self) -> Study:
        """The study's design, which never changes."""
        with self.reading() as session:
            return session.get_one(Study, 1)

    @property
    def place_of_work(self) -> Path:
        """An unfinished creation waits beside this path. For a server, in the current folder."""
        return self.file or Path(f"review-{sha256(self.name.encode()).hexdigest()[:12]}")

    def check_empty(self) -> None:
        if self._tables():
            raise InputError(
                f"{self.name} already holds a study or other data, which is never replaced. "
                f"Name another place with {option('study')}."
            )

    def create(self, rows: Iterable[StoredRow]) -> None:
        """Make the tables and fill them, all or nothing."""
        self.check_empty()
        if self.file:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.touch(0o600)
            self.file.chmod(0o600)  # it may have existed, empty; SQLite's journal copies its mode
        with self._explained(), Session(self.engine, expire_on_commit=False) as session:
            migrate(session.connection())
            session.add_all(rows)
            session.commit()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self._explained(), Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that runs alone: writers take turns, across threads and processes."""
        with self.reading() as session, session.begin():
            session.execute(update(Study).values(changed_at=now()))  # takes the lock
            yield session

    def _tables(self) -> list[str]:
        if self.file and not self.file.exists():
            return []
        with self._explained():
            return inspect(self.engine).get_table_names()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            problem = str(error.orig).partition("\n")[0]  # further lines may quote values
            raise InputError(
                f"Cannot use {self.name}: {problem}. Check {option('study')}, and that "
                "the database can be reached and written to."
            ) from error
