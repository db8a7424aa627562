"""An NLI model on this machine. It imports torch, and loads the model, at the first judgement that is not cached."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from threading import Lock
from typing import TYPE_CHECKING

from whyso.deadline import Deadline
from whyso.errors import MissingExtraError, ModelError
from whyso.models import hub
from whyso.models.entailment.score_cache import Pair, ScoreCache, Scores
from whyso.prover.entailment import Judgement

if TYPE_CHECKING:
    from whyso.models.embedded.hardware import Precision

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"

Network = Callable[[list[Pair]], Sequence[Scores]]

# The deadline is looked at between batches, so one must not take long.
_CHARACTERS_IN_A_BATCH = 2400
_POLL_SECONDS = 0.05


class LocalEntailment:
    """A thread-safe `Entailment` model. `source` (NLI) and `embedder` are folders or names on the hub."""

    is_nli = True

    def __init__(self, source: str, *, embedder: str = DEFAULT_EMBEDDER, precision: "Precision | None" = None) -> None:
        def classifier() -> Network:
            with hub.ONE_LOAD_AT_A_TIME:
                from whyso.models.entailment.networks import Classifier

            return Classifier(source, precision)

        def similarity() -> Network:
            with hub.ONE_LOAD_AT_A_TIME:
                from whyso.models.entailment.networks import Similarity

            return Similarity(embedder)

        self.name = source
        self._judgements = _Scorer(f"nli {precision} {_identity(source)}", classifier)
        self._similarities = _Scorer(f"cosine {_identity(embedder)}", similarity)
        self._has_embedder = True

    def judge(self, pairs: Sequence[Pair], deadline: Deadline) -> list[Judgement]:
        return [Judgement(*scores) for scores in self._judgements.score(pairs, deadline)]

    def nearest(self, sentence: str, candidates: Sequence[str], most: int, deadline: Deadline) -> list[int]:
        """Return the positions of the `most` candidates closest in meaning, or of all if there is no embedder."""
        positions = list(range(len(candidates)))
        if self._has_embedder:
            try:
                closeness = self._similarities.score([(sentence, candidate) for candidate in candidates], deadline)
                return sorted(positions, key=closeness.__getitem__, reverse=True)[:most]
            except MissingExtraError:
                raise
            except ModelError as error:
                self._has_embedder = False
                logging.getLogger(__name__).warning("Bridging is slower without its shortlist. %s", error)
        return positions


class _Scorer:
    """A network behind its cache. Threads take turns at it, one batch each."""

    def __init__(self, identity: str, load: Callable[[], Network]) -> None:
        self._cache, self._load = ScoreCache(identity), load
        self._network: Network | None = None
        self._running = Lock()

    def score(self, pairs: Sequence[Pair], deadline: Deadline) -> list[Scores]:
        """Return each pair's scores, running the network in batches on those that are not cached."""
        scores = self._cache.known(pairs)
        for batch in _batches([pair for pair in dict.fromkeys(pairs) if pair not in scores]):
            deadline.check()
            network = self._network or self._loaded(deadline)
            with self._turn(deadline):
                # Another thread may have scored some of these in the meantime.
                scores |= self._cache.completed(batch, network)
        return [scores[pair] for pair in pairs]

    def _loaded(self, deadline: Deadline) -> Network:
        """Return the network, loading it outside the deadline if no thread has yet."""
        with deadline.paused(), _LOADING:
            if self._network is None:
                _require_extra()
                self._network = self._load()
            return self._network

    @contextmanager
    def _turn(self, deadline: Deadline) -> Iterator[None]:
        """Wait for sole use of the network, but not past the deadline."""
        while not self._running.acquire(timeout=_POLL_SECONDS):
            deadline.check()
        try:
            yield
        finally:
            self._running.release()


# transformers changes process-wide settings while it loads a model.
_LOADING = Lock()


def _batches(pairs: list[Pair]) -> Iterator[list[Pair]]:
    """Group pairs of like length into batches, so that little is spent on padding."""
    batch: list[Pair] = []
    for length, pair in sorted((len(pair[0]) + len(pair[1]), pair) for pair in pairs):
        if batch and length * (len(batch) + 1) > _CHARACTERS_IN_A_BATCH:
            yield batch
            batch = []
        batch.append(pair)
    if batch:
        yield batch


def _identity(source: str) -> str:
    """Name a model for the cache's key. A folder may be trained again, so its files' sizes and times are included."""
    if (folder := hub.folder_of(source)) is None:
        return source
    return repr([folder.resolve(), hub.revision_of(source)])


def _require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise MissingExtraError("Without a hosted model (--model) or --mode strict, bridging", "local")


def is_classifier(source: str) -> bool:
    """Whether the model's config says that it classifies pairs of sentences, as opposed to writing text."""
    hub.require_name(source)
    _require_extra()
    config = hub.config_of(source)
    return isinstance(config, dict) and "ForSequenceClassification" in str(config.get("architectures"))
