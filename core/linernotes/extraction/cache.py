"""The cache: one SQLite file, which makes writes atomic and lets runs share it."""

import hashlib
import json
import logging
import os
import sqlite3
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from linernotes.base.errors import describe
from linernotes.base.places import cache_folder

log = logging.getLogger("linernotes")

DAY = 86_400
SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, used INTEGER, crc INTEGER, value BLOB)"


def digest(*parts: Any) -> str:
    """A key for JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """Bytes by key. A damaged entry reads as absent, and a cache that fails is set aside for the run."""

    def __init__(self, enabled: bool = True) -> None:
        self.path = cache_folder() / "cache.sqlite"
        self.enabled = enabled
        self._db: sqlite3.Connection | None = None
        self._today = int(time.time() // DAY)
        self._touched: list[bytes] = []
        self._rebuilt = self._full = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._record_use()
        if self._db:
            self._db.close()
            self._db = None

    def get(self, key: str) -> bytes | None:
        raw = _raw(key)
        for used, crc, value in self._execute("SELECT used, crc, value FROM entries WHERE key = ?", raw):
            if isinstance(value, bytes) and zlib.crc32(value, zlib.crc32(raw)) == crc:
                if used != self._today:
                    self._touched.append(raw)
                    if len(self._touched) >= 900:
                        self._record_use()
                return value
        return None

    def put(self, key: str, value: bytes) -> None:
        raw = _raw(key)
        crc = zlib.crc32(value, zlib.crc32(raw))
        if not self._full:
            self._execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", raw, self._today, crc, value)

    def drop(self, key: str) -> None:
        self._execute("DELETE FROM entries WHERE key = ?", _raw(key))

    def of_file(self, path: str, kind: str, read: Callable[[str], Any]) -> Any:
        """`read(path)` as JSON values, remembered for as long as the file's size, times and inode stay.

        That misses a tagger which keeps the size and the time on Windows, so tags are never kept here.
        """
        status = os.stat(path)
        stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        key = repr((kind, os.path.abspath(path), stamp))
        if (known := self.get(key)) is not None:
            return json.loads(known)
        value = read(path)
        # A file written within the clock's last tick could change again and keep its times.
        tick = 2.0 if status.st_mtime_ns % 10**9 == status.st_ctime_ns % 10**9 == 0 else 0.02
        if min(abs(time.time() - moment) for moment in (status.st_ctime, status.st_mtime)) > tick:
            self.put(key, json.dumps(value).encode())
        return value

    def size(self) -> tuple[int, int]:
        """The number of entries, and the bytes on disk."""
        rows = self._execute("SELECT count(*) FROM entries")
        return (rows[0][0] if rows else 0), sum(file.stat().st_size for file in self._files())

    def prune(self, *, days: int | None = None, max_bytes: int | None = None) -> None:
        """Drop entries unused for `days`, then the least recently used beyond `max_bytes`."""
        if days is not None:
            self._execute("DELETE FROM entries WHERE used <= ?", self._today - days)
        if max_bytes is not None:
            running = "sum(length(value) + 100) OVER (ORDER BY used DESC, rowid DESC)"
            beyond = f"SELECT id FROM (SELECT rowid AS id, {running} AS total FROM entries) WHERE total > ?"
            self._execute(f"DELETE FROM entries WHERE rowid IN ({beyond})", max_bytes)
        self._execute("VACUUM")
        self._execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _files(self) -> list[Path]:
        return list(self.path.parent.glob(f"{self.path.name}*"))

    def _record_use(self) -> None:
        keys, self._touched = self._touched, []
        if keys and not self._full:
            marks = ",".join("?" * len(keys))
            self._execute(f"UPDATE entries SET used = ? WHERE key IN ({marks})", self._today, *keys)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
        # Switching a new file to WAL does not wait for a lock as other statements do.
        for attempts_left in reversed(range(100)):
            try:
                db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempts_left:
                    raise
                time.sleep(0.05)
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute(SCHEMA)
        return db

    def _execute(self, statement: str, *values: Any) -> list[Any]:
        if not self.enabled:
            return []
        try:
            self._db = self._db or self._connect()
            return self._db.execute(statement, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) and not self._rebuilt:
                log.warning("The cache at %s is damaged, and is started afresh.", self.path)
                self._rebuilt = True
                if self._db:
                    self._db.close()
                self._db = None
                for file in self._files():
                    file.unlink(missing_ok=True)
                return self._execute(statement, *values)
            log.warning(
                "Cannot use the cache at %s (%s); this run goes on without adding to it.",
                self.path,
                describe(error),
            )
            self._full = True
            self.enabled = self._db is not None and not statement.startswith("SELECT")
            return []


def _raw(key: str) -> bytes:
    return hashlib.blake2b(key.encode(), digest_size=20).digest()
