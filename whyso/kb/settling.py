"""Reads a KB's files only once they have stopped changing. Half an export is a valid table that lacks rows."""

import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from whyso.errors import WhysoError
from whyso.kb.cache import forget_deleted_files
from whyso.kb.document import Document
from whyso.kb.files import Stamp, read_files, survey

# How long a file must have been still, in seconds. The short time is for a file that the system says no program
# has open for writing. The long one is for any other, and for a file that has gone and may be about to return.
_SHORT_QUIET, _LONG_QUIET = 0.1, 1.0
# FAT keeps times in steps of two seconds, within which a second write would leave the stamp as it is.
_COARSEST_CLOCK = 2.0
_LONGEST_WAIT = 5.0
_POLL = 0.02


def read_if_changed(
    paths: Sequence[str], before: dict[str, Stamp], loaded: Sequence[Document]
) -> tuple[list[Document], dict[str, Stamp]] | None:
    """Return the documents and stamps of the files as they now are, or None if the stamps are still `before`.

    Raises `WhysoError` if a file cannot be read, or is still changing after a bounded wait.
    """
    with suppress(WhysoError):
        if survey(paths) == before:
            return None
    try:
        return _read_settled(paths, before, {document.source: document for document in loaded})
    finally:
        forget_deleted_files()


def _read_settled(
    paths: Sequence[str], before: dict[str, Stamp], loaded: dict[str, Document]
) -> tuple[list[Document], dict[str, Stamp]]:
    started = time.monotonic()
    seen: dict[str, Stamp] = {}
    known, busy, still_since = set(before), list(paths), started
    while time.monotonic() - started < _LONGEST_WAIT + _quiet_time(0):
        try:
            stamps = survey(paths)
        except WhysoError:
            if not known or time.monotonic() - still_since >= _quiet_time(_LONG_QUIET):
                raise
            time.sleep(_POLL)
            continue
        if stamps != seen:
            busy = [file for file in stamps | seen if stamps.get(file) != (seen or before).get(file)] or busy
            seen, still_since = stamps, time.monotonic()
        known.update(stamps)
        still_for = time.monotonic() - still_since
        changed = [file for file in known if stamps.get(file) != before.get(file) or file not in stamps]
        if unsettled := [file for file in changed if not _is_settled(file, stamps.get(file), still_for)]:
            busy = unsettled
            time.sleep(_POLL)
            continue
        try:
            documents = read_files(stamps, before, loaded)
        except WhysoError:
            if _is_unchanged(paths, stamps):
                raise
        else:
            if _is_unchanged(paths, stamps):
                return documents, stamps
    raise WhysoError(
        f"{min(busy)} is still being written, so no question is answered from it. Ask again when its writer has "
        "closed it. An export can avoid the wait: write to a name that starts with a dot, then rename the file"
    )


def _is_unchanged(paths: Sequence[str], stamps: dict[str, Stamp]) -> bool:
    with suppress(WhysoError):
        return survey(paths) == stamps
    return False


def _quiet_time(default: float) -> float:
    chosen = os.environ.get("WHYSO_SETTLE_SECONDS")
    try:
        return float(chosen) if chosen else default
    except ValueError:
        raise WhysoError(f"WHYSO_SETTLE_SECONDS must be a number of seconds, such as 2, not {chosen!r}") from None


def _is_settled(file: str, stamp: Stamp | None, watched_for: float) -> bool:
    """Whether the file has been still for long enough, by its own times or for as long as we have watched it."""
    if stamp is None:
        return watched_for >= _quiet_time(_LONG_QUIET)
    has_writer = _has_writer(file)
    # Programs often load rules from a temporary file that they still hold open.
    if has_writer and not file.lower().endswith(".kb"):
        return False
    quiet = _SHORT_QUIET if has_writer is False else _LONG_QUIET
    _, modified, changed, _ = stamp
    if changed % 10**9 == 0:
        quiet += _COARSEST_CLOCK
    last_change = max(modified, changed) / 1e9
    # The folder's time shows that a neighbour has just been deleted, perhaps to be written again.
    with suppress(OSError):
        last_change = max(last_change, Path(file).parent.stat().st_mtime)
    return max(watched_for, time.time() - last_change) >= _quiet_time(quiet)


def _has_writer(file: str) -> bool | None:
    """Whether any program has the file open for writing, or None where the system cannot tell.

    Linux refuses a read lease on such a file. It grants leases only on the user's own files, on local disks.
    """
    if sys.platform != "linux":
        return None
    import fcntl  # Windows has no such module.

    try:
        with open(file, "rb", buffering=0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as opened:
            # A writer that arrives during the lease signals us. SIGIO would end the process, and SIGURG is ignored.
            fcntl.fcntl(opened, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(opened, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(opened, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False
