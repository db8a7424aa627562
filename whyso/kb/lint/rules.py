"""Rules that can never fire, and rules that cannot fire yet."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from whyso.errors import BadValue, Undetermined
from whyso.kb.definitions import fixed_truth
from whyso.kb.lint.findings import Finding, problem_if
from whyso.kb.lint.typos import typo_pairs
from whyso.kb.lint.usage import KbUsage, Slot, conditions_of, slots_of
from whyso.kb.pitfalls import our_spelling
from whyso.logic.clauses import Clause, Literal, scopes_in
from whyso.logic.formulas import Absent, Atom, Compare, Exists, Expression, Signature, Value, Var, atoms
from whyso.logic.hints import TEXT_TEST_FORMS
from whyso.logic.printer import show, show_value
from whyso.logic.statements import Statement

_MIRRORED = {"<": ">", "<=": ">=", "=": "=", "!=": "!=", ">=": "<=", ">": "<"}
_OUTCOMES = {"<": "<", "<=": "<=", "=": "=", "!=": "<>", ">=": "=>", ">": ">"}
_MOST_CITED = 3


def _comparisons(clause: Clause) -> list[Compare]:
    """Return the clause's tests by size or equality, and not those of membership or text."""
    return [each for each in clause.constraints if isinstance(each, Compare) and each.operator in _OUTCOMES]


def _limits(clause: Clause) -> Iterator[tuple[Expression, str, Value]]:
    """Yield each comparison of an expression with a constant, turned so that the expression comes first."""
    for test in _comparisons(clause):
        if isinstance(test.right, Value) and not isinstance(test.left, Value):
            yield test.left, test.operator, test.right
        elif isinstance(test.left, Value) and not isinstance(test.right, Value):
            yield test.right, _MIRRORED[test.operator], test.left


def bounds_of(clause: Clause) -> Iterator[tuple[Var, str, Value]]:
    """Yield each comparison of a variable with a constant, the variable first."""
    return ((side, symbol, limit) for side, symbol, limit in _limits(clause) if isinstance(side, Var))


def _exclude_each_other(first: tuple[str, Value], second: tuple[str, Value]) -> bool:
    with suppress(BadValue, Undetermined):
        for (symbol, limit), (other_symbol, other_limit) in ((first, second), (second, first)):
            if symbol == "=":
                return not fixed_truth(other_symbol, limit, other_limit)
            if symbol[0] == ">" and other_symbol[0] == "<":
                return fixed_truth(">" if symbol[1:] and other_symbol[1:] else ">=", limit, other_limit)
    return False


def _is_never_met(test: Compare) -> bool:
    """Tell whether a comparison is false for all values, as `n > n` and `3 > 5` are."""
    if test.left == test.right:
        return "=" not in _OUTCOMES[test.operator]
    with suppress(BadValue, Undetermined):
        return (
            isinstance(test.left, Value)
            and isinstance(test.right, Value)
            and not fixed_truth(test.operator, test.left, test.right)
        )
    return False


def _outcomes(test: Compare, other: Compare) -> set[str]:
    """Return which of <, = and > may hold between the sides of `other`, given that `test` holds."""
    if (test.left, test.right) == (other.left, other.right):
        return set(_OUTCOMES[test.operator])
    return set(_OUTCOMES[_MIRRORED[test.operator]] if (test.right, test.left) == (other.left, other.right) else "<=>")


def _rules_out(clause: Clause, one: Literal, other: Literal) -> bool:
    """Whether these two literals are an instance of the whole clause, so that their opposites exclude each other."""
    first, second = sorted(clause.literals, key=lambda each: each.signature != one.signature)
    values: dict[Value | Var, Value | Var] = {}
    return (first.signature, second.signature) == (one.signature, other.signature) and all(
        (values.setdefault(general, arg) if isinstance(general, Var) else general) == arg
        for general, arg in zip(first.atom.args + second.atom.args, one.atom.args + other.atom.args, strict=True)
    )


def _excluded_by_a_rule(usage: KbUsage, clause: Clause) -> str | None:
    conditions = [each for each in clause.literals if not each.concluded]
    # A rule that concludes `false` is meant never to fire.
    for one, other in usage.in_time(combinations(conditions, 2)) if len(conditions) < len(clause.literals) else ():
        for rule in usage.pair_rules.get(frozenset((one.signature, other.signature)), ()):
            if _rules_out(rule, one, other):
                return f"{rule.statement.place} says that two of its conditions exclude each other"
    return None


def _impossibility(usage: KbUsage, clause: Clause) -> str | None:
    conditions = conditions_of(clause)
    for constraint in clause.constraints:
        if isinstance(constraint, Absent) and constraint.body in conditions:
            return f"{show(constraint.body)} is both a condition and an exception"
    for test in filter(_is_never_met, _comparisons(clause)):
        return f"no value meets {show(test)}"
    for one_test, other_test in combinations(_comparisons(clause), 2):
        if _outcomes(one_test, one_test).isdisjoint(_outcomes(other_test, one_test)):
            return f"no value meets both {show(one_test)} and {show(other_test)}"
    for first, second in combinations(_limits(clause), 2):
        if first[0] == second[0] and _exclude_each_other(first[1:], second[1:]):
            shown = (show(Compare(symbol, variable, limit)) for variable, symbol, limit in (first, second))
            return f"no value meets both {' and '.join(shown)}"
    valued = [each for each in conditions if each.signature() in usage.kb.rulebook.unique]
    for one, another in combinations([each for each in valued if not isinstance(each.args[-1], Var)], 2):
        if (one.predicate, one.args[:-1]) == (another.predicate, another.args[:-1]) and one != another:
            return f"{usage.name(one.signature())} is unique, so {show(one)} and {show(another)} cannot both hold"
    return _excluded_by_a_rule(usage, clause)


