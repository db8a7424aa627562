"""When finding nothing shows nothing, because the thing may be there under another spelling."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, cast

from whyso.kb.names import is_slip, outline
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Pattern,
    Row,
    Signature,
    Value,
    Var,
    atoms,
    constants,
    free_variables,
)
from whyso.logic.names import is_identifier
from whyso.logic.printer import show, show_value
from whyso.logic.statements import Statement
from whyso.logic.witnesses import is_witness
from whyso.prover.search.grades import Caveat, Grade, grade_of
from whyso.prover.search.slips import Reach, is_nearly, reach_of
from whyso.prover.search.world import World, ground_facts

if TYPE_CHECKING:
    from whyso.prover.search.tabling import Search, Table


def reasons_to_doubt(
    search: Search, scope: Absent | Aggregate, known: Mapping[Var, Any], table: Table
) -> Iterator[str]:
    """Why this exception or total may have found less than there is."""
    world = search.world
    reach = reach_of(world.theory, scope)
    values = [known[variable] for variable in free_variables(scope)]
    yield from reach.slips
    if world.bounds_met or world.wanted_deeper_witness:
        yield "a bound ended the search for an exception or a total"
    for atom in atoms(scope):
        if not world.knows(atom.signature()):
            yield f"neither the KB nor a premise has the predicate of {show(atom)}"
    for signature in reach.split_on:
        for value in values:
            for _, grade in empty_cells(world, signature, (value, *[None] * (signature.arity - 1))):
                yield grade.caveats[0].text
    if world.premises:
        for premise in unused_premises(world):
            if not premise.is_record or _resembles(premise, reach):
                yield f"nothing uses the premise {premise.text}, which may be an exception in other words"
        yield from _misspelt_premises(world, reach, values)
    for value in (*values, *(arg for atom in atoms(scope) for arg in atom.args if not isinstance(arg, Var))):
        if value not in world.names and (isinstance(value, str) or _could_be_a_key(world, value)):
            yield _unseen(value)
    for place, value in enumerate(values):
        for other in world.names.lookalikes(value):
            pattern = (*table.pattern[:place], other, *table.pattern[place + 1 :])
            if search.inner.solve(table.procedure, pattern).answers:
                yield _may_be(value, other)


def _resembles(record: Statement, reach: Reach) -> bool:
    """Whether it has a predicate of the exception, but for a slip or the number of its arguments."""
    own = {atom.predicate for atom in atoms(record.formula)} if record.formula else set()
    read = {signature.predicate for signature in reach.predicates}
    return any(is_nearly(one, other) for one in own for other in read)


def reason_to_doubt_difference(world: World, left: Value, right: Value, *, of_unique: bool) -> str | None:
    """Two values that are not equal may still be meant as one: 456 and "456", or a name and its misspelling."""
    if isinstance(left, str) != isinstance(right, str):
        return _may_be(left, right) if of_unique or outline(left) == outline(right) else None
    is_new = of_unique and not (left in world.names and right in world.names)
    return _may_be(left, right) if is_new and is_slip(left, right) else None


def _may_be(value: Value, other: Value) -> str:
    return f"{show_value(value)} may be {show_value(other)} written another way"


def _could_be_a_key(world: World, value: Value) -> bool:
    """Where a table's rows go by number, a number in a query can be as unknown as a name."""
    if not isinstance(value, Decimal) or world.query is None or value not in constants(world.query):
        return False
    members = (world.match(Signature(kind, 1), (None,)) for kind in world.kb.types)
    return any(isinstance(next(iter(rows))[0], Decimal) for rows in members if rows)


def _misspelt_premises(world: World, reach: Reach, values: list[Value]) -> Iterator[str]:
    """A premise that the exception would read, were one of its names not a letter off."""
    if world.stray_names is None:
        facts = world.given_facts()
        uses = Counter(value for _, row in facts for value in row)
        world.stray_names = [
            (Signature(*signature[:2]), name)
            for signature, row in facts
            for name in row
            if isinstance(name, str) and name not in world.kb.names and (uses[name] == 1 or not is_identifier(name))
        ]
    for signature, name in world.stray_names:
        if signature in reach.predicates and name not in values:
            for meant in (*values, *sorted(reach.names)):
                if meant in world.kb.names and is_slip(name, meant, identifiers=True):
                    yield _may_be(name, meant)


def _unseen(name: Value) -> str:
    if is_witness(name):
        return "absence shows nothing about something that is only said to exist"
    return f"neither the KB nor a premise mentions {show_value(name)}"


def unused_premises(world: World) -> list[Statement]:
    """Premises that conclude a predicate which no rule reads and the query does not ask about."""
    if world.unused_premises is None:
        used = {atom.signature() for atom in atoms(world.query)} if world.query else set()
        concluded: dict[Statement, set[Signature]] = {}
        for premise in world.premises:
            concluded[premise] = {Signature(*signature[:2]) for signature, _ in ground_facts(premise)}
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
            if any(each not in used and not _is_in_use(world, each) for each in signatures)
        ]
    return world.unused_premises


def _is_in_use(world: World, predicate: Signature) -> bool:
    """A type or a table's column of values counts, so that a premise can describe a whole new row."""
    kb = world.kb
    return predicate in kb.in_rules or predicate in kb.rulebook.unique or predicate.predicate in kb.types


def empty_cells(world: World, signature: Signature, pattern: Pattern) -> Iterator[tuple[Pattern, Grade]]:
    """What the goal's answers might be if each empty cell were filled in. None stands for the missing value."""
    for cell, place in world.kb.blanks.matching(signature, pattern):
        if None in cell:
            is_filled = signature in world.kb.rulebook.unique and bool(world.match(signature, cell))
        else:
            is_filled = bool(world.match(signature, cell) or world.match(signature.opposite(), cell))
        if not is_filled:
            shown = cast(Row, tuple(Var("_") if value is None else value for value in cell))
            row = tuple(wanted if value is None else value for value, wanted in zip(cell, pattern, strict=True))
            text = f"{show(world.kb.atom(signature, shown))} may have been left out, or its cell is empty ({place})"
            yield row, grade_of(Caveat("doubt", text, cell=(Signature(*signature[:2]), cell)))
