"""Rules that can never fire, and rules that cannot fire yet."""

from collections.abc import Iterator

from whyso.kb.lint.findings import Finding, problem_if
from whyso.kb.lint.typos import typo_pairs
from whyso.kb.lint.usage import KbUsage, Slot, conditions_of, slots_of
from whyso.kb.pitfalls import our_spelling
from whyso.logic.clauses import Clause, scopes_in
from whyso.logic.formulas import Absent, Atom, Compare, Exists, Signature, Value, Var, atoms
from whyso.logic.hints import TEXT_TEST_FORMS
from whyso.logic.printer import show_value
from whyso.logic.statements import Statement

_MIRRORED = {"<": ">", "<=": ">=", "=": "=", "!=": "!=", ">=": "<=", ">": "<"}
_MOST_CITED = 3


def bounds_of(clause: Clause) -> Iterator[tuple[Var, str, Value]]:
    """Yield each comparison of a variable with a constant, the variable first."""
    for test in (each for each in clause.constraints if isinstance(each, Compare) and each.operator in _MIRRORED):
        if isinstance(test.left, Var) and isinstance(test.right, Value):
            yield test.left, test.operator, test.right
        elif isinstance(test.left, Value) and isinstance(test.right, Var):
            yield test.right, _MIRRORED[test.operator], test.left


def tautologies(usage: KbUsage) -> Iterator[Finding]:
    """Report the statements that have no clauses, since clause form drops what is true whatever the facts."""
    for statement in (each for each in usage.atoms if not usage.clauses.get(each)):
        message = "This rule can never fire: its conditions contradict each other, or it concludes one of them."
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
