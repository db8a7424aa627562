"""How good a derivation is: the priority of the LLM-TH paper, equations 10 to 15.

Lower sorts first. A derivation that rests on a doubt sorts after all others and never gives a verdict;
it is followed only to say why the answer is `unknown`.
"""

from math import prod
from typing import Any, Literal, NamedTuple

from whyso.proof.doubts import Doubts

MOST_BRIDGES = 2
_MOST_DOUBTS = 4


class Caveat(NamedTuple):
    """One reason why a derivation is less than certain: a bridge that it uses, or a doubt."""

    # A bridge concludes a `type` or another `predicate`. An `error` is a value that cannot be computed.
    kind: Literal["type", "predicate", "doubt", "error"]
    text: str
    score: float = 1.0
    # The yes/no fact that nobody filled in, if that is what a doubt is about.
    cell: tuple[Any, ...] = ()
    # The error is that a rule was asked without an argument that it needs.
    lacks_argument: bool = False


class Grade(NamedTuple):
    doubts: int
    minus_type_score: float  # equation 11
    minus_entailment_score: float  # equation 13
    caveats: tuple[Caveat, ...]


CERTAIN = Grade(0, -1.0, -1.0, ())


def grade_of(*caveats: Caveat) -> Grade:
    """Grade a derivation with these caveats. A bridge counts once, however often the proof uses it."""
    distinct = sorted(set(caveats), key=lambda each: each[:3])
    if any(each.kind == "doubt" for each in distinct):
        # A missing value was passed on as that argument, so the data is at fault and not the question.
        distinct = [each for each in distinct if not each.lacks_argument]
    bridges = [each for each in distinct if each.kind in ("type", "predicate")]
    doubts = [each for each in distinct if each.kind in ("doubt", "error")][:_MOST_DOUBTS]
    return Grade(
        len(doubts),
        -prod(each.score for each in bridges if each.kind == "type"),
        -prod(each.score for each in bridges if each.kind == "predicate"),
        (*doubts, *bridges),
    )


def doubted(doubts: Doubts) -> Grade:
    return grade_of(
        *(Caveat("error" if each.is_error else "doubt", each.text, cell=each.cell or ()) for each in doubts)
    )


def combine(first: Grade, second: Grade) -> Grade:
    if first is CERTAIN or first is second:
        return second
    return first if second is CERTAIN else grade_of(*first.caveats, *second.caveats)


def has_too_many_bridges(grade: Grade) -> bool:
    """Whether the derivation exceeds `MOST_BRIDGES`. Each bridge is a guess, and their errors multiply."""
    return len(grade.caveats) - grade.doubts > MOST_BRIDGES
