"""A chat model as the entailment model, so that an install without torch can bridge."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rapidfuzz import fuzz, process

from whyso.deadline import Deadline
from whyso.errors import ModelError
from whyso.logic.printer import quote
from whyso.models.entailment.score_cache import Pair, ScoreCache, Scores
from whyso.models.replies import without_reasoning
from whyso.models.sampling import Model, Request, load_sampler, whole_answers
from whyso.prompts.loader import load_prompt
from whyso.prover.entailment import Judgement

PROMPT_NAMES = ("entailment", "nearest")

_ANSWER = re.compile(
    r"\W*(?:answer\W+)?(?:it |the second (?:sentence )?)?"
    r"(?:(?P<follows>follows|entailment|yes)|(?P<contradicts>contradicts|contradiction)|neither|neutral|no)\b"
    r"\W*(?P<confidence>\d{1,3}(?:\.\d+)?)?",
    re.IGNORECASE,
)
_ANSWER_PATTERN = r"(follows|contradicts|neither) [5-9][0-9]"
# A guess is never certain, whatever the model claims. One that states no confidence gets the lower figure.
_HIGHEST, _UNSTATED = 0.99, 0.9
_MOST_CANDIDATES = 300


class ChatEntailment:
    """A thread-safe `Entailment` model.

    Each pair gets its own request, so that no sentence can sway another's judgement.
    """

    def __init__(
        self, model: Model, *, prompts: Mapping[str, str] | None = None, prompt_folder: str | Path | None = None
    ) -> None:
        self.sampler = load_sampler(model)
        self.name = self.sampler.name
        self._judging, self._choosing = (
            load_prompt(name, (prompts or {}).get(name), prompt_folder) for name in PROMPT_NAMES
        )
        # Two servers may give one name to different models. An object has no name that outlasts the process.
        identity = f"{model} {_server()}" if isinstance(model, str) else None
        self._judgements = ScoreCache(identity and f"chat {identity} {self._judging.hash}")
        self._choices = ScoreCache(identity and f"chat {identity} {self._choosing.hash}")

    def judge(self, pairs: Sequence[Pair], deadline: Deadline) -> list[Judgement]:
        """Ask whether each pair's second sentence follows from its first.

        A reply that cannot be read scores 0. If one was cut off, or none is usable, `ModelError` is raised.
        """
        replies: list[str] = []

        def ask(new: list[Pair]) -> list[Scores]:
            replies.extend(self._replies(new, deadline))
            return list(map(_read, replies))

        scores = self._judgements.completed(pairs, ask)
        if replies and not any(scores.values()):
            raise ModelError(
                f"{self.name} was asked for follows, contradicts or neither, and wrote {replies[0][:60]!r}. "
                "Name another model with --entailment, or use --mode strict."
            )
        return [Judgement(*scores[pair] or (0.0, 0.0)) for pair in pairs]

    def _replies(self, pairs: list[Pair], deadline: Deadline) -> list[str]:
        # On one line and in quotes, a sentence cannot pass for a part of the prompt.
        chats = [self._judging.render(first=quote(first), second=quote(second)) for first, second in pairs]
        requests = [Request(chat, max_tokens=16, temperature=0, pattern=_ANSWER_PATTERN) for chat in chats]
        return whole_answers(self.sampler, requests, deadline)

    def nearest(self, sentence: str, candidates: Sequence[str], most: int, deadline: Deadline) -> list[int]:
        """Return the positions of the `most` candidates closest in meaning, as the model picks them from a numbered
        list.

        Word overlap shortens a long list beforehand, and fills up a reply that names too few.
        """
        alike = process.extract(sentence, candidates, scorer=fuzz.token_set_ratio, limit=_MOST_CANDIDATES)
        listed = [index for *_, index in alike]
        lines = "\n".join(f"{number}. {quote(candidates[index])}" for number, index in enumerate(listed, 1))
        chat = self._choosing.render(sentence=quote(sentence), candidates=lines, most=str(most))

        def choose(_: list[Pair]) -> list[Scores]:
            [reply] = self.sampler.sample([Request(chat, max_tokens=8 + 4 * most, temperature=0)], deadline)
            return [tuple(map(float, re.findall(r"\d{1,9}", without_reasoning(reply.samples[0].whole_words))))]

        [numbers] = self._choices.completed([chat[-1]], choose).values()
        chosen = [listed[int(number) - 1] for number in numbers if 1 <= number <= len(listed)]
        return list(dict.fromkeys(chosen + listed))[:most]


def _read(text: str) -> Scores:
    """Parse a reply such as "follows 85" into the probabilities of entailment and contradiction.

    Empty if unreadable.
    """
    if (answer := _ANSWER.match(without_reasoning(text))) is None:
        return ()
    stated = float(answer["confidence"] or _UNSTATED)
    confidence = min(_HIGHEST, stated / 100 if stated > 1 else stated)
    # Squared to match the scale of an NLI model, which leaves almost nothing to a label that it rejects.
    doubt = ((1 - confidence) / 2) ** 2
    return confidence if answer["follows"] else doubt, confidence if answer["contradicts"] else doubt


def _server() -> list[tuple[str, str]]:
    """Return the environment variables that choose a provider's server, for the cache's key."""
    return sorted(item for item in os.environ.items() if item[0].endswith(("_BASE_URL", "_API_BASE", "_ENDPOINT")))
