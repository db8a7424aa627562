"""Finds a case that the rules for a decision leave open, although it has every value that they read.

Rules say nothing of most things, so only a case that is near to a covered one counts. Either one number differs, as
for a weight between two bands, or it combines values that the rules tell apart, as for an empty cell of a fee table.
"""

from collections.abc import Iterator
from itertools import islice

import z3

from whyso.errors import WhysoError
from whyso.kb.lint.findings import Finding, problem_if
from whyso.logic.clauses import Clause, Literal
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Atom,
    Compare,
    Formula,
    SetOf,
    Signature,
    Value,
    ValueOf,
    Var,
    atoms,
    constants,
    walk,
)
from whyso.logic.printer import show
from whyso.logic.values import ORDERINGS
from whyso.solver.cases import Case, find_case, inputs_of
from whyso.solver.encoding import ENTRY, Encoding, Rules, Way
from whyso.solver.kinds import Place
from whyso.solver.overlaps import Outcome, outcomes, rules_for
from whyso.solver.terms import Condition, Number, Term

_MOST_CITED, _MOST_NAMES, _ROWS_READ = 8, 30, 5_000


def gap(rules: Rules, signature: Signature) -> Iterator[Finding]:
    """Report one gap, by preference between two bands, with a case that the prover confirms."""
    clauses, kb = rules_for(rules, signature), rules.kb
    if signature in kb.rulebook.closed or rules.is_input(signature) or any(each.is_default for each in clauses):
        return
    is_value = rules.is_unique(signature)
    clauses = rules.concluding[signature] if is_value else clauses
    encoding = Encoding(rules)
    terms, subject = encoding.terms, encoding.subject(signature)
    found = outcomes(encoding, subject, clauses)
    covered, numbers = terms.any(each.applies for each in found), _numbers(encoding, clauses, subject)
    below, above = ([_is_covered_beyond(encoding, covered, each, side) for each in numbers] for side in (-1, 1))
    conditions = [z3.Not(covered), terms.any([*below, *above, _is_in_scope(encoding, found)])]
    if not is_value:
        # The rules for a denial seldom repeat the types that the others ask for, and a thing of no type is no gap.
        conditions.append(_is_in_scope(encoding, found, only_types=True))
    # Bands that start above zero leave nothing out.
    listed = _listed(encoding)
    conditions += (
        z3.Or(each.number > 0, is_covered_lower)
        for each, is_covered_lower in zip(numbers, below, strict=True)
        if terms.kinds.group(each.place) not in listed
    )
    conditions += [*_known_names(encoding), *encoding.present, *(holds for _, holds in encoding.exclusions())]
    is_between = terms.any(map(z3.And, below, above))
    is_skipped = terms.any(_is_skipped(encoding, covered, each) for each in numbers)
    is_whole = terms.all(z3.IsInt(each.number) for each in numbers if terms.kinds.of(each.place) == "number")
    wishes = [z3.And(is_skipped, is_whole), z3.And(is_between, is_whole), is_between]
    if not (case := find_case(encoding, *conditions, prefer=wishes)):
        return
    asked = kb.atom(signature, tuple(case.value(each) if each else Var("?value") for each in subject))
    if not _is_open(case, asked):
        raise case.unconfirmed()
    needed = set(case.facts) - _unrelated(case, asked)
    case = case.shrunk(lambda smaller: needed.issubset(smaller.facts) and _is_open(smaller, asked))
    name = rules.name(signature)
    if is_value:
        message = f"No rule gives {show(asked)} for {case}."
        remedy = f"Widen a band or add a rule or a default. If no value is meant, add: closed {name}/{signature.arity}"
    else:
        message = f"No rule concludes {show(asked)} or its negation for {case}, so the answer is unknown."
        remedy = f"Widen a limit or add a rule. If what is not proved is false, add: closed {name}/{signature.arity}"
    if not case.is_ordinary:
        remedy = f"If no such number can arise, nothing needs to change. {remedy}"
    # A discount may well be only for the young and the old. But a rule that computes with it fails for all between.
    is_needed = is_value and case.is_true(is_between) and _is_computed_with(rules, signature)
    is_fault = case.is_ordinary and (is_needed or case.is_true(is_skipped))
    cited = list(dict.fromkeys(each.statement for each in clauses))[:_MOST_CITED]
    yield Finding("gap", problem_if(is_fault), message, remedy, cited)


def _numbers(encoding: Encoding, clauses: list[Clause], subject: tuple[Term | None, ...]) -> list[Term]:
    """List the inputs that have an order. A key, or an argument that a conclusion fixes, is only a label."""
    heads = [each.conclusion.atom.args for each in clauses if each.conclusion]
    labels = {
        term.number.get_id() for at, term in enumerate(subject) if term and any(type(h[at]) is not Var for h in heads)
    }
    labels |= {row.args[1].number.get_id() for row in encoding.rows.values() if row.signature == ENTRY}
    measures = inputs_of(encoding, "number", "date", "time", "days", "hours")
    return [each for each in measures if each.number.get_id() not in labels]


def _is_covered_beyond(encoding: Encoding, covered: Condition, number: Term, side: int) -> Condition:
    """Return the condition that some rule would apply if only this number were lower (-1) or higher (1)."""
    other = encoding.terms.fresh().number
    return z3.And(side * (other - number.number) > 0, _with_number(encoding, covered, number, other))


