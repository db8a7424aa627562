"""The steps of the search (PACS, section 5.1).

Each of `samples` voters walks one path, by the chain rule of equation 2. Voters with equal thoughts share
a path, which is scored once and keeps their number as its weight. A voter whose thought is dropped draws
again from the same path.
"""

import math
import random
import time
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import cycle
from typing import TypeVar, cast

from langgraph.config import get_stream_writer

from whyso.errors import LimitError
from whyso.logic.formulas import TRUE
from whyso.logic.printer import show
from whyso.logic.sentences import say
from whyso.pacs import screening
from whyso.pacs.problem import Problem, check_question, read_logic, read_problem, tidy_logic
from whyso.pacs.scoring import Score, Theory
from whyso.pacs.state import (
    Draft,
    FinishedPath,
    PacsContext,
    Path,
    Question,
    State,
    Thought,
    Tokens,
    Update,
)
from whyso.pacs.votes import tally

AnyPath = TypeVar("AnyPath", bound=Path)


def read_question(state: State, context: PacsContext) -> Update:
    omitted: Update = {"query": "", "premises": [], "context": None, "forbidden": []}
    asked = cast(Question, {key: state.get(key, default) for key, default in omitted.items()})
    check_question(asked)
    context.prompts  # noqa: B018  A bad prompt choice fails now, before any model is loaded.
    return {
        "asked": asked,
        "translation": None,
        "settled": None,
        "start_score": None,
        "step": 0,
        "beam": [Path(thoughts=[], weight=context.settings.samples)],
        "drafts": [],
        "finished": [],
        "dropped": {},
        "sampled": 0,
        "stopped": None,
        "model": None,
        "tokens": Tokens(prompt=0, generated=0),
        "prompts": {},
        "scoring_seconds": 0.0,
        "started_at": time.time(),
    }


def ask_solver(state: State, context: PacsContext) -> Update:
    """What the solver can already decide costs no sampling."""
    problem, start = read_problem(state), time.perf_counter()
    theory = Theory(problem.statements(), problem.goal if problem.query else TRUE, context.deadline)
    update: Update = {}
    if theory.is_contradictory():
        update = {"settled": "inconsistent", "stopped": "the premises contradict each other"}
    elif problem.query and (side := theory.decision()) is not None:
        update = {"settled": str(side).lower(), "stopped": "the solver decided without sampling"}
    elif problem.query:
        update = {"start_score": _thought("", "", theory.score())}
    return update | {"scoring_seconds": state["scoring_seconds"] + time.perf_counter() - start}


def score_thoughts(state: State, context: PacsContext) -> Update:
    problem, start = read_problem(state), time.perf_counter()
    staying = [path.copy() for path in state["beam"]]
    extended: list[Path] = []
    finished, dropped = list(state["finished"]), Counter(state["dropped"])
    for draft, weight in _distinct(state["drafts"], state["beam"], problem):
        parent = staying[draft["parent"]]
        try:
            outcome = _follow(draft, parent["thoughts"], weight, problem, context)
        except LimitError:
            outcome = "too large"
        if isinstance(outcome, str):
            dropped[outcome] += weight
            continue
        parent["weight"] -= weight
        if "conclusion" in outcome:
            finished.append(outcome)  # type: ignore[arg-type]
        else:
            extended.append(outcome)
    return {
        "beam": _merged([*extended, *(path for path in staying if path["weight"])]),
        "finished": _merged(finished),
        "drafts": [],
        "dropped": dict(dropped),
        "step": state["step"] + 1,
        "scoring_seconds": state["scoring_seconds"] + time.perf_counter() - start,
    }


