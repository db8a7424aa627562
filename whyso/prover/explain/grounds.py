"""Every ground on which a claim fails: the rules that deny it, and the conditions that fail in the rules for it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, cast

from whyso.errors import BadValue, Undetermined
from whyso.logic.clauses import Clause, Witness, scopes_in, ways_to_prove
from whyso.logic.expressions import Context
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Compare,
    Formula,
    Or,
    Row,
    Signature,
    Value,
    ValueOf,
    Var,
    as_literal,
    conjoin,
    conjuncts,
    free_variables,
    negate,
    substitute,
)
from whyso.logic.statements import Declaration, Statement
from whyso.logic.values import OPPOSITE
from whyso.proof.evidence import Fact
from whyso.proof.steps import Step
from whyso.proof.verdict import CheckedProof
from whyso.proof.workings import CitedValue, Recorder, Working, work_out
from whyso.prover.explain.partial import PartialMatch, PartialMatcher
from whyso.prover.search.attempt import Proof, ProofAttempt
from whyso.prover.search.procedures import Procedure
from whyso.prover.search.trace import Trace

_STEPS = 150_000
_MOST_GROUNDS, _MOST_GOALS, _DEEPEST_CAUSE = 12, 300, 8
_SOMETHING = Var("?_")


@dataclass
class Obstacle:
    """One ground: a rule and what stops it, which is a false comparison, an exception or a missing fact."""

    rule: Statement
    condition: Formula
    # What the rule would have concluded. None for a condition of the query itself.
    goal: Formula | None = None
    # What is so instead: the comparison with its values, or the fact with another value.
    instead: Formula | None = None
    # For an exception: the proof that it applies, and that of the rule beneath which makes it apply.
    proof: Proof | None = None
    cause: Proof | None = None
    # The proof of a rule that denies the claim on this same ground.
    denial: Proof | None = None
    # For a comparison: the rule's match, and what the comparison computed and read.
    match: PartialMatch | None = None
    workings: Sequence[Working] = ()
    readings: Sequence[CitedValue] = ()
    totals: list[tuple[Aggregate, Sequence[Row], Value]] = field(default_factory=list)

    @property
    def values(self) -> Mapping[Var, Any]:
        return self.match.values if self.match else {}


def grounds_against(
    matcher: PartialMatcher, query: Formula, *, is_refuted: bool, known: Proof | None = None
) -> list[Obstacle]:
    """List the grounds, each once. A ground found before the step budget ends is still reported.

    `known` is the proof of the refutation, which need not be built again.
    """
    finder = _Finder(matcher, is_refuted, known)
    with matcher.within(_STEPS):
        finder.find(query)
    grounds = _merged(finder.failures, finder.denials)
    if not is_refuted and all(each.instead is None and each.proof is None for each in grounds):
        # Nothing blocks the claim. It only lacks facts, which the near proofs list.
        return []
    return grounds[:_MOST_GROUNDS]


def _merged(failures: list[Obstacle], denials: list[Proof]) -> list[Obstacle]:
    """Pair each denial with the failed condition that says the same, as `n > 75` does with a failed `n <= 75`."""
    grounds = []
    for denial in denials:
        shown = {step.conclusion for step in denial.steps} | {
            outcome(working) for step in denial.steps for working in step.workings if working.comparison
        }
        same = [each for each in failures if _is_shown_by(each, denial, shown)]
        failures = [each for each in failures if not _is_shown_by(each, denial, shown)]
        top = denial.steps[-1]
        alone = Obstacle(cast(Statement, top.statement), top.conclusion, proof=denial)
        grounds.append(replace(same[0] if same else alone, denial=denial))
    return grounds + failures


def _is_shown_by(failure: Obstacle, denial: Proof, shown: set[Formula]) -> bool:
    """Whether the denial's proof already shows this failure, so that the two are one ground."""
    if proof := failure.cause or failure.proof:
        return any(_key(step) == _key(proof.steps[-1]) for step in denial.steps)
    if failure.instead is not None:
        return failure.instead in shown
    return Absent(failure.condition) in shown or negate(failure.condition) in shown


def _key(step: Step) -> tuple[Formula, object]:
    return step.conclusion, step.statement and step.statement.content