def _is_skipped(encoding: Encoding, covered: Condition, number: Term) -> Condition:
    """Return the condition that the whole numbers on both sides are covered, as after `w < 50` and `w > 50`.

    Zero is often skipped on purpose, and so is a number between two that are tested with `=`.
    """
    if any(encoding.terms.kinds.of(each) == "number" for each in _listed(encoding)):
        return encoding.terms.any(())
    neighbours = (_with_number(encoding, covered, number, number.number + step) for step in (-1, 1))
    return z3.And(number.number != 0, *neighbours)


def _listed(encoding: Encoding) -> set[Place]:
    """Return the places whose values the rules list, with `=` or `in`."""
    tests = (
        each for each in encoding.tests if each.comparison.operator in ("=", "in") and not _is_join(each.comparison)
    )
    return {encoding.terms.kinds.group(each.left.place) for each in tests}


def _with_number(encoding: Encoding, condition: Condition, number: Term, other: Number) -> Condition:
    """Replace an input in the condition's comparisons. The fact that holds it is there either way."""
    return z3.substitute(condition, *((row.holds, row.holds) for row in encoding.rows.values()), (number.number, other))


def _is_in_scope(encoding: Encoding, found: list[Outcome], *, only_types: bool = False) -> Condition:
    """Return all the rules' conditions, except those by which they tell cases apart.

    With `only_types`, return just the stated facts that the rules for the positive conclusion ask for.
    """
    parts = [part for each in found for part, _ in each.way.conditions]
    signs = {part.signature.opposite() for part in parts if isinstance(part, Literal)}
    signs |= {atom.signature(False) for part in parts if isinstance(part, Absent) for atom in atoms(part)}

    def tells_apart(part: object) -> bool:
        if isinstance(part, Literal) and only_types and not encoding.rules.is_input(part.signature.opposite()):
            return True
        if isinstance(part, Literal):
            return part.signature in signs or (len(part.atom.args) > 1 and not isinstance(part.atom.args[-1], Var))
        if isinstance(part, Absent):
            return any(atom.signature() in signs for atom in atoms(part))
        return isinstance(part, Atom) or (isinstance(part, Compare) and not _is_join(part))

    terms = encoding.terms
    ways: dict[Clause, list[Way]] = {}
    for each in found:
        if each.signature.positive or not only_types:
            ways.setdefault(each.clause, []).append(each.way)
    heads = (terms.all(holds for part, holds in each.way.conditions if isinstance(part, Atom)) for each in found)
    in_scope = [
        terms.any(terms.all(holds for part, holds in way.conditions if not tells_apart(part)) for way in own)
        for own in ways.values()
    ]
    return terms.all([terms.any(heads), *in_scope]) if only_types or len(ways) > 1 else terms.any(())


def _is_join(test: Compare) -> bool:
    """Whether the test only links values, as `k = o.id` and `o in orders` do."""
    has_constant = any(isinstance(side, Value | SetOf) for side in (test.left, test.right))
    return test.operator in ("=", "in") and not has_constant


def _known_names(encoding: Encoding) -> Iterator[Condition]:
    """Yield that a value which the rules tell apart is one that they or the data have. `tier = X1` would be no gap."""
    terms, group = encoding.terms, encoding.terms.kinds.group
    for signature, args, _ in list(encoding.rows.values()):
        if signature.positive and signature != ENTRY and args[1:] and z3.is_rational_value(args[-1].number):
            yield encoding.follows(signature, (*args[:-1], None))
    # After `!=`, the rules mean every other name too.
    open_groups = {group(each.left.place) for each in encoding.tests if each.comparison.operator in ("!=", "not in")}
    listed = _listed(encoding) - {
        group(each.left.place) for each in encoding.tests if each.comparison.operator in ORDERINGS
    }
    codes = [each.right for each in encoding.tests if group(each.right.place) in listed]
    for row in list(encoding.rows.values()):
        if not row.args or group((value := row.args[-1]).place) in open_groups or z3.is_rational_value(value.number):
            continue
        names = [each for each in (*terms.named, *codes) if group(each.place) == group(value.place)]
        if not (names := [each for each in names if z3.is_rational_value(each.number)]):
            continue
        relation = encoding.rules.kb.relations.get(row.signature)
        stored = dict.fromkeys(each[-1] for each in islice(relation.rows if relation else (), _ROWS_READ))
        if len({each.number.get_id() for each in names}) > 1 and len(stored) <= _MOST_NAMES:
            names += map(terms.constant, stored)
        yield z3.Implies(row.holds, terms.any(terms.equal(value, each) for each in names))


def _unrelated(case: Case, asked: Atom) -> set[Formula]:
    """Return the facts about made-up things that no chain of facts links to the question."""
    known = case.encoding.rules.kb.names
    things = {
        fact: {each for each in constants(fact) if isinstance(each, str) and each not in known} for fact in case.facts
    }
    reached = set(constants(asked))
    for names in list(things.values()) * len(things):
        if not reached.isdisjoint(names):
            reached |= names
    return (
        {fact for fact, names in things.items() if names and reached.isdisjoint(names)}
        if asked.args and not case.records
        else set()
    )


def _is_open(case: Case, asked: Atom) -> bool:
    """Whether the prover finds nothing, and blames no missing value for it."""
    try:
        result = case.prover.decide(case.world(asked), asked)
    except WhysoError:
        return False
    return result.side == "neither" and not result.notes


def _is_computed_with(rules: Rules, signature: Signature) -> bool:
    return any(
        isinstance(node, ValueOf | Aggregate) and any(atom.signature() == signature for atom in atoms(node))
        for statement in rules.clauses
        if statement.formula
        for node in walk(statement.formula)
    )
