"""The SQLite file: opening it, migrating it, and transactions that fail in plain words."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from cockpit.review.errors import CockpitError
from cockpit.store.home import Home
from cockpit.store.locks import locked
from cockpit.store.schema import MIGRATIONS, VERSION

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_BUSY_SECONDS = 30


class StoreError(CockpitError):
    pass


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED


class Database:
    """One connection for each thread, so that a reader never waits for a writer."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._local = threading.local()
        self.notice = ""
        """Says so if a damaged file had to be set aside."""
        with self._reporting():
            home.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
            with locked(home, "database"):
                self._prepare()

    def _prepare(self) -> None:
        flag = self._home.database.with_suffix(".check")
        try:
            with closing(self._connect()) as connection:
                self._migrate(connection)
                sound = not flag.exists() or self._is_sound(connection)
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
            sound = False
        if not sound:
            self._set_aside()
            with closing(self._connect()) as connection:
                self._migrate(connection)
        flag.unlink(missing_ok=True)

    @staticmethod
    def _is_sound(connection: sqlite3.Connection) -> bool:
        return bool(connection.execute("PRAGMA integrity_check").fetchone() == ("ok",))

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._home.database, timeout=_BUSY_SECONDS, isolation_level=None)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise StoreError(
                f"{self._home.database} was written by a newer cockpit "
                f"(format {version}; this one reads up to {VERSION}).",
                "Upgrade cockpit. The file was not touched.",
            )
        connection.execute("SELECT count(*) FROM sqlite_master")
        if version < VERSION:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("BEGIN IMMEDIATE")
            for statement in (statement for step in MIGRATIONS[version:] for statement in step):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {VERSION}")
            connection.execute("COMMIT")

    def _set_aside(self) -> None:
        path = self._home.database
        aside = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
        for suffix in ("-wal", "-shm", ""):
            if (part := path.with_name(path.name + suffix)).exists():
                part.rename(aside.with_name(aside.name + suffix))
        self.notice = (
            f"The database was damaged, and is kept as {aside}. "
            "The next poll rebuilds the rows, and their rounds from the notes."
        )

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        path = self._home.database
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Cannot use {error.filename or path}: {error.strerror}.",
                "Make that folder writable, or point COCKPIT_HOME at one that is.",
            ) from None
        except sqlite3.DatabaseError as error:
            if _is_damage(error):
                path.with_suffix(".check").touch()
                raise StoreError(
                    f"{path} is damaged: {error}.",
                    "Run cockpit again: it sets the file aside and rebuilds rounds from the notes.",
                ) from None
            raise StoreError(
                f"Cannot use {path}: {error}.",
                "Check the disk's free space and the folder's permissions, then try again.",
            ) from None

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = self._connect()
        connection: sqlite3.Connection = self._local.connection
        return connection

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._reporting():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Take the write lock at once, so that what is read inside is still true at the commit."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._connection.rollback()

    @property
    def version(self) -> int:
        """Changes whenever another thread or process has written."""
        return int(self.run("PRAGMA data_version")[0][0])

    def close(self) -> None:
        """Close this thread's connection."""
        if hasattr(self._local, "connection"):
            self._local.connection.close()
            del self._local.connection
