"""Where a model's files are: in a folder, or on the Hugging Face hub. It imports no torch."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from whyso.errors import ModelError


def folder_of(source: str) -> Path | None:
    """None for a name on the hub."""
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    if folder.is_absolute() or source.startswith("."):
        raise ModelError(f"There is no folder {source}. Check the path after local:.")
    return None


def is_downloaded(source: str, *files: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    return all(isinstance(try_to_load_from_cache(source, file), str) for file in files)


def announce_download(source: str) -> None:
    print(f"Downloading {source} from Hugging Face. This happens once.", file=sys.stderr)


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Turns the many ways in which a load can fail into one line."""
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f'Could not load "{source}": {cause} Check the name and the connection, '
            "or name a downloaded copy as local:FOLDER."
        ) from error
