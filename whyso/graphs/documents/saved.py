"""Replies on disk, so that an import that was killed, or a document that was edited, pays only for what is new."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from whyso.errors import WhysoError
from whyso.models.replies import without_reasoning
from whyso.models.sampling import Reply, Request, Sample
from whyso.storage import cache_folder, write_atomically


class SavedReplies:
    """Keyed by the model and the whole request, so a reply is never used for other text, terms or prompts."""

    def __init__(self, folder: Path | None = None, *, fresh: bool = False) -> None:
        self.folder, self._fresh = folder or cache_folder() / "documents", fresh

    def _path(self, model: str, request: Request) -> Path:
        return self.folder / f"{hashlib.sha256(repr((model, request)).encode()).hexdigest()}.json"

    def get(self, model: str, request: Request) -> Reply | None:
        with suppress(OSError, ValueError, TypeError):
            sample = Sample(**json.loads(self._path(model, request).read_bytes()))
            if isinstance(sample.text, str) and not self._fresh:
                return Reply((sample,))
        return None

    def put(self, model: str, request: Request, reply: Reply) -> None:
        # An empty reply may be a passing fault of the server's.
        if not without_reasoning(reply.samples[0].text).strip():
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(model, request), json.dumps(vars(reply.samples[0])).encode(), mode=0o600)
        except OSError as error:
            raise WhysoError(
                f"Cannot save the import's progress in {self.folder}: {error.strerror}. "
                "Set WHYSO_CACHE to a folder that you can write to."
            ) from error
