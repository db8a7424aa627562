"""Where Whyso keeps disposable caches, and how it writes a file without ever leaving half of one."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`WHYSO_CACHE`, else the platform's cache folder. It may not exist yet."""
    if chosen := os.environ.get("WHYSO_CACHE"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("whyso")


def write_atomically(path: Path, content: bytes, *, mode: int = 0o666, durable: bool = True) -> None:
    """Readers see the old content or the new, even after a kill or on a full disk.

    Only a cache that checks its own entries can do without `durable`, which also covers a power cut.
    """
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