def impossible_conditions(usage: KbUsage) -> Iterator[Finding]:
    for statement in usage.in_time(usage.atoms):
        reasons = (_impossibility(usage, clause) for clause in usage.in_time(usage.clauses.get(statement, ())))
        # Clause form drops what is true whatever the facts.
        first = next(reasons, "its conditions contradict each other, or it concludes one of them")
        if first and all(reasons):
            message = f"This rule can never fire: {first}."
            yield Finding("never-fires", "problem", message, "Correct the conditions, or remove it.", [statement])


def _supplied(usage: KbUsage) -> set[Signature]:
    """Return the predicates that can ever hold. One that no rule concludes counts, as a premise may give it."""
    waiting: dict[Signature, list[tuple[Clause, set[Signature]]]] = {}
    ready = [
        each
        for each in usage.kb.signatures
        if each not in usage.concluded or each in usage.fact_counts or each.predicate in usage.inputs
    ]
    for clause in usage.rules:
        needed = {each.signature() for each in conditions_of(clause)}
        for signature in needed:
            waiting.setdefault(signature, []).append((clause, needed))
        if not needed:
            ready += (each.atom.signature() for each in clause.literals)
    supplied = set()
    while ready:
        supplied.add(signature := ready.pop())
        for clause, needed in waiting.pop(signature, ()):
            needed.remove(signature)
            if not needed:
                ready += (each.atom.signature() for each in clause.literals)
    return supplied


def unstated_predicates(usage: KbUsage) -> Iterator[Finding]:
    """Report predicates that rules read and nothing supplies.

    An unstated exception is only a note in a KB written by hand, where it may not have arisen yet. Beside tables it is
    a problem: a table may have been forgotten, so the prover answers `unknown`.
    """
    supplied = _supplied(usage)
    needed = {atom.signature() for clause in usage.rules for atom in conditions_of(clause)}
    tests = (each for clause in usage.rules for each in clause.constraints if isinstance(each, Absent | Compare))
    negated = {atom.signature() for test in tests for scope in scopes_in(test) for atom in atoms(scope.body)}
    for signature, statements in usage.in_time(usage.mentions.items()):
        name = f"{usage.name(signature)}/{signature.arity}"
        if signature.predicate in usage.inputs:
            continue
        if (
            not usage.is_stated(signature)
            and not usage.is_declared(signature)
            and our_spelling(signature.predicate) == TEXT_TEST_FORMS
        ):
            message = f"{name} is not built in, and nothing states or concludes it."
            remedy = f"For a test of text, write {TEXT_TEST_FORMS}. If it comes as premises, say so with --input."
            yield Finding("never-fires", "problem", message, remedy, list(statements)[:_MOST_CITED])
            continue
        if usage.tables and signature in negated and not (usage.is_stated(signature) or usage.is_declared(signature)):
            message = f"No table, fact or rule gives {name}, so a verdict that rests on its absence is unknown."
            remedy = f"Add its table. If there are no such facts, add the line: closed {name}"
            yield Finding("no-source", "problem", message, remedy, list(statements)[:_MOST_CITED])
            continue
        if not usage.is_stated(signature):
            effect = "these rules can never fire" if signature in needed else "it never holds"
            message = f"Nothing states or concludes {name}, so {effect} unless a premise gives it."
        elif signature not in supplied and signature not in usage.kb.blanks.predicates:
            message = f"No fact starts the rules for {name}, so they can never fire unless a premise does."
        else:
            continue
        severity = problem_if(signature in needed and usage.fact_counts and not usage.is_declared(signature))
        remedy = f"Add the facts. If they come as premises, say so with --input {name.rpartition('/')[0]}."
        yield Finding("never-fires", severity, message, remedy, list(statements)[:_MOST_CITED])


def _asked_for(clause: Clause) -> Iterator[Atom]:
    yield from conditions_of(clause)
    for constraint in clause.constraints:
        if isinstance(constraint, Absent):
            exception = constraint.body.body if isinstance(constraint.body, Exists) else constraint.body
            if isinstance(exception, Atom):
                yield exception


def unstated_values(usage: KbUsage) -> Iterator[Finding]:
    """Report a name in a condition that no fact has, where facts supply that argument."""
    concluded = {arg for atoms in usage.concluded.values() for atom in atoms for arg in atom.args}
    wanted: dict[str, tuple[Slot, Statement]] = {}
    for clause in usage.rules:
        for slot, arg in (each for atom in _asked_for(clause) for each in slots_of(atom)):
            if isinstance(arg, str) and arg not in usage.slots and arg not in concluded and slot in usage.columns:
                wanted.setdefault(arg, (slot, clause.statement))
    names = (value for value in usage.in_time(usage.slots) if isinstance(value, str))
    meant = {name: other for name, other in typo_pairs(wanted, names) if other in usage.columns[wanted[name][0]]}
    for name, (slot, rule) in wanted.items():
        other = meant.get(name)
        yield Finding(
            "never-fires",
            problem_if(other),
            f"No fact has {show_value(name)} as {usage.describe(slot)}, so this condition is never met.",
            f"Write {show_value(other)}, or state a fact with it." if other else "Check the spelling, or add facts.",
            [rule, *(usage.cite_value(slot, other) if other else ())],
        )
