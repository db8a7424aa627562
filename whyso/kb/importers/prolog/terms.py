"""Terms as Prolog has them. An atom is a `str` and a number a `Decimal`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, TypeAlias

from whyso.logic.formulas import Var


class PrologString(NamedTuple):
    """A string in double quotes, which does not equal the atom with its letters."""

    text: str


@dataclass(frozen=True, slots=True)
class Compound:
    name: str
    args: tuple[Term, ...]


Constant: TypeAlias = str | Decimal | PrologString
Term: TypeAlias = Constant | Var | Compound
Functor: TypeAlias = tuple[str, int]

# A list is flat, with its items as arguments. One with a `|` is another compound.
LIST = "[]"


def functor(term: Term) -> Functor | None:
    return (term.name, len(term.args)) if isinstance(term, Compound) else (term, 0) if isinstance(term, str) else None


def arguments(term: Term) -> tuple[Term, ...]:
    return term.args if isinstance(term, Compound) else ()


def subterms(term: Term) -> Iterator[Term]:
    stack = [term]
    while stack:
        yield (current := stack.pop())
        stack += reversed(arguments(current))


def variables(*terms: Term) -> list[Var]:
    """Return the variables in the terms, once for each use."""
    return [each for term in terms for each in subterms(term) if isinstance(each, Var)]


def substitute(term: Term, values: dict[Var, Term]) -> Term:
    if isinstance(term, Compound):
        return Compound(term.name, tuple(substitute(arg, values) for arg in term.args))
    return values.get(term, term) if isinstance(term, Var) else term


def items(term: Term, *joints: str) -> list[Term]:
    """Return the parts of `a, b, c` or of `[a, b, c]`, whatever its brackets."""
    found, stack = [], [term]
    while stack:
        if isinstance(current := stack.pop(), Compound) and current.name in joints:
            stack += reversed(current.args)
        else:
            found.append(current)
    return found
