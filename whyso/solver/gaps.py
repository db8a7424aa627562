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
from whyso.logic.formulas import Absent, Aggregate, Atom, Signature, ValueOf, Var, atoms, walk
from whyso.logic.printer import show
from whyso.logic.values import ORDERINGS
from whyso.solver.cases import Case, find_case, inputs_of
from whyso.solver.encoding import ENTRY, Encoding, Rules
from whyso.solver.overlaps import Outcome, outcomes, rules_for
from whyso.solver.terms import Condition, Term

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
    is_between = terms.any(map(z3.And, below, above))
    is_near = terms.any([*below, *above, _is_in_scope(encoding, found)])
    if not is_value:
        # The rules for a denial seldom repeat the types that the others ask for, and a thing of no type is no gap.
        is_near = z3.And(is_near, _is_in_scope(encoding, found, with_derived=False))
    known, exclusions = list(_known_names(encoding)), [holds for _, holds in encoding.exclusions()]
    is_whole = terms.all(z3.IsInt(each.number) for each in numbers)
    wishes = [z3.And(is_between, is_whole), is_between]
    if not (
        case := find_case(encoding, z3.Not(covered), is_near, *encoding.present, *known, *exclusions, prefer=wishes)
    ):
        return
    asked = kb.atom(signature, tuple(case.value(each) if each else Var("?value") for each in subject))
    if not _is_open(case, asked):
        raise case.unconfirmed()
    name, is_inner = rules.name(signature), case.is_true(is_between)
    if is_value:
        message = f"No rule gives {show(asked)} for {case}."
        remedy = f"Widen a band or add a rule or a default. If no value is meant, add: closed {name}/{signature.arity}"
    else:
        message = f"No rule concludes {show(asked)} or its negation for {case}, so the answer is unknown."
        remedy = f"Widen a limit or add a rule. If what is not proved is false, add: closed {name}/{signature.arity}"
    if not case.is_ordinary:
        remedy = f"If no such number can arise, nothing needs to change. {remedy}"
    # A discount may well be only for the young and the old. But a rule that computes with it fails for all between.
    is_fault = is_value and is_inner and case.is_ordinary and _is_computed_with(rules, signature)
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
    # The facts that hold the number would still be there, and the calendar's axioms are not those of the new one.
    kept = [(row.holds, row.holds) for row in encoding.rows.values()]
    return z3.And(side * (other - number.number) > 0, z3.substitute(covered, *kept, (number.number, other)))


def _is_in_scope(encoding: Encoding, found: list[Outcome], *, with_derived: bool = True) -> Condition:
    """Return all the rules' conditions, except those by which they tell cases apart."""
    parts = [part for each in found for part, _ in each.way.conditions]
    signs = {part.signature.opposite() for part in parts if isinstance(part, Literal)}
    signs |= {atom.signature(False) for part in parts if isinstance(part, Absent) for atom in atoms(part)}

    def tells_apart(part: object) -> bool:
        if isinstance(part, Literal) and not (with_derived or encoding.rules.is_input(part.signature.opposite())):
            return True
        if isinstance(part, Literal):
            return part.signature in signs or (len(part.atom.args) > 1 and not isinstance(part.atom.args[-1], Var))
        if isinstance(part, Absent):
            return any(atom.signature() in signs for atom in atoms(part))
        return isinstance(part, Atom) or any(part is each.comparison for each in encoding.tests)

    terms, ways = (
        encoding.terms,
        {each.clause: [way.way for way in found if way.clause is each.clause] for each in found},
    )
    heads = (terms.all(holds for part, holds in each.way.conditions if isinstance(part, Atom)) for each in found)
    in_scope = [
        terms.any(terms.all(holds for part, holds in way.conditions if not tells_apart(part)) for way in own)
        for own in ways.values()
    ]
    return terms.all([terms.any(heads), *in_scope]) if len(ways) > 1 else terms.any(())


def _known_names(encoding: Encoding) -> Iterator[Condition]:
    """Yield that a value which the rules tell apart is one that they or the data have. `tier = X1` would be no gap."""
    terms, group = encoding.terms, encoding.terms.kinds.group
    # After `!=`, the rules mean every other name too.
    open_groups = {group(each.left.place) for each in encoding.tests if each.comparison.operator in ("!=", "not in")}
    listed = {group(each.left.place) for each in encoding.tests if each.comparison.operator in ("=", "in")}
    listed -= {group(each.left.place) for each in encoding.tests if each.comparison.operator in ORDERINGS}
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
