"""Where Whyso keeps disposable caches, and how it writes a file without ever leaving half of one."""

import errno
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]


def cache_folder() -> Path:
    """`WHYSO_CACHE`, else the platform's cache folder. It may not exist yet."""
    if chosen := os.environ.get("WHYSO_CACHE"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("whyso")


def require_writable(path: Path) -> None:
    """Renaming over a file would succeed even where its owner has made it read-only."""
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def write_atomically(path: Path, content: bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    """Readers see the old content or the new, even after a kill or on a full disk.

    As with a plain write, a link stays a link, and a file keeps its permissions: `mode` is for a new one.
    Only a cache that checks its own entries can do without `durable`, which also covers a power cut.
    """
    require_writable(path)
    if path.exists() and not path.is_file():
        # A pipe or a device has no old content to keep, and must not be replaced.
        path.write_bytes(content)
        return
    path = Path(os.path.realpath(path))
    kept_mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, kept_mode or mode)) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if kept_mode:
            # The umask may have taken some away. Not every file system has permissions.
            with suppress(OSError):
                draft.chmod(kept_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
