"""Save each of the model's replies on disk as it arrives, so that an import that was killed pays only for the rest."""

import asyncio
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from whyso.deadline import Deadline
from whyso.errors import WhysoError
from whyso.models.replies import without_reasoning
from whyso.models.sampling import Reply, Request, Sample, Sampler, Usage
from whyso.storage import cache_folder, write_atomically


class SavedReplies:
    """A folder of replies, keyed by the model and the whole request, so that none is used for other text or prompts.

    `folder` is in Whyso's cache by default. With `fresh`, replies are saved but never reused.
    """

    def __init__(self, folder: Path | None = None, *, fresh: bool = False) -> None:
        self.folder, self._fresh = folder or cache_folder() / "documents", fresh

    def _path(self, model: str, request: Request) -> Path:
        return self.folder / f"{hashlib.sha256(repr((model, request)).encode()).hexdigest()}.json"

    def get(self, model: str, request: Request) -> Reply | None:
        """Return the saved reply, or None if there is none or its file is damaged."""
        with suppress(OSError, ValueError, TypeError):
            sample = Sample(**json.loads(self._path(model, request).read_bytes()))
            if isinstance(sample.text, str) and not self._fresh:
                return Reply((sample,))
        return None

    def put(self, model: str, request: Request, reply: Reply) -> None:
        """Save a reply unless it is empty or cut off. Raise `WhysoError` if the folder cannot be written."""
        # Either may be a passing fault of the server's.
        if reply.samples[0].cut_off or not without_reasoning(reply.samples[0].text).strip():
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(model, request), json.dumps(vars(reply.samples[0])).encode(), mode=0o600)
        except OSError as error:
            raise WhysoError(
                f"Cannot save the import's progress in {self.folder}: {error.strerror}. "
                "Set WHYSO_CACHE to a folder that you can write to."
            ) from error


class SavingSampler:
    """A `Sampler` that answers from the saved replies where it can, saves the others, and counts what it spends."""

    def __init__(self, sampler: Sampler, store: SavedReplies | None) -> None:
        self._sampler, self._store, self.name = sampler, store, sampler.name
        self.usage, self.new, self.saved = Usage(), 0, 0

    def sample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        return [self._reply_to(request, deadline) for request in requests]

    async def asample(self, requests: Sequence[Request], deadline: Deadline) -> list[Reply]:
        return await asyncio.to_thread(self.sample, requests, deadline)

    def added_to(self, tokens: dict[str, int], replies: dict[str, int]) -> dict[str, dict[str, int]]:
        """Return the state's counts with this sampler's added."""
        usage = self.usage + Usage(tokens["prompt"], tokens["generated"])
        return {
            "tokens": {"prompt": usage.prompt_tokens, "generated": usage.generated_tokens},
            "replies": {"new": replies["new"] + self.new, "saved": replies["saved"] + self.saved},
        }

    def _reply_to(self, request: Request, deadline: Deadline) -> Reply:
        if self._store and (saved := self._store.get(self.name, request)):
            self.saved += 1
            return saved
        (reply,) = self._sampler.sample([request], deadline)
        if self._store:
            self._store.put(self.name, request, reply)
        self.usage, self.new = self.usage + reply.usage, self.new + 1
        return reply
