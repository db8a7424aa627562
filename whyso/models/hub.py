"""Where a model's files are: in a folder, or on the Hugging Face hub. Only `pretrained` needs transformers."""

import errno
import json
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whyso.errors import ModelError, WhysoError
from whyso.models.secrecy import mask_in_logs, masked_line, secrets_in_address

_OWN_COPY = "or name a downloaded copy as local:FOLDER."
_LOGGERS_OF_RETRIES = [logging.getLogger(f"huggingface_hub.{name}") for name in ("file_download", "utils._http")]
# While it loads a model, transformers patches its own classes. Two loads at once would leave weights untied, for good.
# Its first import replaces its own module, and fails in a second thread that is importing it too.
ONE_LOAD_AT_A_TIME = threading.RLock()


def require_name(source: str) -> None:
    """Raise `ModelError` if nothing follows `local:`."""
    if not source:
        raise ModelError('Name a Hugging Face repository or a folder after "local:".')


def folder_of(source: str) -> Path | None:
    """Return the model's local folder, or None for a name on the hub. Raises `ModelError` for a missing path."""
    if (folder := Path(source).expanduser()).is_dir():
        return folder
    if folder.is_absolute() or source.startswith("."):
        raise ModelError(f"There is no folder {source}. Check the path after local:.")
    return None


def revision_of(source: str) -> str:
    """Return a text that changes whenever a model on this machine does.

    That is the commit of a downloaded model, and for a folder the name, size and times of each file.
    """
    if not (folder := folder_of(source)):
        return str(_cached(source, "config.json"))
    files = {file.name: file.stat() for file in folder.glob("*.*") if file.is_file()}
    return repr(sorted((name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in files.items()))


def config_of(source: str) -> Any:
    """Return the model's parsed `config.json`, downloading only that file if it is not on this machine."""
    from huggingface_hub import hf_hub_download

    with _errors_as_one_line(source):
        folder = folder_of(source)
        if not (path := folder / "config.json" if folder else _cached(source, "config.json")):
            _require_hub(source)
            path = Path(hf_hub_download(source, "config.json"))
        return json.loads(path.read_bytes())


@contextmanager
def pretrained(source: str) -> Iterator[dict[str, Any]]:
    """Provide the arguments for `from_pretrained`, and turn any failure in the block into a one-line `ModelError`.

    A model that is on this machine never waits for the network.
    """
    with ONE_LOAD_AT_A_TIME, _errors_as_one_line(source), _without_progress_bar():
        folder = folder_of(source)
        if not (is_here := bool(folder) or _is_downloaded(source)):
            _require_hub(source)
            print(f"Downloading {source} from Hugging Face. This happens once.", file=sys.stderr)
        name = str(folder or source)
        yield {"pretrained_model_name_or_path": name, "trust_remote_code": False, "local_files_only": is_here}


@contextmanager
def _without_progress_bar() -> Iterator[None]:
    """Hide the progress bar for reading the weights. A download keeps its own."""
    from transformers.utils.logging import set_tqdm_hook

    before = set_tqdm_hook(lambda factory, args, options: factory(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(before)


def _cached(source: str, file: str) -> Path | None:
    """Return the path of a model's file in the hub's local cache, or None."""
    from huggingface_hub import try_to_load_from_cache

    return Path(found) if isinstance(found := try_to_load_from_cache(source, file), str) else None


def _is_downloaded(source: str) -> bool:
    """Whether the local cache has the tokenizer and all the weights. An interrupted download has only some."""

    def has_all(weights: str) -> bool:
        index = _cached(source, f"{weights}.index.json")
        parts = set(json.loads(index.read_bytes())["weight_map"].values()) if index else {weights}
        return all(_cached(source, part) for part in parts)

    has_tokenizer = any(_cached(source, file) for file in ("tokenizer_config.json", "tokenizer.json", "vocab.json"))
    return has_tokenizer and any(map(has_all, ("model.safetensors", "pytorch_model.bin")))


def _require_hub(source: str) -> None:
    """Fail at once if the hub cannot be reached. The library would retry for a minute."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    if get_hf_file_metadata(hf_hub_url(source, "config.json")).commit_hash is None:
        raise ConnectionError("what answered is not a model hub")


@contextmanager
def _errors_as_one_line(source: str) -> Iterator[None]:
    """Silence the hub's retry warnings, and turn an exception into a one-line `ModelError` that holds no secret."""
    from huggingface_hub import constants

    def is_an_error(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    mask_in_logs(secrets := secrets_in_address(constants.ENDPOINT))
    for logger in _LOGGERS_OF_RETRIES:
        logger.addFilter(is_an_error)
    try:
        yield
    except WhysoError:
        raise
    except Exception as error:
        # The original is dropped, since a traceback would print whatever the server quoted.
        problem = masked_line(_problem(source, error, constants.ENDPOINT), secrets)
        raise ModelError(f'Could not load "{source}": {problem}') from None
    finally:
        for logger in _LOGGERS_OF_RETRIES:
            logger.removeFilter(is_an_error)


def _problem(source: str, error: Exception, endpoint: str) -> str:
    """Word the cause of a failed load, and its remedy."""
    from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled
    from safetensors import SafetensorError

    # transformers wraps a failed transfer in words about wrong paths.
    cause = error.__cause__ if isinstance(error, OSError) and error.__cause__ else error
    words = masked_line(str(cause).strip().partition("\n")[0] or type(cause).__name__, secrets_in_address(endpoint))
    words = words[:250].rstrip(".:")
    status = getattr(getattr(error, "response", None), "status_code", None)
    if errno.ENOSPC in (getattr(each, "errno", None) for each in (error, error.__cause__)):
        return "the disk is full. Free some space, or set HF_HOME to a folder on another disk."
    if folder_of(source):
        return f"{words}. Check that local:FOLDER names a whole copy of the model."
    if status in (401, 403, 404) or isinstance(error, HFValidationError):
        return f"there is no such model, or it is private. Check the name, set HF_TOKEN, {_OWN_COPY}"
    if isinstance(error, OfflineModeIsEnabled):
        return f"it is not downloaded, and HF_HUB_OFFLINE is set. Unset that, {_OWN_COPY}"
    if _cached(source, "config.json") and isinstance(error, ValueError | SafetensorError):
        return f"{words}. If the download is damaged, remove it with `hf cache rm model/{source}`, {_OWN_COPY}"
    return f"{f'HTTP {status}' if status else words} ({endpoint}). Check the connection and try again, {_OWN_COPY}"
