"""Keeps each parsed file on disk, so that the next process starts fast.

An entry is used only if it is whole, and was made from these very bytes by this very code.
In every other case the file is simply parsed again. Each entry starts with the path of its file, so that it can be
removed once that file has gone.
"""

import io
import os
import pickle
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from whyso.kb.document import Document
from whyso.storage import cache_folder, write_atomically

_MARK = b"whyso parsed\0"
_LONGEST_PATH = 4096
_SECONDS_TO_WRITE = 600
_DATA_MODULES = {"whyso.logic.formulas", "whyso.logic.money", "whyso.logic.statements", "whyso.kb.document"}
_DATA_MODULES |= {"whyso.logic.records", "whyso.logic.rounded", "whyso.kb.record_views", "whyso.kb.column_store"}
_VALUE_TYPES = {("decimal", "Decimal"), ("fractions", "Fraction"), ("builtins", "range"), ("array", "array")} | {
    ("datetime", name) for name in ("date", "datetime", "timedelta", "timezone")
}


class _DataUnpickler(pickle.Unpickler):
    """Builds Whyso's own data classes and nothing else, whoever wrote to the cache folder."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("array", "_array_reconstructor"):
            return super().find_class(module, name)
        if (module, name) in _VALUE_TYPES or (module in _DATA_MODULES and "." not in name):
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} does not belong in a cache")


@cache
def _code_version() -> bytes:
    package = Path(__file__).parent.parent
    readers = (Path(folder) for folder, _, _ in os.walk(package / "kb") if not folder.endswith("__pycache__"))
    folders = (package, package / "logic", *readers)
    entries = [entry for folder in folders for entry in os.scandir(folder) if entry.is_file()]
    return repr(sorted((entry.name, entry.stat().st_size, entry.stat().st_mtime_ns) for entry in entries)).encode()


def _origin(path: Path, raw: bytes) -> bytes:
    return _digest(_code_version(), os.fsencode(path), b"\0", raw)


def _digest(*parts: bytes | memoryview) -> bytes:
    """Hash the parts without joining them, since one may be most of the memory in use."""
    digest = sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()


def _heading(path: Path) -> bytes:
    return _MARK + os.fsencode(path.absolute()) + b"\0"


def cached(path: Path, raw: bytes, parse: Callable[[], Document]) -> Document:
    """Return the stored document for a file with these bytes, or else call `parse` and store its result."""
    # One entry for each file, so that edits do not make the cache grow.
    entry = cache_folder() / "parsed" / sha256(os.fsencode(path.absolute())).hexdigest()
    heading, origin = _heading(path), _origin(path, raw)
    with suppress(OSError, pickle.UnpicklingError):
        stored, start = entry.read_bytes(), len(heading) + 32
        if stored[:start] == heading + _digest(origin, memoryview(stored)[start:]):
            (stream := io.BytesIO(stored)).seek(start)
            document: Document = _DataUnpickler(stream).load()
            return document
        # The old rows must go even if the new text does not parse.
        entry.unlink()
    document = parse()
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        payload = pickle.dumps(document, pickle.HIGHEST_PROTOCOL)
        write_atomically(entry, heading + _digest(origin, payload) + payload, mode=0o600, durable=False)
    return document


def forget_deleted_files() -> None:
    """Remove every entry whose file no longer exists, or that does not say which file it came from."""
    with suppress(OSError):
        for entry in (cache_folder() / "parsed").iterdir():
            with suppress(OSError):
                if _is_orphan(entry):
                    entry.unlink()


def _is_orphan(entry: Path) -> bool:
    if entry.suffix == ".tmp":
        # Another process is writing this entry, unless it was killed long ago.
        return time.time() - entry.stat().st_mtime > _SECONDS_TO_WRITE
    with entry.open("rb") as file:
        start = file.read(len(_MARK) + _LONGEST_PATH)
    return not (start.startswith(_MARK) and Path(os.fsdecode(start.split(b"\0")[1])).is_file())
