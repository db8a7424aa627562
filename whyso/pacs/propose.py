"""The propose step: ask the model for each undecided voter's next thought."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from whyso.models.sampling import Reply, Request
from whyso.pacs import missing_links, replies, wording
from whyso.pacs.problem import Problem, read_problem
from whyso.pacs.state import ModelStep, PacsState, SearchContext, Thought, Update
from whyso.words import split_sentences


class _PromptChoice(NamedTuple):
    prompt: str
    values: dict[str, str]
    pattern: str | None = None
    """None allows any thought."""


def propose_thought(state: PacsState, context: SearchContext) -> ModelStep | None:
    """Plan one sample for each voter in the beam, given the thoughts on its path. None if the token budget is spent.

    Each sample is one factor p(Lₜ
    L₁ … Lₜ₋₁) of the chain rule in equation 2, so a whole path is one draw of L.
    """
    problem, settings = read_problem(state), context.settings
    voters = [index for index, path in enumerate(state["beam"]) for _ in range(path["weight"])]
    draws = Counter(voters[: context.affordable(state, settings.thought_tokens, len(voters))])
    if not draws:
        return None
    choice = _choose_prompt(state, problem, context)
    in_english = settings.separate_translation and choice.pattern is None

    def request(index: int, thoughts: Sequence[Thought]) -> Request:
        values = wording.thought_values(problem, state["asked"]["context"], thoughts) | choice.values
        return Request(
            context.prompts[choice.prompt].render(**values),
            n=draws[index],
            max_tokens=settings.thought_tokens,
            temperature=settings.temperature,
            seed=context.seed_for("thought", state["step"], index),
            stop=("\nLogic:",) if in_english else (),
            pattern=choice.pattern or replies.thought_pattern(with_logic=not in_english, may_answer=bool(thoughts)),
        )

    def read(answers: list[Reply]) -> Update:
        pairs = zip(draws, answers, strict=True)
        drafts = [replies.read_draft(sample, index) for index, reply in pairs for sample in reply.samples]
        return {"drafts": drafts, "sampled": state["sampled"] + len(drafts)}

    return ModelStep(choice.prompt, [request(index, state["beam"][index]["thoughts"]) for index in draws], read)


def _choose_prompt(state: PacsState, problem: Problem, context: SearchContext) -> _PromptChoice:
    """Choose the prompt: `passage` for a quoted text, `text_thought` for other English, or else `link` or `thought`.

    `link` is for the first step, if the solver finds pairs of predicates whose link would decide the query.
    """
    translation, sentences = state["translation"], split_sentences(state["asked"]["context"] or "")
    if translation and translation["quoted"]:
        numbered = " ".join(f"[{number}] {text}" for number, text in enumerate(sentences, 1))
        values = {"sentences": numbered, "claim": wording.one_line(state["asked"]["query"])}
        return _PromptChoice("passage", values, replies.passage_pattern(len(sentences)))
    if sentences:
        return _PromptChoice("text_thought", {})
    if context.settings.links_first and not context.settings.separate_translation and state["step"] == 0:
        found = missing_links.settling_pairs(problem.statements(), problem.goal, context.deadline)
        if pairs := [(wording.term(a), wording.term(b)) for a, b in found]:
            return _PromptChoice("link", {"pairs": wording.lines(map(", ".join, pairs))}, replies.link_pattern(pairs))
    return _PromptChoice("thought", {})