def outcome(working: Working) -> Compare:
    """A comparison as it came out, such as `92 > 75` for `n <= 75`."""
    comparison = cast(Compare, working.comparison)
    symbol = comparison.operator if working.held else OPPOSITE[comparison.operator]
    return Compare(symbol, comparison.left if symbol.endswith("is") else working.left, working.right)


def _fact_of(formula: Formula) -> Fact | None:
    if (literal := as_literal(formula)) is None or free_variables(formula):
        return None
    return literal[0].signature(literal[1]), cast(Row, literal[0].args)


class _Finder:
    """Collects `denials` (proofs of the opposite) and `failures` (conditions that stop the rules for the claim)."""

    def __init__(self, matcher: PartialMatcher, is_refuted: bool, known: Proof | None) -> None:
        self._matcher, self._search, self._world = matcher, matcher.search, matcher.world
        self._is_refuted = is_refuted
        self._proofs = {_key(known.steps[-1]): known} if known and known.steps else {}
        self._found: set[Any] = set()
        self._goals: set[Fact] = set()
        self.failures: list[Obstacle] = []
        self.denials: list[Proof] = []

    def find(self, query: Formula) -> None:
        for fact in filter(None, map(_fact_of, map(negate, conjuncts(query)))) if self._is_refuted else ():
            self.denials += self._causes(fact, set())
        if self._is_refuted and not self._world.theory.rulebook.has_constraints:
            return
        self._explain(query)
        # A denial may rest on something that does not follow, and that has grounds of its own.
        for step in (step for denial in self.denials for step in denial.steps):
            if isinstance(step.conclusion, Absent) and not step.conclusion.besides_defaults:
                known = len(self.failures)
                self._explain(step.conclusion.body)
                self.failures[known:] = (each for each in self.failures[known:] if each.match or each.proof)

    # Rules that apply

    def _causes(self, fact: Fact, above: set[Fact]) -> list[Proof]:
        """Return one proof for each rule that derives the fact. A rule that only relays another is replaced by it."""
        if fact in above or len(above) > _DEEPEST_CAUSE:
            return []
        causes: dict[Any, Proof] = {}
        for procedure in self._world.theory.remembered(("each rule", fact[0]), lambda: self._each_rule(fact[0])):
            if found := self._proof_by(procedure, fact):
                for proof in self._with_rivals(found, above | {fact}):
                    causes.setdefault(_key(proof.steps[-1]), proof)
        return list(causes.values())

    def _proof_by(self, procedure: Procedure, fact: Fact) -> Proof | None:
        """Prove the fact by the procedure's one rule."""
        key = self._world.literal(*fact), cast(Clause, procedure.rules[0].clause).statement.content
        table = None if key in self._proofs else self._search.solve(procedure, fact[1], split_cases=False)
        if table and table.certain_rows():
            trace = Trace()
            number = trace.prove(self._search, table, fact[1])
            checked = CheckedProof(trace.steps, self._world, self._world.budget.deadline)
            self._proofs[key] = Proof(trace.steps, [number], checked=checked)
        return self._proofs.get(key)

    def _each_rule(self, signature: Signature) -> list[Procedure]:
        """Split a predicate's procedure into one procedure for each written rule."""
        procedure = self._world.theory.procedure(signature)
        return [
            procedure.variant([rule], with_facts=False)
            for rule in procedure.rules
            if rule.role == "written" and rule.clause and not isinstance(rule.clause.statement.content, Declaration)
        ]

    def _with_rivals(self, proof: Proof, above: set[Fact]) -> list[Proof]:
        """The proof, and those of the other rules that conclude one of its conditions."""
        top = proof.steps[-1]
        derived = [step for number in top.uses if (step := proof.steps[number]).kind == "rule"]
        facts = filter(None, (_fact_of(step.conclusion) for step in derived))
        if len(top.uses) == len(derived) == 1 and not (top.workings or top.because):
            return [each for fact in facts for each in self._causes(fact, above)] or [proof]
        used = set(map(_key, proof.steps))
        rivals = (each for fact in facts if fact[0] not in dict(above) for each in self._causes(fact, above))
        return [proof, *(each for each in rivals if _key(each.steps[-1]) not in used)]

    # Conditions that fail

    def _explain(self, formula: Formula) -> None:
        """Follow the rules for the formula downwards, through each condition that a rule could have concluded."""
        if fact := _fact_of(formula):
            pending = [fact]
        else:
            ways = ways_to_prove(formula, self._world.closed)
            pending = self._record_grounds(
                [match for way in ways for match in self._matcher.nearest(way, None, {})], None
            )
        has_constraints = self._world.theory.rulebook.has_constraints
        while pending and len(self._goals) < _MOST_GOALS:
            # Without constraints only a stored denial can block a rule, which is not worth a search of its own.
            if (goal := pending.pop(0)) not in self._goals and (has_constraints or self._matcher.has_matched(goal)):
                self._goals.add(goal)
                pending[:0] = self._record_grounds(self._matcher.concluding(goal), goal)

    def _record_grounds(self, matches: list[PartialMatch], goal: Fact | None) -> list[Fact]:
        """Note the grounds in the rules for one goal, and return the derived conditions that they lack."""
        world, derived = self._world, []
        for match in self._relevant(matches):
            blank = Obstacle(match.clause.statement, conjoin(()), goal and world.literal(*goal))
            for constraint in match.failed:
                assert not isinstance(constraint, Witness)
                if isinstance(constraint, Compare):
                    self._note_comparison(blank, constraint, match)
                elif not constraint.besides_defaults:
                    self._note_exception(blank, substitute(_as_written(constraint, match.clause), match.values).body)
            for signature, row in match.missing:
                if world.match(signature.opposite(), row):
                    self._note_exception(blank, world.literal(signature.opposite(), row))
                elif self._is_derived((signature, row)) and not match.is_invented(row):
                    derived.append((signature, row))
                else:
                    self._note_missing(blank, (signature, row), match)
        return derived

    def _is_derived(self, fact: Fact) -> bool:
        """Whether to explain a missing fact by its own rules. Not if they would only lack the same predicate again."""
        if not self._matcher.has_rules(fact[0]) or self._matcher.has_another_value(fact):
            return False
        if not self._world.theory.rulebook.has_constraints:
            return True
        matches = self._matcher.concluding(fact)
        lacks_itself = any(signature == fact[0] for match in matches for signature, _ in match.missing)
        return bool(matches) and (any(match.failed for match in matches) or not lacks_itself)

    def _relevant(self, matches: list[PartialMatch]) -> list[PartialMatch]:
        """Drop the rules that are about something else, such as the hotel limit for a meal, unless all are."""
        written = [each for each in matches if each.is_as_written and not _is_of_unique(each.clause)]
        written = [each for each in written if not self._wants_a_second_value(each)] or written
        fitting = [each for each in written if not any(map(self._has_a_rule_for_its_value, each.missing))]
        least = min((each.size for each in fitting or written), default=0)
        return [each for each in fitting or written if each.size == least or (fitting and not self._misses_topic(each))]

    def _wants_a_second_value(self, match: PartialMatch) -> bool:
        """Whether the match ignores a stored value that fails the rule, and invents another beside it."""
        made_up = ((signature, row) for signature, row in match.missing if match.is_invented(row[-1:]))
        return any(self._world.match(signature, (*row[:-1], None)) for signature, row in made_up)

    def _has_a_rule_for_its_value(self, fact: Fact) -> bool:
        """Whether the fact's key has another value, and some rule is written for that value."""
        signature, row = fact
        stated = {each[-1] for each in self._world.match(signature, (*row[:-1], None))} if len(row) > 1 else ()
        theory = self._world.theory

        def values_in_rules() -> set[Any]:
            clauses = theory.rulebook.clauses_with(signature.opposite())
            conditions = (each for clause in clauses for each in clause.conditions(clause.conclusion))
            return {atom.args[-1] for wanted, atom in conditions if wanted == signature}

        return bool(stated) and not theory.remembered(("values read", signature), values_in_rules).isdisjoint(stated)

    def _misses_topic(self, match: PartialMatch) -> bool:
        """Whether the match fails on what the rule is about: its first condition, a type, or a test for a constant."""
        conditions = list(match.clause.conditions(match.clause.conclusion))
        topics = {signature for at, (signature, atom) in enumerate(conditions) if atom.is_type or not at}
        return any(
            (signature in topics and not self._matcher.has_rules(signature))
            or (match.size > 1 and self._matcher.has_another_value((signature, row)))
            for signature, row in match.missing
        ) or any(isinstance(constraint, Compare) and constraint.operator == "=" for constraint in match.failed)

    def _add(self, ground: Obstacle, key: object) -> None:
        if key not in self._found:
            self._found.add(key)
            self.failures.append(ground)

    def _note_missing(self, blank: Obstacle, fact: Fact, match: PartialMatch) -> None:
        signature, row = fact
        condition = self._world.literal(signature, tuple(_SOMETHING if match.is_invented([v]) else v for v in row))
        stated = self._world.match(signature, (*row[:-1], None)) if self._matcher.has_another_value(fact) else ()
        instead = next((self._world.literal(signature, each) for each in stated), None)
        self._add(replace(blank, condition=condition, instead=instead), condition)

    def _note_exception(self, blank: Obstacle, exception: Formula) -> None:
        for part in exception.parts if isinstance(exception, Or) else [exception]:
            if (attempt := ProofAttempt(self._search, part)).rows:
                proof, fact = attempt.proof(attempt.rows[:1]), _fact_of(part)
                for cause in (self._causes(fact, set()) if fact else []) or [proof]:
                    ground = replace(blank, condition=exception, proof=proof, cause=cause)
                    self._add(ground, _key(cause.steps[-1]))

    def _note_comparison(self, blank: Obstacle, constraint: Compare, match: PartialMatch) -> None:
        if _is_internal(constraint.left) and _internal_variables(match.clause).get(constraint.left) is constraint.right:
            # The goal itself gave this computed argument a value, and the rule computes another.
            constraint = replace(constraint, left=match.values[constraint.left])
        written, bounds = _as_written(constraint, match.clause), self._search.bounds_for(constraint)
        tests = [*(_as_written(each, match.clause) for each in _feeding(constraint, match.clause)), written]
        workings, readings = work_out(tests, match.values, cast(Context, Recorder(bounds)))
        condition = substitute(written, match.values)
        is_computed = workings and workings[-1].comparison is written
        instead = outcome(workings[-1]) if is_computed else replace(condition, operator=OPPOSITE[constraint.operator])
        ground = replace(blank, condition=condition, instead=substitute(instead, match.values), match=match)
        ground.workings, ground.readings = workings if is_computed else (), readings
        for total in (each for test in tests for each in scopes_in(test) if isinstance(each, Aggregate)):
            with suppress(BadValue, Undetermined):
                found = bounds.totalled(total, match.values)
                ground.totals += [] if found.cited else [(total, found.members, found.value)]
        self._add(ground, (condition, tuple(readings)))


