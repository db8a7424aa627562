"""A run's folder: `results.jsonl` holds the figures, and `samples.sqlite` all the text."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from whyso.errors import WhysoError
from whyso.evals.results import CaseResult
from whyso.storage import write_atomically

FORMAT = 1
_HEADER = json.dumps({"whyso_eval_format": FORMAT}).encode()
_RESULT = TypeAdapter(CaseResult)


class RunFolder:
    """An open run. It is thread-safe, and each write is on disk when its method returns, so it survives a kill."""

    def __init__(self, results: Path, texts: sqlite3.Connection) -> None:
        self._path, self._texts = results, texts
        self._lock = threading.Lock()
        self.results = _read_results(results)
        with texts:
            texts.execute("CREATE TABLE IF NOT EXISTS texts (key TEXT PRIMARY KEY, text BLOB)")

    def add(self, result: CaseResult, reasoning: str) -> None:
        """Append a result to `results.jsonl`, and store its reasoning under the same key."""
        self.keep_text(result.key, reasoning)
        with self._turn():
            whole = self._path.stat().st_size
            try:
                with self._path.open("ab") as file:
                    file.write(_RESULT.dump_json(result, exclude_defaults=True) + b"\n")
                    file.flush()
                    os.fsync(file.fileno())
            except OSError:
                # Another thread's line must not follow half of this one.
                os.truncate(self._path, whole)
                raise
            self.results[result.key] = result

    def keep_text(self, key: str, text: str) -> None:
        """Store a text in `samples.sqlite`, replacing any that has this key."""
        with self._turn(), self._texts:
            self._texts.execute("REPLACE INTO texts VALUES (?, ?)", (key, text.encode(errors="replace")))

    def text(self, key: str) -> str | None:
        """Return the text stored under this key, or None."""
        with self._turn():
            row = self._texts.execute("SELECT text FROM texts WHERE key = ?", (key,)).fetchone()
        return row[0].decode() if row else None

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Hold the folder's lock, and turn a disk or database error into a `WhysoError` with a remedy."""
        try:
            with self._lock:
                yield
        except (OSError, sqlite3.Error) as error:
            is_damaged = getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            remedy = "Delete samples.sqlite there; the results stay" if is_damaged else "Free some space"
            raise WhysoError(
                f"Cannot keep the run in {self._path.parent}: {error}. {remedy}. The same command then continues it."
            ) from None


@contextmanager
def open_run(path: Path) -> Iterator[RunFolder]:
    """Open or create a run's folder, and lock it against other processes. Raises `WhysoError` if it cannot."""
    results, samples = path / "results.jsonl", path / "samples.sqlite"
    with ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path / "run.lock", timeout=0))
            if not results.exists():
                write_atomically(results, _HEADER + b"\n")
            texts = stack.enter_context(closing(sqlite3.connect(samples, check_same_thread=False)))
            folder = RunFolder(results, texts)
        except Timeout as error:
            raise WhysoError(f"Another run is using {path}. Wait for it, or name another --run.") from error
        except OSError as error:
            raise WhysoError(f"Cannot keep a run in {path}: {error.strerror}. Name another --run.") from error
        except sqlite3.Error as error:
            raise WhysoError(f"{samples}: {error}. Delete it; the results stay.") from error
        yield folder


def _read_results(path: Path) -> dict[str, CaseResult]:
    """Read `results.jsonl` by key, and cut an unfinished last line from the file."""
    content = path.read_bytes()
    header, *lines = content.split(b"\n")
    if header.strip() != _HEADER:
        raise WhysoError(f"{path} is not a run of format {FORMAT}. Name another --run, or upgrade Whyso.")
    results = {}
    for number, line in enumerate(lines[:-1], start=2):
        try:
            result = _RESULT.validate_json(line)
        except ValidationError as error:
            raise WhysoError(f"{path}:{number} is damaged. Delete that line to run its case again.") from error
        results[result.key] = result
    # A kill in mid-write leaves half a line. Its samples are in the cache, so its case is redone for free.
    if not content.endswith(b"\n"):
        write_atomically(path, b"\n".join([header, *lines[:-1], b""]))
    return results
