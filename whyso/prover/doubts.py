"""When finding nothing shows nothing, because the thing may be there under another spelling."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from whyso.kb.names import closest
from whyso.logic.formulas import Absent, Aggregate, Signature, Var, atoms, free_variables
from whyso.logic.printer import show, show_predicate, show_value
from whyso.logic.statements import Statement
from whyso.logic.witnesses import is_witness
from whyso.prover.world import World, ground_fact

if TYPE_CHECKING:
    from whyso.prover.search import Search, Table

_NEARLY_THE_SAME = 88


def reasons_to_doubt(
    search: Search, scope: Absent | Aggregate, known: Mapping[Var, Any], table: Table
) -> Iterator[str]:
    world = search.world
    for premise in unused_premises(world):
        yield f"nothing uses the premise {premise.text}, which may be an exception in other words"
    if world.bounds_met:
        yield "a bound ended the search for an exception or a total"
    for atom in atoms(scope):
        if problem := _misnamed_predicate(world, atom.signature()):
            yield f"{show(atom)} is never stated, but {problem}"
        for name in atom.args:
            if isinstance(name, str) and name not in world.names:
                yield _unseen(name)
    for place, variable in enumerate(free_variables(scope)):
        value = known[variable]
        if isinstance(value, str) and value not in world.names:
            yield _unseen(value)
        for other in world.names.lookalikes(value):
            pattern = (*table.pattern[:place], other, *table.pattern[place + 1 :])
            if search.inner.solve(table.procedure, pattern).answers:
                yield f"{show_value(value)} may be {show_value(other)} written another way"


def _unseen(name: str) -> str:
    if is_witness(name):
        return "absence shows nothing about something that is only said to exist"
    return f"neither the KB nor a premise mentions {show_value(name)}"


def unused_premises(world: World) -> list[Statement]:
    """Premises that conclude a predicate which neither the KB, the query nor another premise has."""
    if world.unused_premises is None:
        used = {atom.signature() for atom in atoms(world.query)} if world.query else set()
        concluded: dict[Statement, set[Signature]] = {}
        for premise in world.premises:
            if fact := ground_fact(premise):
                concluded[premise] = {Signature(*fact[0][:2])}
        for clause in world.theory.rulebook.own_clauses if world.given_rules else ():
            for literal in clause.literals:
                into = concluded.setdefault(clause.statement, set()) if literal.concluded else used
                into.add(literal.atom.signature())
            used.update(
                signature._replace(positive=True)
                for signature, _ in world.theory.rulebook.dependencies(clause)
                if clause.conclusion
            )
        world.unused_premises = [
            premise
            for premise, signatures in concluded.items()
            if any(each not in used and each not in world.kb.signatures for each in signatures)
        ]
    return world.unused_premises


def _misnamed_predicate(world: World, signature: Signature) -> str | None:
    """An exception that nothing can conclude, beside stored facts that no rule reads, looks like a slip."""
    derivable, kb = world.theory.derivable, world.kb
    if signature in derivable or signature.opposite() in derivable:
        return None
    unread = {each.predicate: each for each in kb.signatures - kb.in_rules if each != signature}
    for predicate in closest(signature.predicate, list(unread), cutoff=_NEARLY_THE_SAME):
        other = unread[predicate]
        return f"the KB has {show_predicate(kb.atom(other, ()))} with {other.arity} argument(s), which no rule reads"
    return None
