"""A problem as the values of a prompt. Each item is one line, so that none can pose as another field."""

import re
from collections.abc import Iterable, Iterator, Sequence

from whyso.graphs.problem import Claim, Problem
from whyso.graphs.state import Sentence
from whyso.logic import formulas as f
from whyso.logic.formulas import Atom, Formula
from whyso.logic.printer import show, show_predicate, show_value

_SENTENCE_END = re.compile(
    r"""(?<!\bMr\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bSt\.)(?<!\bMrs\.)(?<!\b[A-Z]\.)
        (?:(?<=[.!?])|(?<=[.!?]["”'’)]))\s+(?=[^.!?])|\n\s*\n|(?<=[。！？])""",
    re.VERBOSE,
)
_NOTHING = "-"


def one_line(text: str | None) -> str:
    return " ".join((text or "").split()) or _NOTHING


def lines(items: Iterable[str]) -> str:
    return "\n".join(map(one_line, items)) or _NOTHING


def sentences(context: str | None) -> list[str]:
    return [one_line(part) for part in _SENTENCE_END.split(context or "") if part.strip()]


def terms(formulas: Sequence[Formula]) -> str:
    """The predicates and constants that a translation should reuse."""
    names = dict.fromkeys(show_value(name) for formula in formulas for name in f.constants(formula))
    return one_line(", ".join([*_predicates(atom for each in formulas for atom in f.atoms(each)), *names]))


def thought_values(problem: Problem, context: str | None, thoughts: Sequence[Sentence]) -> dict[str, str]:
    assert problem.query is not None
    known = [*map(_annotated, problem.premises), *(show(claim.formula) for claim in problem.translated)]
    every = _predicates(atom for formula in problem.formulas(thoughts) for atom in f.atoms(formula))
    loose = _predicates(loose_ends(problem.statements(thoughts), problem.goal))
    return {
        "context": one_line(context),
        "premises": lines(known),
        "facts": one_line("; ".join(show(each) for each in problem.statements() if _is_fact(each))),
        "claim": one_line(_annotated(problem.query)),
        "assumed": one_line("; ".join(thought["logic"] for thought in thoughts)),
        "terms": one_line(", ".join(every)),
        "loose_ends": one_line(", ".join(loose or every)),
    }


def loose_ends(statements: Sequence[Formula], query: Formula) -> list[Atom]:
    """Predicates with one sign only: concluded and never used, or needed and never concluded.

    No resolution step can pass through such a predicate, so a missing link is likely to mention it.
    """
    signed = [pair for statement in statements for pair in _signed_atoms(statement, True)]
    signatures = {atom.signature(sign) for atom, sign in signed}
    stated = {atom.predicate for atom, _ in signed}
    asked = {atom.predicate for atom in f.atoms(query)}
    one_sided = [atom for atom, sign in signed if atom.signature(not sign) not in signatures]
    unstated = [atom for atom in f.atoms(query) if atom.predicate not in stated]
    return [atom for atom in one_sided if atom.predicate not in asked] + unstated


def _signed_atoms(formula: f.Node, sign: bool) -> Iterator[tuple[Atom, bool]]:
    if isinstance(formula, Atom):
        yield formula, sign
        return
    for index, child in enumerate(f.children(formula)):
        if isinstance(formula, f.Iff | f.Xor):
            yield from ((atom, either) for atom in f.atoms(child) for either in (True, False))
        else:
            flips = isinstance(formula, f.Not) or (isinstance(formula, f.Implies) and index == 0)
            yield from _signed_atoms(child, sign != flips)


def _is_fact(formula: Formula) -> bool:
    return all(map(f.as_literal, f.conjuncts(formula)))


def _annotated(claim: Claim) -> str:
    return f"{show(claim.formula)}  # {claim.english}" if claim.english else show(claim.formula)


def _predicates(atoms: Iterable[Atom]) -> list[str]:
    distinct = {atom.signature(): atom for atom in atoms}
    return [
        show_predicate(atom) + (f"({', '.join('xyzuvw'[: len(atom.args)])})" if atom.args else "")
        for atom in distinct.values()
    ]
