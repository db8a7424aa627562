"""The propose step: ask the model for each undecided voter's next thought.

A path's voters are first offered the small steps that the solver could use. If they keep missing, they get every
useful link, and at last they may think freely, with the query in view. A context is always thought about freely.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial

from whyso.logic.formulas import atoms, ground_literals
from whyso.logic.printer import show
from whyso.models.sampling import Reply, Request, Sample
from whyso.pacs import replies, wording
from whyso.pacs.links import Link, open_links
from whyso.pacs.problem import Problem, read_logic, read_problem
from whyso.pacs.state import DrawnReply, ModelStep, PacsState, Path, SearchContext, Update
from whyso.words import split_sentences

MISSES_BEFORE_ANY_LINK, MISSES_BEFORE_FREE_THOUGHT = 2, 4


def propose_thought(state: PacsState, context: SearchContext) -> ModelStep | None:
    """Plan one sample for each voter in the beam, given the thoughts on its path. None if the token budget is spent.

    Each sample is one factor p(Lₜ | L₁ … Lₜ₋₁) of the chain rule in equation 2, so a whole path is one draw of L.
    """
    problem, settings = read_problem(state), context.settings
    voters = [index for index, path in enumerate(state["beam"]) for _ in range(path["weight"])]
    draws = Counter(voters[: context.affordable(state, settings.thought_tokens, len(voters))])
    if not draws:
        return None
    text = state["asked"]["context"] if split_sentences(state["asked"]["context"] or "") else None
    prompts, requests = [], []
    readers: list[Callable[[Sample], DrawnReply]] = []
    for index, count in draws.items():
        path, stop = state["beam"][index], ()
        offered, allowed = ([], []) if text else _offered_links(path, problem, state, context)
        if offered:
            prompt, values = "next_link", wording.link_values(offered)
            pattern = replies.one_of(map(wording.link, allowed))
            readers.append(partial(replies.read_link, parent=index, offered=wording.links_by_words(offered)))
        else:
            prompt = "text_thought" if text else "thought"
            values = wording.thought_values(problem, text, path["thoughts"])
            if text and show(problem.goal) == replies.WHOLE_CLAIM and not settings.published:
                pattern = replies.side_pattern([show(each) for each in problem.statements() if ground_literals(each)])
            else:
                stop = ("\nLogic:",) if settings.separate_translation else ()  # type: ignore[assignment]
                pattern = replies.thought_pattern(with_logic=not stop, may_answer=bool(path["thoughts"]))
            readers.append(partial(replies.read_draft, parent=index))
        prompts.append(prompt)
        requests.append(
            Request(
                context.prompts[prompt].render(**values),
                n=count,
                max_tokens=settings.thought_tokens,
                temperature=settings.temperature,
                # By the path and not its place in the beam, so that pruning does not change what a path draws.
                seed=context.seed_for("thought", state["step"], sorted(each["logic"] for each in path["thoughts"])),
                stop=stop,
                pattern=pattern,
            )
        )

    def read(answers: list[Reply]) -> Update:
        drafts = [reader(sample) for reader, reply in zip(readers, answers, strict=True) for sample in reply.samples]
        return {"drafts": drafts, "sampled": state["sampled"] + len(drafts)}

    return ModelStep(prompts, requests, read)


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
