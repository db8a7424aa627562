"""Remembers what a model said about each pair of sentences, in memory and on disk.

The disk holds digests and numbers, never a sentence. It is disposable: whatever goes wrong with it,
the model is simply asked again.
"""

import json
import sqlite3
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import sha256

from whyso.storage import cache_folder

Pair = tuple[str, str]
Scores = tuple[float, ...]

_FILE = "judgements-1.sqlite"
_MOST_IN_MEMORY = 100_000
_SECONDS_TO_WAIT = 0.5
_CHECK_BYTES = 8


class ScoreCache:
    """A cache of scores by sentence pair that is safe across threads and processes.

    `model` must differ whenever the scores could. With None, nothing is kept on disk.
    """

    def __init__(self, model: str | None) -> None:
        self._model = model
        self._memory: dict[bytes, Scores] = {}

    def known(self, pairs: Sequence[Pair]) -> dict[Pair, Scores]:
        """Return the scores of those pairs that are cached."""
        keys = {pair: self._key(pair) for pair in pairs}
        found = {key: scores for key in keys.values() if (scores := self._memory.get(key)) is not None}
        if self._model and (missing := [key for key in keys.values() if key not in found]):
            found |= (stored := _read(missing))
            self._keep_in_memory(stored)
        return {pair: found[key] for pair, key in keys.items() if key in found}

    def completed(self, pairs: Sequence[Pair], score: Callable[[list[Pair]], Sequence[Scores]]) -> dict[Pair, Scores]:
        """Return the scores of all the pairs, calling `score` for the new ones. Empty scores are not cached."""
        known = self.known(pairs)
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in known]:
            known |= (scored := dict(zip(new, score(new), strict=True)))
            entries = {self._key(pair): scores for pair, scores in scored.items() if scores}
            self._keep_in_memory(entries)
            if self._model:
                _write(entries)
        return known

    def _key(self, pair: Pair) -> bytes:
        return sha256(json.dumps([self._model, *pair]).encode()).digest()

    def _keep_in_memory(self, entries: dict[bytes, Scores]) -> None:
        if len(self._memory) > _MOST_IN_MEMORY:
            self._memory.clear()
        self._memory.update(entries)


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    """Open the cache's database for one transaction. A corrupt file is deleted."""
    path = cache_folder() / _FILE
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    try:
        with closing(sqlite3.connect(path, timeout=_SECONDS_TO_WAIT)) as database, database:
            # Each entry checks itself, so a power cut can only lose some.
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, entry BLOB) WITHOUT ROWID")
            yield database
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            path.unlink()
        raise


def _sealed(key: bytes, numbers: bytes) -> bytes:
    """Prefix packed scores with a checksum of them and their key, so that a damaged entry is ignored."""
    return sha256(key + numbers).digest()[:_CHECK_BYTES] + numbers


def _read(keys: list[bytes]) -> dict[bytes, Scores]:
    """Return the intact entries on disk for these keys. A failure to read gives fewer entries, never an error."""
    found = {}
    # A damaged file can also give an error message that is not text.
    with suppress(OSError, sqlite3.Error, UnicodeError), _database() as database:
        for key in keys:
            for (entry,) in database.execute("SELECT entry FROM scores WHERE key = ?", (key,)):
                if isinstance(entry, bytes) and entry == _sealed(key, numbers := entry[_CHECK_BYTES:]):
                    found[key] = struct.unpack(f"<{len(numbers) // 8}d", numbers)
    return found


def _write(entries: dict[bytes, Scores]) -> None:
    """Store entries on disk, ignoring any failure."""
    rows = [(key, _sealed(key, struct.pack(f"<{len(scores)}d", *scores))) for key, scores in entries.items()]
    with suppress(OSError, sqlite3.Error, UnicodeError), _database() as database:
        database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", rows)
