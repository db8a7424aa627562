"""The vote step: take the majority of the finished paths (equation 3), and report it as an answer."""

import time
from collections.abc import Sequence
from typing import Any

from whyso.deadline import Deadline
from whyso.logic.formulas import TRUE, negate
from whyso.logic.printer import show
from whyso.pacs.problem import Problem, read_logic, read_problem
from whyso.pacs.scoring import GroundProblem
from whyso.pacs.state import FinishedPath, PacsState, SearchContext, TranslatedSentence, Update
from whyso.stats import wilson_interval

# How alike two voters' errors are. That of free thoughts is fitted on passages, by `benchmarks/experiment.py --fit`.
# A checked link has been judged twice, so its voters count in full.
CORRELATION_OF_LINKS, CORRELATION_OF_FREE_THOUGHTS = 0.0, 0.55


def confidence(winners: int, voters: int, correlation: float) -> float:
    """Estimate the chance that the majority is right, as the mean of its share under Jeffreys's prior.

    Voters share a model, so they count as fewer independent ones (Kish's design effect). However many agree, the
    result stays below 1.
    """
    independent = voters / (1 + (voters - 1) * correlation)
    return (independent * winners / voters + 0.5) / (independent + 1)


def tally(paths: Sequence[FinishedPath]) -> tuple[int, int]:
    """Count the voters on these paths who concluded true, and those who concluded false."""
    true = sum(path["weight"] for path in paths if path["conclusion"])
    return true, sum(path["weight"] for path in paths) - true


def vote(state: PacsState, context: SearchContext) -> Update:
    """Build the answer: `likely` or `unlikely` by majority, `unknown` on a tie, `inconsistent` on a conflict."""
    problem, (true, false) = read_problem(state), tally(state["finished"])
    if state["settled"] == "inconsistent":
        # The query's constants can bring out a conflict that the translation was not checked against.
        texts = [*state["asked"]["premises"], *(show(claim.formula) for claim in problem.translated)]
        grounded = GroundProblem(problem.statements(), problem.goal if problem.query else TRUE, context.deadline)
        return {"answer": report(state, "inconsistent") | {"conflict": [texts[i] for i in grounded.needed_for(None)]}}
    if state["settled"]:
        best = FinishedPath(thoughts=[], weight=0, conclusion=state["settled"] == "true", ended_by="solver")
        # A translation is one model's opinion.
        score = confidence(1, 1, 0) if state["translation"] else 1.0
    elif true == false:
        reason = "the vote was tied" if true else f"no path finished before {state['stopped']}"
        return {"answer": report(state, "unknown") | {"reason": reason}}
    else:
        best = _ranked(state["finished"], true > false)[0]  # equation 3: the likelier side
        is_checked = best["thoughts"] and all(state.get("judged", {}).get(each["logic"]) for each in best["thoughts"])
        # Equation 8 is the bare share of the votes, which is too sure of itself.
        correlation = CORRELATION_OF_LINKS if is_checked else CORRELATION_OF_FREE_THOUGHTS
        score = confidence(max(true, false), true + false, correlation)
    answer = report(state, "likely" if best["conclusion"] else "unlikely") | {"score": round(score, 4)}
    return {"answer": answer | _support(best, score, state, problem, context.deadline)}


def report(state: PacsState, verdict: str) -> dict[str, Any]:
    """Return an answer with this verdict and the run's statistics, but no assumptions yet. It is never `verified`."""
    finished, (true, false) = state["finished"], tally(state["finished"])
    solver_closed = sum(path["weight"] for path in finished if path["ended_by"] == "solver")
    start = state["start_score"]
    return {
        "verdict": verdict,
        "verified": False,
        "score": None,
        "method": "pacs",
        "assumptions": [],
        "premises_used": [],
        "proof": None,
        "missing": [],
        "bindings": [],
        "reason": None,
        "stopped": state["stopped"],
        "votes": {
            "true": true,
            "false": false,
            "interval": [round(end, 4) for end in wilson_interval(true, true + false)] if finished else None,
            "solver_closed": solver_closed,
            "model_ended": true + false - solver_closed,
            "unfinished": sum(path["weight"] for path in state["beam"]) if state["sampled"] else 0,
        },
        "paths": {"true": _ranked(finished, True), "false": _ranked(finished, False)},
        "start_log2_score": start["log2_score"] if start else None,
        "steps": state["step"],
        "sampled": state["sampled"],
        "dropped": state["dropped"],
        "translation": state["translation"],
        "model": state["model"],
        "prompts": state["prompts"],
        "tokens": state["tokens"],
        "scoring_seconds": round(state["scoring_seconds"], 4),
        "seconds": round(time.time() - state["started_at"], 4),
    }


def _ranked(paths: Sequence[FinishedPath], side: bool) -> list[FinishedPath]:
    """Return one side's paths, best first: those that the solver closed, then the most voted, then the shortest."""
    own = (path for path in paths if path["conclusion"] == side)
    return sorted(own, key=lambda path: (path["ended_by"] != "solver", -path["weight"], len(path["thoughts"])))


def _support(path: FinishedPath, score: float, state: PacsState, problem: Problem, deadline: Deadline) -> Update:
    """Return the premises and assumptions from which the verdict follows along this path."""
    translation, side = state["translation"], path["conclusion"]
    candidates = [
        *(_assumption(each, "translation", 1.0) for each in (translation["statements"] if translation else ())),
        *(_assumption(thought, "thought", score) for thought in path["thoughts"]),
    ]
    statements = problem.statements(path["thoughts"])
    if path["ended_by"] == "solver":
        needed = GroundProblem(statements, problem.goal, deadline).needed_for(side)
    else:
        needed = list(range(len(problem.statements()), len(statements)))
        conclusion = problem.goal if side else negate(problem.goal)
        if conclusion not in (read_logic(thought["logic"]) for thought in path["thoughts"]):
            final = TranslatedSentence(english=f"The claim is {str(side).lower()}.", logic=show(conclusion))
            candidates.append(_assumption(final, "final answer", score))
            needed.append(len(statements))
    given = len(problem.premises)
    assumptions = [candidates[index - given] for index in needed if index >= given]
    if translation and translation["query"]:
        assumptions.append(_assumption(translation["query"], "query translation", 1.0))
    premises = [state["asked"]["premises"][index] for index in needed if index < given]
    return {"assumptions": assumptions, "premises_used": premises}


def _assumption(sentence: TranslatedSentence, kind: str, score: float) -> dict[str, Any]:
    """Format a sentence as one of an answer's assumptions."""
    return {
        "statement": sentence["logic"],
        "score": round(score, 4),
        "kind": kind,
        "english": sentence["english"],
    }
