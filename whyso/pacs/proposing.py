"""Asks each undecided voter for its next thought, with the prompt that suits the question."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from whyso.models.sampling import Reply, Request
from whyso.pacs import gaps, replies, wording
from whyso.pacs.calls import Call
from whyso.pacs.problem import Problem, read_problem
from whyso.pacs.state import PacsContext, State, Thought, Update
from whyso.words import split_sentences


class _Form(NamedTuple):
    prompt: str
    values: dict[str, str]
    pattern: str | None = None
    """None allows any thought."""


def propose_thought(state: State, context: PacsContext) -> Call | None:
    problem, settings = read_problem(state), context.settings
    voters = [index for index, path in enumerate(state["beam"]) for _ in range(path["weight"])]
    draws = Counter(voters[: context.affordable(state, settings.thought_tokens, len(voters))])
    if not draws:
        return None
    form = _form(state, problem, context)
    in_english = settings.separate_translation and form.pattern is None

    def request(index: int, thoughts: Sequence[Thought]) -> Request:
        values = wording.thought_values(problem, state["asked"]["context"], thoughts) | form.values
        return Request(
            context.prompts[form.prompt].render(**values),
            n=draws[index],
            max_tokens=settings.thought_tokens,
            temperature=settings.temperature,
            seed=context.seed_for("thought", state["step"], index),
            stop=("\nLogic:",) if in_english else (),
            pattern=form.pattern or replies.thought_pattern(with_logic=not in_english, may_answer=bool(thoughts)),
        )

    def read(answers: list[Reply]) -> Update:
        pairs = zip(draws, answers, strict=True)
        drafts = [replies.read_draft(sample, index) for index, reply in pairs for sample in reply.samples]
        return {"drafts": drafts, "sampled": state["sampled"] + len(drafts)}

    return Call(form.prompt, [request(index, state["beam"][index]["thoughts"]) for index in draws], read)


def _form(state: State, problem: Problem, context: PacsContext) -> _Form:
    translation, sentences = state["translation"], split_sentences(state["asked"]["context"] or "")
    if translation and translation["quoted"]:
        numbered = " ".join(f"[{number}] {text}" for number, text in enumerate(sentences, 1))
        values = {"sentences": numbered, "claim": wording.one_line(state["asked"]["query"])}
        return _Form("passage", values, replies.passage_pattern(len(sentences)))
    if sentences:
        return _Form("text_thought", {})
    if context.settings.links_first and not context.settings.separate_translation and state["step"] == 0:
        found = gaps.settling_pairs(problem.statements(), problem.goal, context.deadline)
        if pairs := [(wording.term(a), wording.term(b)) for a, b in found]:
            return _Form("link", {"pairs": wording.lines(map(", ".join, pairs))}, replies.link_pattern(pairs))
    return _Form("thought", {})
