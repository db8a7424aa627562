"""The count step: ask the solver whether each path decides the query, and score those that do not.

Each of `samples` voters walks one path. Voters with equal thoughts share a path, which is scored once and keeps their
number as its weight. A voter whose thought is dropped draws again from the same path.
"""

import math
import time
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from whyso.errors import LimitError
from whyso.logic.formulas import TRUE
from whyso.logic.printer import show
from whyso.logic.sentences import say
from whyso.pacs import screening
from whyso.pacs.problem import Problem, read_logic, read_problem, tidy_logic
from whyso.pacs.scoring import GroundProblem, Score
from whyso.pacs.state import (
    DrawnReply,
    FinishedPath,
    PacsState,
    Path,
    SearchContext,
    Thought,
    Update,
    merge_paths,
)


def ask_solver(state: PacsState, context: SearchContext) -> Update:
    """Settle the query without sampling if the premises decide it (equation 1) or conflict. Otherwise score them."""
    problem, start = read_problem(state), time.perf_counter()
    grounded = GroundProblem(problem.statements(), problem.goal if problem.query else TRUE, context.deadline)
    update: Update = {}
    if grounded.is_contradictory():
        update = {"settled": "inconsistent", "stopped": "the premises contradict each other"}
    elif problem.query and (side := grounded.decision()) is not None:
        update = {"settled": str(side).lower(), "stopped": "the solver decided without sampling"}
    elif problem.query:
        update = {"start_score": _scored_thought("", "", grounded.score())}
    return update | {"scoring_seconds": state["scoring_seconds"] + time.perf_counter() - start}


def score_thoughts(state: PacsState, context: SearchContext) -> Update:
    """Extend each voter's path with its draft, and score it (equation 11). Paths that reach a conclusion finish."""
    problem, start = read_problem(state), time.perf_counter()
    staying = [Path(thoughts=p["thoughts"], weight=p["weight"], misses=p.get("misses", 0) + 1) for p in state["beam"]]
    extended: list[Path] = []
    finished, dropped = list(state["finished"]), Counter(state["dropped"])
    for draft, weight in _distinct(state["drafts"], state["beam"], problem):
        parent = staying[draft["parent"]]
        if draft.get("is_link") and not state.get("judged", {}).get(draft["logic"]):
            draft["dropped"] = "not confirmed"
        try:
            result = _extend_path(draft, parent["thoughts"], weight, problem, context)
        except LimitError:
            result = "too large"
        if isinstance(result, str):
            dropped[result] += weight
            continue
        parent["weight"] -= weight
        if "conclusion" in result:
            finished.append(result)  # type: ignore[arg-type]
        else:
            extended.append(result)
    if context.settings.published and (extended or finished):
        staying = []
    return {
        "beam": merge_paths([*extended, *(path for path in staying if path["weight"])]),
        "finished": merge_paths(finished),
        "drafts": [],
        "dropped": dict(dropped),
        "step": state["step"] + 1,
        "scoring_seconds": state["scoring_seconds"] + time.perf_counter() - start,
    }


def _distinct(drafts: Sequence[DrawnReply], beam: Sequence[Path], problem: Problem) -> list[tuple[DrawnReply, int]]:
    """Group equal drafts, with their logic in one spelling. Returns each with the number of voters that drew it."""
    groups: dict[object, list[DrawnReply]] = {}
    for draft in drafts:
        known = problem.formulas(beam[draft["parent"]]["thoughts"])
        logic = draft["logic"] if draft.get("is_link") else tidy_logic(draft["logic"], known) or ""
        key = (draft["parent"], logic, draft["answer"], draft["dropped"])
        groups.setdefault(key, []).append({**draft, "logic": logic})
    return [(group[0], len(group)) for group in groups.values()]


def _extend_path(
    draft: DrawnReply, before: list[Thought], weight: int, problem: Problem, context: SearchContext
) -> Path | FinishedPath | str:
    """Return the path that a draft makes of the thoughts `before` it, or else the cause for which it is dropped."""
    deadline, query, logic = context.deadline, problem.goal, draft["logic"]
    if draft["dropped"]:
        return draft["dropped"]
    if draft["answer"] is not None or logic in ("true", "false"):
        conclusion = logic == "true" if draft["answer"] is None else draft["answer"]
        return FinishedPath(thoughts=before, weight=weight, conclusion=conclusion, ended_by="model")
    if not logic:
        return "unparseable"
    formula, statements = read_logic(logic), problem.statements(before)
    is_screened = not context.settings.published
    if is_screened and screening.is_unrelated(formula, [*statements, query]):
        return "unrelated"
    grounded = GroundProblem([*statements, formula], query, deadline)
    if grounded.is_contradictory():
        return "contradictory"
    if is_screened and screening.adds_nothing(formula, statements, deadline):
        return "adds nothing"
    given = problem.statements()
    assumed = [*statements[len(given) :], formula]
    if any(screening.restates(rule, assumed, given, query, deadline) for rule in problem.forbidden):
        return "forbidden"
    english = draft["english"] or say(formula)
    if grounded.decision() is not None and (half := screening.deciding_half(formula, statements, query, deadline)):
        formula, logic, grounded = half, show(half), GroundProblem([*statements, half], query, deadline)
    thoughts = [*before, _scored_thought(english, logic, grounded.score())]
    if (side := screening.asserted_side(formula, query, deadline)) is not None:
        return FinishedPath(thoughts=thoughts, weight=weight, conclusion=side, ended_by="model")
    if (side := grounded.decision()) is not None:
        return FinishedPath(thoughts=thoughts, weight=weight, conclusion=side, ended_by="solver")
    return Path(thoughts=thoughts, weight=weight)


def _scored_thought(english: str, logic: str, score: Score) -> Thought:
    """Make a `Thought`, with its score as exact text and as a logarithm."""
    log2 = round(math.log2(score.value), 3) if score.value else None
    # `str` refuses an integer of over 4,300 digits.
    return Thought(english=english, logic=logic, score=str(Decimal(score.value)), log2_score=log2, exact=score.exact)
