"""Finds two rules that contradict each other on some case: two values of a `unique` predicate, or `p` and `~p`."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import z3

from whyso.errors import WhysoError
from whyso.kb.lint.findings import Finding, problem_if
from whyso.logic.clauses import Clause
from whyso.logic.formulas import Signature
from whyso.logic.printer import show
from whyso.logic.statements import Statement
from whyso.logic.values import ORDERINGS
from whyso.solver.cases import Case, Solver, find_case
from whyso.solver.encoding import Encoding, Rules, Undecided, Way
from whyso.solver.terms import Condition, Term

_MOST_OF_A_SEVERITY = 3
_FEW_OUTCOMES = 20


class Outcome(NamedTuple):
    """One way in which a rule concludes something of the subject."""

    clause: Clause
    way: Way
    applies: Condition
    signature: Signature
    args: tuple[Term, ...]


def rules_for(rules: Rules, signature: Signature) -> list[Clause]:
    return [*rules.concluding[signature], *rules.concluding.get(signature.opposite(), ())]


def outcomes(encoding: Encoding, subject: tuple[Term | None, ...], clauses: list[Clause]) -> list[Outcome]:
    return [
        Outcome(clause, way, encoding.applies(way), head.signature, encoding.head(head, way))
        for clause in clauses
        if (head := clause.conclusion)
        for way in encoding.ways(clause, subject)
    ]


def overlaps(rules: Rules, signature: Signature) -> Iterator[Finding]:
    """Report pairs of rules for the predicate that contradict each other, each with a case that the prover confirms."""
    if len(clauses := rules_for(rules, signature)) < 2:
        return
    encoding = Encoding(rules)
    found = outcomes(encoding, encoding.subject(signature), clauses)
    solver = Solver(encoding, *[holds for _, holds in encoding.exclusions()])
    tried: set[tuple[Statement, Statement]] = set()
    reported: Counter[str] = Counter()
    unconfirmed = None
    for one, other in _possible_pairs(rules, solver, found):
        pair = one.clause.statement, other.clause.statement
        if one.clause is other.clause or pair in tried or (clash := _clash(encoding, one, other)) is None:
            continue
        if solver.allows(clash):
            try:
                finding = _overlap(rules, signature, one.clause, other.clause)
            except Undecided as error:
                unconfirmed = error
                continue
            if finding:
                tried.add(pair)
                reported[finding.severity] += 1
                if reported[finding.severity] <= _MOST_OF_A_SEVERITY:
                    yield finding
                if reported["problem"] == _MOST_OF_A_SEVERITY:
                    return
    if unconfirmed and not reported:
        raise unconfirmed


def _possible_pairs(rules: Rules, solver: Solver, found: list[Outcome]) -> Iterator[tuple[Outcome, Outcome]]:
    """Yield the pairs in order, but skip an outcome that can apply with none of its later rivals.

    So a table of bands takes one question for each band, and not one for each pair.
    """
    if len(found) <= _FEW_OUTCOMES:
        yield from combinations(found, 2)
        return
    any_later: dict[Signature, Condition] = {}
    rivals: list[list[Condition]] = []
    for each in reversed(found):
        rivals.append([holds for other, holds in any_later.items() if _can_disagree(rules, each.signature, other)])
        later = any_later.get(each.signature)
        any_later[each.signature] = each.applies if later is None else z3.Or(each.applies, later)
    may_skip = True
    for at, (one, later_rivals) in enumerate(zip(found, reversed(rivals), strict=True)):
        try:
            if may_skip and not any(solver.allows(one.applies, each) for each in later_rivals):
                continue
        except Undecided:
            # Single pairs may still be easy enough.
            may_skip = False
        yield from ((one, other) for other in found[at + 1 :])


def _can_disagree(rules: Rules, one: Signature, other: Signature) -> bool:
    return one != other or (one.positive and rules.is_unique(one))


def _clash(encoding: Encoding, one: Outcome, other: Outcome) -> Condition | None:
    """Return the condition that both apply and disagree, or None if these two conclusions always agree."""
    if not _can_disagree(encoding.rules, one.signature, other.signature):
        return None
    if not encoding.rules.is_unique(one.signature.unsigned()):
        return z3.And(one.applies, other.applies)
    is_same = one.args[-1].number == other.args[-1].number
    return z3.And(one.applies, other.applies, z3.Not(is_same) if one.signature == other.signature else is_same)


def _overlap(rules: Rules, signature: Signature, first: Clause, second: Clause) -> Finding | None:
    """Encode the two rules alone, so that the case has only what they read."""
    encoding = Encoding(rules)
    subject = encoding.subject(signature)
    ones, others = outcomes(encoding, subject, [first]), outcomes(encoding, subject, [second])
    clashes = [(one, other, _clash(encoding, one, other)) for one in ones for other in others]
    exclusions = [holds for _, holds in encoding.exclusions()]
    if not (case := find_case(encoding, encoding.terms.any(clash for *_, clash in clashes), *exclusions)):
        return None
    one, other = next((one, other) for one, other, clash in clashes if case.is_true(clash))
    claims = [rules.kb.literal(each.signature, tuple(map(case.value, each.args))) for each in (one, other)]
    if not (first.is_default or second.is_default or encoding.is_recursive):
        # Or a third rule could give one of the values, in a case that is too small for these two.
        rivals = set(rules_for(rules, signature)) - {first, second}
        case.left_out = {each.statement for each in rivals if rivals.issuperset(rules.clauses[each.statement])}

    def shows_it(case: Case) -> bool:
        try:
            return all(case.decide(claim) == "both" for claim in claims)
        except WhysoError:
            return False

    if not shows_it(case):
        raise case.unconfirmed()
    is_fault = case.is_ordinary and _needs_no_coincidence(case, one, other)
    is_fault &= rules.is_unique(signature) or any(each.comparison.operator in ORDERINGS for each in encoding.tests)
    message = f"These rules conclude both {show(claims[0])} and {show(claims[1])} for {case.shrunk(shows_it)}."
    remedy = "Correct a limit so that they do not meet, or give one of them an exception with `unless`."
    remedy += "" if is_fault else " If no such case can arise, nothing needs to change."
    cited = list(dict.fromkeys([first.statement, second.statement]))
    return Finding("overlap", problem_if(is_fault), message, remedy, cited)


def _needs_no_coincidence(case: Case, one: Outcome, other: Outcome) -> bool:
    """Whether one rule reads all the facts that the other does, and both relate the same values to each other.

    Otherwise the data may never have such a case: nothing is both a cat and a dog, and no limit is as low as 5.
    """
    ones, others = case.rows_read(one.applies), case.rows_read(other.applies)
    relations = Counter(
        frozenset((left.number.get_id(), right.number.get_id()))
        for _, comparison, left, right, _ in case.encoding.tests
        if comparison.operator in ORDERINGS and case.depends_on_data(left) and case.depends_on_data(right)
    )
    return (ones <= others or others <= ones) and 1 not in relations.values()