def _is_of_unique(clause: Clause) -> bool:
    return isinstance(content := clause.statement.content, Declaration) and content.kind == "unique"


def _feeding(constraint: Compare, clause: Clause) -> list[Compare]:
    """The equations that give the constraint's variables their values, as `m = n * 2` does for `m > 10`."""
    feeding: list[Compare] = []
    needed = set(free_variables(constraint))
    for each in reversed(clause.constraints):
        is_equation = isinstance(each, Compare) and each.operator == "=" and each is not constraint
        if is_equation and cast(Compare, each).left in needed and not _is_internal(cast(Compare, each).left):
            feeding.insert(0, cast(Compare, each))
            needed.update(free_variables(cast(Compare, each)))
    return feeding


def _is_internal(term: Any) -> bool:
    return isinstance(term, Var) and term.name.startswith("'")


def _as_written(constraint: Any, clause: Clause) -> Any:
    """Put back the terms, such as `fee(b)`, that clause form replaced by variables of its own."""
    terms = _internal_variables(clause)
    for _ in terms:
        constraint = substitute(constraint, terms)
    return constraint


def _internal_variables(clause: Clause) -> dict[Any, Any]:
    equations = (each for each in clause.constraints if isinstance(each, Compare) and each.operator == "=")
    arguments = {each.left: each.right for each in equations if _is_internal(each.left)}
    terms = (each.atom for each in clause.literals if each.is_term)
    return arguments | {atom.args[-1]: ValueOf(atom, atom.args[:-1]) for atom in terms}
