"""Misspellings in or around an exception or a total, which would make it come out empty for the wrong reason."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from whyso.kb.names import is_slip
from whyso.kb.relation import NO_FACTS
from whyso.logic.formulas import Absent, Aggregate, Atom, Signature, atoms
from whyso.logic.printer import show, show_predicate, show_value
from whyso.prover.search.relevance import clauses_for_cases
from whyso.prover.search.theory import Theory


class Reach(NamedTuple):
    """What an exception or total reads, directly or through rules."""

    predicates: frozenset[Signature]
    names: frozenset[str]
    slips: tuple[str, ...]
    # Predicates with empty cells that a case split could read. A split knows nothing of doubts.
    split_on: frozenset[Signature]


def reach_of(theory: Theory, scope: Absent | Aggregate) -> Reach:
    """It depends on the rules alone, so the theory keeps it."""
    return theory.remembered(scope, lambda: _reach(theory, scope))


def _reach(theory: Theory, scope: Absent | Aggregate) -> Reach:
    read = list(atoms(scope))
    predicates: set[Signature] = set()
    for atom in read:
        if (signature := atom.signature()) not in predicates:
            predicates.add(signature)
            for signed in (signature, signature.opposite()):
                for clause in theory.rulebook.clauses_with(signed):
                    if clause.conclusion and clause.conclusion.signature == signed and clause.statement.formula:
                        read += atoms(clause.statement.formula)
    names = frozenset(arg for atom in read for arg in atom.args if isinstance(arg, str))
    slips = dict.fromkeys(slip for atom in dict.fromkeys(read) for slip in _slips_in(theory, atom))
    return Reach(frozenset(predicates), names, tuple(slips), _split_on(theory, predicates))


def _split_on(theory: Theory, predicates: set[Signature]) -> frozenset[Signature]:
    if theory.rulebook.is_horn or not theory.with_blanks:
        return frozenset()
    clauses = (clause for each in predicates for clause in clauses_for_cases(theory, each))
    return frozenset(each.signature.opposite() for clause in clauses for each in clause.literals) & theory.with_blanks


def _slips_in(theory: Theory, atom: Atom) -> Iterator[str]:
    kb, signature = theory.kb, atom.signature()
    if signature not in theory.derivable and not _is_ever_denied(theory, signature):
        # Nothing can conclude it, while a predicate of nearly its name has facts or rules.
        for other in sorted(kb.signatures - {signature}):
            is_misspelt = other in theory.derivable and is_slip(signature.predicate, other.predicate)
            if is_misspelt or (other not in kb.in_rules and is_nearly(signature.predicate, other.predicate)):
                yield f"{show(atom)} is never stated, but the KB has {show_predicate(kb.atom(other, ()))}/{other.arity}"
    for place, name in enumerate(atom.args):
        if isinstance(name, str):
            heads = (clause.conclusion for clause in theory.rulebook.clauses_with(signature))
            concluded: list[Any] = [head.atom.args[place] for head in heads if head and head.signature == signature]
            stated = {*kb.relations.get(signature, NO_FACTS).index((place,)), *concluded}
            is_known = name in kb.names_in_facts or name in stated
            near = kb.names.lookalikes(name) if is_known else [each for each in stated if is_slip(name, each)]
            for spelt in sorted(map(show_value, stated.intersection(near))):
                yield f"{show(atom)} asks for {show_value(name)}, but some have {spelt}"


def _is_ever_denied(theory: Theory, signature: Signature) -> bool:
    return signature.opposite() in theory.kb.relations


def is_nearly(predicate: str, other: str) -> bool:
    """One letter off, or the same but for a unit or a leading verb: `amount (eur)`, `is flagged`."""
    bare = [re.sub(r"^(is|has|was) |\W*\(.*\)$|\W+$", "", each) for each in (predicate, other)]
    return bare[0] == bare[1] or is_slip(*bare)