def prune_beam(state: State, context: PacsContext) -> Update:
    settings, beam = context.settings, [path.copy() for path in state["beam"]]
    if settings.pruning == "random":
        random.Random(context.seed_for("prune", state["step"])).shuffle(beam)
    else:
        beam.sort(key=lambda path: (_score_of(path, state), -path["weight"]))
    kept, pruned = beam[: settings.beam_width], beam[settings.beam_width :]
    for path, _voter in zip(cycle(kept), range(sum(path["weight"] for path in pruned))):
        path["weight"] += 1
    true, false = tally(state["finished"])
    breaks_tie = 0 < true == false and state["step"] <= settings.depth
    if breaks_tie and (not kept or state["step"] == settings.depth):
        kept = _merged([*kept, Path(thoughts=[], weight=1)])
    undecided = sum(path["weight"] for path in kept)
    stopped = None
    if not undecided:
        stopped = "every path finished"
    elif abs(true - false) > undecided and not settings.full_search:
        stopped = "more paths could not change the majority"
    elif state["step"] >= settings.depth and not breaks_tie:
        stopped = "the depth limit was reached"
    elif not context.affordable(state, settings.thought_tokens, 1):
        stopped = "the token budget was spent"
    get_stream_writer()({"step": state["step"], "true": true, "false": false, "undecided": undecided})
    return {"beam": kept, "stopped": stopped}


def _distinct(drafts: Sequence[Draft], beam: Sequence[Path], problem: Problem) -> list[tuple[Draft, int]]:
    """Drafts with their logic in one spelling, each with the number of voters that drew it."""
    groups: dict[object, list[Draft]] = {}
    for draft in drafts:
        logic = tidy_logic(draft["logic"], problem.formulas(beam[draft["parent"]]["thoughts"])) or ""
        key = (draft["parent"], logic, draft["answer"], draft["dropped"])
        groups.setdefault(key, []).append({**draft, "logic": logic})
    return [(group[0], len(group)) for group in groups.values()]


def _follow(
    draft: Draft, before: list[Thought], weight: int, problem: Problem, context: PacsContext
) -> Path | FinishedPath | str:
    """The path that the draft leads to, or the cause for which it is dropped."""
    deadline, query, logic = context.deadline, problem.goal, draft["logic"]
    if draft["dropped"]:
        return draft["dropped"]
    if draft["answer"] is not None or logic in ("true", "false"):
        conclusion = logic == "true" if draft["answer"] is None else draft["answer"]
        return FinishedPath(thoughts=before, weight=weight, conclusion=conclusion, ended_by="model")
    if not logic:
        return "unparseable"
    formula, statements = read_logic(logic), problem.statements(before)
    if screening.is_unrelated(formula, [*statements, query]):
        return "unrelated"
    theory = Theory([*statements, formula], query, deadline)
    if theory.is_contradictory():
        return "contradictory"
    if screening.adds_nothing(formula, statements, deadline):
        return "adds nothing"
    given = problem.statements()
    assumed = [*statements[len(given) :], formula]
    if any(screening.restates(rule, assumed, given, query, deadline) for rule in problem.forbidden):
        return "forbidden"
    english = draft["english"] or say(formula)
    if theory.decision() is not None and (half := screening.deciding_half(formula, statements, query, deadline)):
        formula, logic, theory = half, show(half), Theory([*statements, half], query, deadline)
    thoughts = [*before, _thought(english, logic, theory.score())]
    if (side := screening.asserted_side(formula, query, deadline)) is not None:
        return FinishedPath(thoughts=thoughts, weight=weight, conclusion=side, ended_by="model")
    if (side := theory.decision()) is not None:
        return FinishedPath(thoughts=thoughts, weight=weight, conclusion=side, ended_by="solver")
    return Path(thoughts=thoughts, weight=weight)


def _thought(english: str, logic: str, score: Score) -> Thought:
    log2 = round(math.log2(score.value), 3) if score.value else None
    # `str` refuses an integer of over 4,300 digits.
    return Thought(english=english, logic=logic, score=str(Decimal(score.value)), log2_score=log2, exact=score.exact)


def _score_of(path: Path, state: State) -> Decimal:
    last = path["thoughts"][-1] if path["thoughts"] else state["start_score"]
    assert last is not None
    return Decimal(last["score"])


def _merged(paths: Sequence[AnyPath]) -> list[AnyPath]:
    """Paths with the same thoughts, in any order and from any step, become one with their joint weight."""
    merged: dict[object, AnyPath] = {}
    for path in paths:
        thoughts = frozenset(thought["logic"] for thought in path["thoughts"])
        key = (thoughts, path.get("conclusion"), path.get("ended_by"))
        if key in merged:
            merged[key]["weight"] += path["weight"]
        else:
            merged[key] = path.copy()
    return list(merged.values())
