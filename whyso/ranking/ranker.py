"""The Python API for ranking."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import permutations
from math import prod
from pathlib import Path
from time import perf_counter

from whyso.deadline import Deadline, OutOfTime
from whyso.errors import LimitError, WhysoError
from whyso.logic.names import normalise
from whyso.logic.printer import quote
from whyso.logic.tokens import SURROGATE
from whyso.models.replies import opening_choice
from whyso.models.sampling import Model, Request, Sampler, load_sampler, whole_answers
from whyso.prompts.prompt import Prompt
from whyso.prover.entailment import Entailment
from whyso.ranking.aspects import split
from whyso.ranking.knowledge import Knowledge
from whyso.ranking.result import AspectEvidence, RankedOption, Ranking
from whyso.ranking.scoring import weigh
from whyso.reasoner import KbSource, Reasoner, prompts_for

DEFAULT_SECONDS = 300.0
MOST_OPTIONS, MOST_ASPECTS, MOST_CHARACTERS = 1_000, 20, 2_000
# An option with this share of the best score, or more, makes the call close.
_CLOSE = 0.7
_MOST_COMPARED = 3
# Winning every comparison, against losing every one, multiplies a score by this.
_WORTH_OF_VOTES = 1.5


class Ranker:
    """Ranks options by how well they meet a request. Safe to share between threads, and it follows edits to the KB."""

    def __init__(
        self,
        kb: KbSource = None,
        *,
        model: Model = None,
        entailment: Entailment | Model = None,
        second_opinion: bool = True,
        timeout: float | None = None,
        prompts: Mapping[str, str] | None = None,
        prompt_folder: str | Path | None = None,
    ) -> None:
        """Load the KB and the prompts. No model loads until it is needed.

        Args:
            kb: A KB or its paths. Its rules and repairs add to what an option's text says.
            model: The chat model, which splits requests into aspects.
            entailment: The model that scores each aspect, if it is not the one that `model` implies.
            second_opinion: Let the chat model compare the leading options when they are close.
            timeout: Seconds for each request. The default is 300.
            prompts: Versions by prompt name.
            prompt_folder: A folder of your own prompt files.

        Raises:
            WhysoError: The KB or a prompt cannot be loaded.
        """
        self.reasoner = Reasoner(
            kb, model=model, entailment=entailment, timeout=timeout, prompts=prompts, prompt_folder=prompt_folder
        )
        self._second_opinion = second_opinion
        self._seconds = DEFAULT_SECONDS if timeout is None else timeout
        self._knowledge = Knowledge(self.reasoner)
        self._prompts = prompts_for(self.reasoner, ("aspects", "preference"))

    @cached_property
    def _sampler(self) -> Sampler:
        return load_sampler(self.reasoner.model)

    def rank(self, request: str, options: Sequence[str], aspects: Sequence[str] = ()) -> Ranking:
        """Rank the options, best first, and return them with the evidence for each score.

        Args:
            request: What is wanted, in English.
            options: The texts to rank.
            aspects: What the choice must satisfy. With none, the chat model finds them in the request.

        Raises:
            WhysoError: A text is empty or invalid, or there are no options.
            LimitError: There is too much text, or the time ran out.
            ModelError: A model failed.
        """
        return self._rank_in_time(request, options, aspects, Deadline(self._seconds))

    async def arank(self, request: str, options: Sequence[str], aspects: Sequence[str] = ()) -> Ranking:
        """As `rank`, off the event loop. Cancelling it stops the work."""
        deadline = Deadline(self._seconds)
        try:
            return await asyncio.to_thread(self._rank_in_time, request, options, aspects, deadline)
        finally:
            deadline.cancel()

    def _rank_in_time(
        self, request: str, options: Sequence[str], aspects: Sequence[str], deadline: Deadline
    ) -> Ranking:
        """Validate the input and rank it, turning a missed deadline into a `LimitError`."""
        (request,) = _texts([request], "request", 1)
        texts = _texts(options, "option", MOST_OPTIONS)
        wanted = list(dict.fromkeys(_texts(aspects, "aspect", MOST_ASPECTS)))
        if not texts:
            raise WhysoError("there is nothing to rank. Give at least one option")
        try:
            return self._rank(request, list(zip(texts, options, strict=True)), wanted, deadline)
        except OutOfTime:
            raise LimitError("the time ran out before the options were ranked. Allow more with --timeout") from None

    def _rank(self, request: str, options: list[tuple[str, str]], aspects: list[str], deadline: Deadline) -> Ranking:
        """Score each option by the product of its aspects' scores.

        `options` pairs each normalised text with the original.
        """
        started, prompts_used = perf_counter(), []
        with deadline.paused():
            if self.reasoner.kb is not self._knowledge.kb:
                self._knowledge = Knowledge(self.reasoner)
        if not aspects:
            aspects = split(request, self._prompts["aspects"], self._sampler, deadline)
            prompts_used.append("aspects")
        # From here on the options are in the order of their texts, so the caller's order cannot count.
        texts = sorted({text for text, _ in options})
        evidence = weigh(texts, aspects, self._knowledge, self.reasoner.entailment, deadline)
        scores = {text: prod(each.score for each in evidence[text]) for text in texts}
        votes: dict[str, float] = {}
        if self._second_opinion and (contenders := _close_call(scores, evidence)):
            votes = vote_shares(request, contenders, self._prompts["preference"], self._sampler, deadline)
            prompts_used.append("preference")
            scores = {text: score * _WORTH_OF_VOTES ** (votes.get(text, 0) - 1) for text, score in scores.items()}
        entries = [
            RankedOption(index, written, scores[text], evidence[text], votes.get(text))
            for index, (text, written) in enumerate(options)
        ]
        entries.sort(key=lambda entry: (-entry.score, entry.option))
        is_tied = len(entries) > 1 and entries[0].score == entries[1].score
        return Ranking(
            request,
            aspects,
            entries,
            {"entailment": self.reasoner.entailment.name} | ({"chat": self._sampler.name} if prompts_used else {}),
            {name: self._prompts[name].record() for name in prompts_used},
            ["The best options are tied, and listed in the order of their texts."] if is_tied else [],
            round(perf_counter() - started, 3),
        )


def _texts(given: Sequence[str], noun: str, most: int) -> list[str]:
    """Check a list of texts against the limits, and return them normalised and on one line."""
    if isinstance(given, str) or not isinstance(given, Sequence):
        raise WhysoError(f"the {noun}s must be a list of texts")
    if len(given) > most:
        raise LimitError(f"there are {len(given):,} {noun}s, and the limit is {most:,}. Shortlist them first")
    for text in given:
        if not isinstance(text, str) or not text.strip():
            raise WhysoError(f"each {noun} must be a text that is not empty, and one is {text!r:.40}")
        if len(text) > MOST_CHARACTERS:
            raise LimitError(f"each {noun} has at most {MOST_CHARACTERS:,} characters. Shorten {text[:30]!r}...")
        if SURROGATE.search(text):
            raise WhysoError(f"the {noun} {text[:30]!r} is not valid Unicode. Supply it as UTF-8")
    return [" ".join(normalise(text).split()) for text in given]


def _close_call(scores: dict[str, float], evidence: dict[str, list[AspectEvidence]]) -> list[str]:
    """Return the leading options if they are close enough to need a second opinion, or else none."""
    leaders = sorted(scores, key=lambda text: -scores[text])[:_MOST_COMPARED]
    contenders = [text for text in leaders if scores[text] >= _CLOSE * scores[leaders[0]]]
    # The chat model knows nothing of the KB, and could undo a repair.
    rests_on_kb = any(each.statements for text in contenders for each in evidence[text])
    return [] if len(contenders) == 1 or rests_on_kb else contenders


def vote_shares(
    request: str, options: Sequence[str], prompt: Prompt, sampler: Sampler, deadline: Deadline
) -> dict[str, float]:
    """Have the chat model compare the options in pairs, and return the share of its comparisons that each won.

    Each pair is shown in both orders, which cancels a liking for A or B. A reply that names neither is a draw.
    """
    pairs = list(permutations(options, 2))
    chats = (prompt.render(request=quote(request), first=quote(a), second=quote(b)) for a, b in pairs)
    requests = [Request(chat, max_tokens=4, temperature=0, pattern="[AB]") for chat in chats]
    wins = dict.fromkeys(options, 0.0)
    for pair, reply in zip(pairs, whole_answers(sampler, requests, deadline), strict=True):
        choice = opening_choice(reply, ("A", "B"), labels="answer|option")
        for winner in [pair["AB".index(choice)]] * 2 if choice else pair:
            wins[winner] += 0.5
    return {option: won / (2 * (len(options) - 1)) for option, won in wins.items()}
