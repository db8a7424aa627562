"""The theory: a KB's rules compiled for search, with one procedure for each signed predicate.

Every clause is used in every direction, which is unit-resulting hyperresolution. Clauses with negation as failure are
different: they run forward only, and what they conclude never feeds a contrapositive.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain

from whyso.deadline import Deadline
from whyso.kb.base import KnowledgeBase
from whyso.kb.relation import NO_FACTS
from whyso.kb.rulebook import Rulebook
from whyso.logic.clauses import MEASURED, UNUSED, Clause, Literal, only_value, ways_to_prove
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    And,
    Compare,
    Exists,
    Formula,
    Not,
    Rival,
    Signature,
    Term,
    Var,
    atoms,
    conjoin,
    conjuncts,
    free_variables,
)
from whyso.logic.statements import IS_ONLY_VALUE, Declaration, Statement
from whyso.proof.program import Program
from whyso.prover.search.grades import CERTAIN, Caveat, Grade, grade_of
from whyso.prover.search.procedures import Goal, Procedure, Role, Rule, domain_procedure


class Theory(Program):
    """A program with a procedure for each literal. All questions and threads share one."""

    def __init__(
        self,
        kb: KnowledgeBase,
        rulebook: Rulebook,
        derivable: set[Signature],
        bridges: Iterable[Statement] = (),
    ) -> None:
        super().__init__(kb, rulebook, derivable)
        self.bridges = frozenset(bridges)
        heads = (clause.conclusion for clause in rulebook.defeasible)
        self.from_absence: set[Signature] = set()
        self.spread(self.from_absence, [head.signature for head in heads if head], self._written_conclusion)
        self.domain = domain_procedure(rulebook.witnesses)
        self._procedures: dict[tuple[Signature, bool, bool], Procedure] = {}
        # relevance.py notes here which literals can need a case split.
        self.needs_cases: dict[Signature, bool] = {}

    @classmethod
    def of(cls, kb: KnowledgeBase) -> "Theory":
        theory = cls(kb, kb.rulebook, set())
        columns = (each for column in kb.rulebook.columns for each in (column, column.opposite()))
        return theory.grown(chain(kb.relations, kb.blanks.signatures, columns), kb.rulebook.own_clauses)

    def with_facts(self, signatures: Iterable[Signature]) -> "Theory":
        """Return a theory in which these literals are derivable too, because premises state them."""
        if not (new := frozenset(signatures) - self.derivable):
            return self
        return self.remembered(
            new, lambda: Theory(self.kb, self.rulebook, set(self.derivable), self.bridges).grown(new, ())
        )

    def with_rules(
        self, statements: Sequence[Statement], deadline: Deadline | None = None, *, bridges: bool = False
    ) -> "Theory":
        """Return a theory that also has these premises, or with `bridges` these assumed rules."""
        rulebook = Rulebook(statements, self.rulebook, deadline)
        if not bridges:
            rulebook.validate(statements)
        theory = Theory(self.kb, rulebook, set(self.derivable), statements if bridges else ())
        return theory.grown((), rulebook.own_clauses)

    def _written_conclusion(self, clause: Clause) -> Iterator[Signature]:
        head = clause.conclusion
        if head and any(signature in self.from_absence for signature, _ in clause.conditions(head)):
            yield head.signature

    def procedure(self, signature: Signature, *, classical: bool = False, disputing: bool = False) -> Procedure:
        """Return the procedure for a signed predicate.

        With `classical`, it uses no negation as failure. `disputing` is for denying a step of a proof, and leaves out
        the contrapositives that `_is_remote` picks.
        """
        rulebook, uses_absence = self.rulebook, not classical and signature in self.from_absence
        key = signature, uses_absence, disputing and not signature.positive and bool(rulebook.unique or rulebook.closed)
        if (procedure := self._procedures.get(key)) is None:
            procedure = Procedure(
                lambda: list(self._rules(*key)),
                self.domain,
                signature=signature,
                facts=self.kb.relations.get(signature, NO_FACTS),
                uses_absence=uses_absence,
                is_well_moded=partial(self.is_well_moded, signature),
            )
            procedure = self._procedures.setdefault(key, procedure)
        return procedure

    def _rules(self, signature: Signature, uses_absence: bool, disputing: bool) -> Iterator[Rule]:
        """Yield a rule for each direction of a clause that concludes this literal and could fire."""
        # For a closed predicate, negation as failure already gives all that a contrapositive could, barring a conflict.
        is_absence = uses_absence and not signature.positive and signature.opposite() in self.rulebook.closed
        for clause in self.rulebook.clauses_with(signature):
            for literal in clause.literals:
                if literal.signature != signature:
                    continue
                written = literal is clause.conclusion
                # The rule of `unique` is its own contrapositive.
                is_one_way = clause.defeasible or isinstance(clause.statement.content, Declaration)
                if (is_one_way and not written) or (clause.defeasible and not uses_absence):
                    continue
                if not written and (self._is_remote(clause, literal) if disputing else is_absence):
                    continue
                goals = self._goals(clause, literal, classical=not (written and uses_absence), disputing=disputing)
                if goals is not None:
                    role: Role = "written" if written else "contrapositive"
                    yield Rule(literal.atom.args, goals, clause.constraints, clause, role, self._grade(clause))

    def _is_remote(self, clause: Clause, condition: Literal) -> bool:
        """Whether this contrapositive would only blame a condition for a `unique` conflict in the rule's head.

        If a customer has two totals, the conflict is about the total, and not about each rate that went into one.
        """
        if (
            (head := clause.conclusion) is None
            or not head.signature.positive
            or head.signature.opposite() in self._denied
        ):
            return False
        is_fixed = not clause.constraints and set(free_variables(head.atom)) <= set(condition.atom.args)
        return self.rulebook.is_horn and not is_fixed

    @cached_property
    def _denied(self) -> set[Signature]:
        """The negative literals that facts or rules state, or lead back to, without the help of `unique`."""

        def negative_literals(clause: Clause) -> list[Signature]:
            is_rule = not isinstance(clause.statement.content, Declaration)
            return [each.signature for each in clause.literals if is_rule and not each.signature.positive]

        denials = (
            each for each in self.rulebook.all_clauses() if not (each.conclusion and each.conclusion.signature.positive)
        )
        seeds = [each for each in self.kb.relations if not each.positive]
        denied: set[Signature] = set()
        self.spread(
            denied, seeds + [each for clause in denials for each in negative_literals(clause)], negative_literals
        )
        return denied

    def _goals(
        self, clause: Clause, head: Literal | None, *, classical: bool, disputing: bool = False
    ) -> tuple[Goal, ...] | None:
        """Turn the clause's conditions into goals. None if one of them can never be derived."""
        conditions = list(clause.conditions(head))
        if not all(signature in self.derivable for signature, _ in conditions):
            return None
        return tuple(
            Goal(self.procedure(signature, classical=classical, disputing=disputing), atom.args)
            for signature, atom in conditions
        )

    def _grade(self, clause: Clause) -> Grade:
        if clause.statement not in self.bridges:
            return CERTAIN
        concludes_type = clause.conclusion is not None and clause.conclusion.atom.predicate in self.kb.types
        return grade_of(
            Caveat("type" if concludes_type else "predicate", clause.statement.text, clause.statement.score)
        )

    def violations(self, clause: Clause) -> Procedure | None:
        """Build the procedure that finds the instances of the clause in which every literal is false."""
        if (goals := self._goals(clause, None, classical=False)) is None:
            return None
        rule = Rule(tuple(clause.variables()), goals, clause.constraints, clause, "contrapositive")
        return Procedure(lambda: [rule], self.domain)

    def with_idle_rules(self) -> "Theory":
        """Return a theory that keeps the rules that cannot fire, so that a search shows which goals they lack."""
        rulebook: Rulebook | None = self.rulebook
        wanted: list[Signature] = []
        while rulebook:
            for clause in rulebook.own_clauses:
                wanted += (each.signature.opposite() for each in clause.literals if not each.concluded)
            rulebook = rulebook.parent
        return self.with_facts(wanted)

    def question(self, formula: Formula, variables: tuple[Var, ...], optional: tuple[Var, ...] = ()) -> Procedure:
        """Build the procedure that finds the values of `variables` for which the formula holds."""
        ways = ways_to_prove(formula, self.rulebook.closed)
        denied = formula.body if isinstance(formula, Not) else None
        if isinstance(denied, Exists) and (condition := only_value(denied, self.rulebook.unique)):
            rest = conjoin(part for part in conjuncts(denied.body) if part is not condition)
            alone = Compare(IS_ONLY_VALUE, Rival(condition), condition.args[-1])
            ways += ways_to_prove(Exists(denied.variables, And((condition, Not(rest), alone))), self.rulebook.closed)
        rules = [
            Rule(_solution(way, variables, optional), goals, way.constraints, way)
            for way in ways
            if (goals := self._goals(way, None, classical=False)) is not None
        ]
        uses_absence = any(
            way.defeasible or any(signature in self.from_absence for signature, _ in way.conditions(None))
            for way in ways
        )
        return Procedure(lambda: rules, self.domain, question=(formula, variables), uses_absence=uses_absence)

    def members(self, scope: Absent | Aggregate) -> Procedure:
        """Build the procedure that solves an exception or total. Rows have shared variables, then local ones."""

        def make() -> Procedure:
            if isinstance(scope, Absent):
                return self.question(scope.body, tuple(free_variables(scope)))
            # A proof of the total cites the facts behind its term too.
            valued = [Compare("=", MEASURED, scope.term)] if any(atoms(scope.term)) else []
            variables = (*free_variables(scope), *scope.variables)
            return self.question(conjoin([scope.body, *valued]), variables, scope.variables)

        return self.remembered(("members", id(scope)), lambda: (self.remembered(("members", scope), make), scope))[0]


def _solution(way: Clause, variables: tuple[Var, ...], optional: tuple[Var, ...]) -> tuple[Term, ...]:
    """Build the head for one disjunct. A total's variable that it lacks is `UNUSED`, to avoid duplicate members."""
    unused = set(optional).difference(way.variables()) if optional else ()
    return tuple(UNUSED if variable in unused else variable for variable in variables)
