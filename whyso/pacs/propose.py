"""The propose step: ask the model for each undecided voter's next thought.

A path's voters are first offered the small steps that the solver could use. If they keep missing, they get every
useful link, and at last they may think freely, with the query in view. A context is always thought about freely.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from whyso.logic.formulas import atoms
from whyso.models.sampling import Reply, Request, Sample
from whyso.pacs import replies, wording
from whyso.pacs.links import Link, open_links
from whyso.pacs.problem import Problem, read_logic, read_problem
from whyso.pacs.state import DrawnReply, ModelStep, PacsState, Path, SearchContext, Update
from whyso.words import split_sentences

MISSES_BEFORE_ANY_LINK, MISSES_BEFORE_FREE_THOUGHT = 2, 4


class _Plan(NamedTuple):
    """What one path's voters are asked, and how a reply is read, given the path's place in the beam."""

    prompt: str
    values: dict[str, str]
    pattern: str
    read: Callable[[Sample, int], DrawnReply]
    stop: tuple[str, ...] = ()


def propose_thought(state: PacsState, context: SearchContext) -> ModelStep | None:
    """Plan one sample for each voter in the beam, given the thoughts on its path. None if the token budget is spent.

    Each sample is one factor p(Lₜ | L₁ … Lₜ₋₁) of the chain rule in equation 2, so a whole path is one draw of L.
    """
    problem, settings = read_problem(state), context.settings
    voters = [index for index, path in enumerate(state["beam"]) for _ in range(path["weight"])]
    draws = Counter(voters[: context.affordable(state, settings.thought_tokens, len(voters))])
    if not draws:
        return None
    plans = [_plan(state["beam"][index], problem, state, context) for index in draws]
    requests = [
        Request(
            context.prompts[plan.prompt].render(**plan.values),
            n=count,
            max_tokens=settings.thought_tokens,
            temperature=settings.temperature,
            seed=_seed(state["beam"][index], state, context),
            stop=plan.stop,
            pattern=plan.pattern,
        )
        for plan, (index, count) in zip(plans, draws.items(), strict=True)
    ]

    def read(answers: list[Reply]) -> Update:
        drafts = [
            plan.read(sample, index)
            for plan, index, reply in zip(plans, draws, answers, strict=True)
            for sample in reply.samples
        ]
        return {"drafts": drafts, "sampled": state["sampled"] + len(drafts)}

    return ModelStep([plan.prompt for plan in plans], requests, read)


def _seed(path: Path, state: PacsState, context: SearchContext) -> int:
    """Seed by the path and not by its place in the beam, so that pruning does not change what a path draws."""
    return context.seed_for("thought", state["step"], sorted(each["logic"] for each in path["thoughts"]))


def _plan(path: Path, problem: Problem, state: PacsState, context: SearchContext) -> _Plan:
    """Choose the prompt: `passage` for a quoted text, `text_thought` for other English, or `next_link` or `thought`."""
    text, translation = state["asked"]["context"], state["translation"]
    if not (sentences := split_sentences(text or "")):
        shown, allowed = _offered_links(path, problem, state, context)
        if shown:
            read = partial(replies.read_link, offered=wording.links_by_words(shown))
            return _Plan("next_link", wording.link_values(shown), replies.one_of(map(wording.link, allowed)), read)
    values = wording.thought_values(problem, text, path["thoughts"])
    if translation and translation["quoted"]:
        numbered = " ".join(f"[{number}] {sentence}" for number, sentence in enumerate(sentences, 1))
        values |= {"sentences": numbered, "claim": wording.one_line(state["asked"]["query"])}
        return _Plan("passage", values, replies.passage_pattern(len(sentences)), replies.read_draft)
    stop = ("\nLogic:",) if context.settings.separate_translation else ()
    pattern = replies.thought_pattern(with_logic=not stop, may_answer=bool(path["thoughts"]))
    return _Plan("text_thought" if sentences else "thought", values, pattern, replies.read_draft, stop)


def _offered_links(
    path: Path, problem: Problem, state: PacsState, context: SearchContext
) -> tuple[list[Link], list[Link]]:
    """Return the links that this path's voters are shown, and those of them that the embedded model is held to.

    A small model names a term by habit and only then looks for a link, so it is held to terms not yet tried.
    """
    settings, misses = context.settings, path.get("misses", 0)
    if not settings.links_first or settings.separate_translation or settings.published:
        return [], []
    if misses >= MISSES_BEFORE_FREE_THOUGHT:
        return [], []
    rejected = [logic for logic, holds in state.get("judged", {}).items() if not holds]
    find = partial(open_links, problem.statements(path["thoughts"]), problem.goal, rejected, context.deadline)
    if misses < MISSES_BEFORE_ANY_LINK and (steps := find(small=True)):
        tried = {atom.predicate for thought in path["thoughts"] for atom in atoms(read_logic(thought["logic"]))}
        tried |= {next(atoms(read_logic(logic))).predicate for logic in rejected}
        untried = [step for step in steps if step.source.predicate not in tried]
        if untried or not misses:
            return steps, untried or steps
    every = find(small=False)
    return every, every
