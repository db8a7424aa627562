"""Converts formulas to clause form, with Skolem terms for existential quantifiers.

A clause is a disjunction of literals under built-in constraints: if all the constraints hold, one literal is true.
`adult(x) & age(x, n) & n > 64 -> senior(x)` has the literals `~adult(x)`, `~age(x, n)` and `senior(x)`, and the
constraint `n > 64`. A "scope" is a constraint's nested goal: an exception (`Absent`) or a total (`Aggregate`).
"""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, product
from math import prod
from typing import Any, NamedTuple, TypeAlias

from whyso import limits
from whyso.errors import LimitError, WhysoError
from whyso.logic.formulas import (
    FALSE,
    Absent,
    Aggregate,
    And,
    Applied,
    Atom,
    Call,
    Compare,
    Exists,
    Expression,
    Field,
    Forall,
    Formula,
    Iff,
    Implies,
    Node,
    Not,
    Or,
    Signature,
    TableName,
    Term,
    Truth,
    ValueOf,
    Var,
    Xor,
    children,
    conjoin,
    conjuncts,
    free_variables,
    is_term,
    negate,
    rebuild,
    substitute,
    walk,
)
from whyso.logic.printer import INPUTS
from whyso.logic.statements import Statement
from whyso.logic.values import OPPOSITE

# The value of a total's variable in an alternative that lacks it. No user's name is empty.
UNUSED = ""
QUERY = Statement(FALSE, "the query", "query", origin="premise")


class Literal(NamedTuple):
    atom: Atom
    signature: Signature
    # As written, it is part of the conclusion and not of a condition.
    concluded: bool
    # It stands for a term such as `fee(b)`, so having no answer is a missing value.
    is_term: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Witness:
    """A Skolem term as a constraint: `variable` = f(`parameters`), for the variable `written` of `quantified`."""

    variable: Var
    quantified: Exists | Forall
    written: Var
    parameters: tuple[Var, ...]


Constraint: TypeAlias = Compare | Absent | Witness
_Part: TypeAlias = Literal | Compare | Absent


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    literals: tuple[Literal, ...]
    constraints: tuple[Constraint, ...]
    statement: Statement
    # It uses negation as failure or uses a predicate as a term, so it runs forward only.
    defeasible: bool

    @property
    def conclusion(self) -> Literal | None:
        """The literal that the rule concludes as written, if there is exactly one."""
        concluded = [literal for literal in self.literals if literal.concluded]
        return concluded[0] if len(concluded) == 1 else None

    @property
    def is_horn(self) -> bool:
        return sum(literal.signature.positive for literal in self.literals) <= 1

    @property
    def is_default(self) -> bool:
        return any(isinstance(constraint, Absent) and constraint.besides_defaults for constraint in self.constraints)

    def conditions(self, conclusion: Literal | None) -> Iterator[tuple[Signature, Atom]]:
        """Yield the body of the clause read as a rule for `conclusion`: the negation of every other literal."""
        return ((each.signature.opposite(), each.atom) for each in self.literals if each is not conclusion)

    def variables(self) -> list[Var]:
        found = [arg for literal in self.literals for arg in literal.atom.args if isinstance(arg, Var)]
        return list(dict.fromkeys(chain(found, *map(constraint_variables, self.constraints))))


def constraint_variables(constraint: Constraint) -> list[Var]:
    return (
        [constraint.variable, *constraint.parameters] if isinstance(constraint, Witness) else free_variables(constraint)
    )


def rests_on_absence(constraint: Constraint) -> bool:
    """Whether the constraint is non-monotonic, because it contains negation as failure or an aggregate."""
    return not isinstance(constraint, Witness) and any(
        isinstance(node, Absent | Aggregate) for node in walk(constraint)
    )


def written_name(variable: Var) -> str:
    """Return the author's name for a variable. Clause form adds primes where a statement binds one name twice."""
    return variable.name.rstrip("'")


def scopes_in(node: Node) -> Iterator[Absent | Aggregate]:
    """The outermost exceptions and totals."""
    if isinstance(node, Absent | Aggregate):
        yield node
    else:
        for child in children(node):
            yield from scopes_in(child)


def assignment(comparison: Compare, bound: Container[Var]) -> tuple[Var, Expression] | None:
    """If `m = n + 1` or `m in o.items` can bind a variable now, return that variable and its source."""
    if comparison.operator not in ("=", "in"):
        return None
    sides = [(comparison.left, comparison.right), (comparison.right, comparison.left)]
    for target, source in sides[: 2 if comparison.operator == "=" else 1]:
        if isinstance(target, Var) and target not in bound and all(each in bound for each in free_variables(source)):
            return target, source
    return None


def as_written(comparison: Compare) -> Node:
    """Return the comparison for display. For an equation that clause form invented, return only its expression."""
    is_ours = isinstance(comparison.left, Var) and comparison.left.name.startswith("'")
    return comparison.right if is_ours and comparison.operator == "=" else comparison


def narrowing(variable: Var, constraints: Iterable[Constraint], bound: Container[Var]) -> tuple[str, Expression] | None:
    """For `o in orders & o.user = u` with `u` known: the field and value by which to look the records up."""
    for constraint in constraints:
        if isinstance(constraint, Compare) and constraint.operator == "=" and not rests_on_absence(constraint):
            for path, value in ((constraint.left, constraint.right), (constraint.right, constraint.left)):
                if isinstance(path, Field) and path.base is variable and all(v in bound for v in free_variables(value)):
                    return path.name, value
    return None


def scans_a_table(test: Compare) -> bool:
    """Whether `x in c` goes through a whole table or its keys, and not just a list in one record."""
    source = test.right.args[0] if isinstance(test.right, Call) and test.right.args else test.right
    return test.operator == "in" and isinstance(source, TableName) and source.name not in INPUTS


def _is_comparison(formula: Formula) -> bool:
    if isinstance(formula, Not | And | Or):
        return all(_is_comparison(part) for part in children(formula))  # type: ignore[arg-type]
    return isinstance(formula, Compare)


def is_closed(formula: Formula, closed: Container[Signature]) -> bool:
    """Whether the closed-world assumption covers the formula, so that it is false if it cannot be derived.

    That holds for `closed` predicates, and for a search through a collection, whose items are all known.
    """
    match formula:
        case Atom():
            return formula.signature() in closed
        case Applied():
            return formula.atom.signature() in closed
        case And() | Or():
            parts = [part for part in formula.parts if not _is_comparison(part)]
            return bool(parts) and all(is_closed(part, closed) for part in parts)
        case Exists():
            parts = list(conjuncts(formula.body))
            ranges = any(isinstance(p, Compare) and p.operator == "in" and p.left in formula.variables for p in parts)
            is_decided = all(_is_comparison(part) or is_closed(_without_not(part), closed) for part in parts)
            return (ranges and is_decided) or is_closed(formula.body, closed)
    return False


def _without_not(formula: Formula) -> Formula:
    return formula.body if isinstance(formula, Not) else formula


def counterexample(formula: Formula, closed: Container[Signature]) -> Exists | None:
    """Turn `forall i (i in o.items -> i.price < 5)` into `exists i (i in o.items & ~(i.price < 5))`.

    The universal holds if that cannot be derived. Returns None unless the closed-world assumption covers it.
    """
    if not (isinstance(formula, Forall) and isinstance(rule := formula.body, Implies)):
        return None
    if not any(isinstance(part, Compare) and part.operator == "in" for part in conjuncts(rule.left)):
        return None
    example = Exists(formula.variables, conjoin([rule.left, negate(rule.right)]))
    return example if is_closed(example, closed) else None


def only_value(formula: Exists, unique: Container[Signature]) -> Atom | None:
    """Find a `unique` condition that fixes the variable, as `amount(C1, n)` in `exists n. amount(C1, n) & n < 5`."""
    for part in conjuncts(formula.body):
        if isinstance(part, Atom) and part.signature() in unique:
            *key, value = part.args
            if formula.variables == (value,) and Var not in map(type, key):
                return part
    return None


def clauses_of(statement: Statement, closed: Container[Signature] = ()) -> list[Clause]:
    """Convert a statement to clause form. Free variables count as universal, and keep their names."""
    formula = statement.formula
    if formula is None:
        return []
    if _clause_counts(formula)[0] > limits.CLAUSES_PER_STATEMENT:
        raise LimitError(
            f"{statement.place}: this statement has over {limits.CLAUSES_PER_STATEMENT:,} cases. "
            f"Give its parts names of their own, as in: part <-> a xor b\n    {statement.text[:120]}".rstrip()
        )
    return _Clausifier(statement, closed).clauses(formula)


def _clause_counts(formula: Formula) -> tuple[int, int]:
    """How many clauses the formula and its negation have, without building them."""
    match formula:
        case Not():
            negated, plain = _clause_counts(formula.body)
        case Forall() | Exists():
            plain, negated = _clause_counts(formula.body)
        case And() | Or():
            plains, negateds = zip(*map(_clause_counts, formula.parts), strict=True)
            is_and = isinstance(formula, And)
            plain, negated = (sum(plains), prod(negateds)) if is_and else (prod(plains), sum(negateds))
        case Implies() | Iff() | Xor():
            (left, not_left), (right, not_right) = _clause_counts(formula.left), _clause_counts(formula.right)
            plain, negated = not_left * right, left + not_right
            if not isinstance(formula, Implies):
                same, different = plain + left * not_right, left * right + not_left * not_right
                plain, negated = (same, different) if isinstance(formula, Iff) else (different, same)
        case _:
            plain = negated = 1
    ceiling = limits.CLAUSES_PER_STATEMENT + 1
    return min(plain, ceiling), min(negated, ceiling)


class _Clausifier:
    """Converts one statement. It tracks which literals the author wrote as conclusions."""

    def __init__(self, statement: Statement, closed: Container[Signature]) -> None:
        self._statement, self._closed = statement, closed
        self._times_bound: Counter[Var] = Counter()
        self._witnesses: dict[Var, Witness] = {}
        self._terms: dict[Node, Var] = {}

    def clauses(self, formula: Formula) -> list[Clause]:
        if not isinstance(formula, Forall):
            self._times_bound.update(free_variables(formula))
        candidates = map(self._clause, self._disjunctions(formula, True, True, {}))
        return [clause for clause in candidates if clause is not None]

    def _clause(self, parts: tuple[_Part, ...]) -> Clause | None:
        """Build a clause from one disjunction, and add the Skolem terms that it uses. None for a tautology."""
        parts = tuple(dict.fromkeys(parts))
        literals = tuple(part for part in parts if isinstance(part, Literal))
        if len(parts) > limits.CONDITIONS_PER_RULE + 1:
            raise LimitError(
                f"{self._statement.place}: a rule has at most {limits.CONDITIONS_PER_RULE} conditions. "
                "Split it into several rules"
            )
        true_atoms = {each.atom for each in literals if each.signature.positive}
        if any(each.atom in true_atoms for each in literals if not each.signature.positive):
            return None
        constraints: list[Constraint] = [part for part in parts if not isinstance(part, Literal)]
        defeasible = any(map(rests_on_absence, constraints)) or any(
            each.is_term or (each.signature in self._closed and not each.concluded) for each in literals
        )
        if self._witnesses:
            needed = Clause(literals, tuple(constraints), self._statement, defeasible).variables()
            for variable in needed:
                if witness := self._witnesses.get(variable):
                    constraints.append(witness)
                    needed += [each for each in witness.parameters if each not in needed]
        return Clause(literals, tuple(constraints), self._statement, defeasible)

    def _disjunctions(
        self, formula: Formula, positive: bool, concluded: bool, names: dict[Var, Var]
    ) -> list[tuple[_Part, ...]]:
        """Return the conjunctive normal form of the formula, or of its negation if not `positive`."""

        def part(inner: Formula, positive: bool, concluded: bool = concluded) -> list[tuple[_Part, ...]]:
            return self._disjunctions(inner, positive, concluded, names)

        def either(*sides: list[tuple[_Part, ...]]) -> list[tuple[_Part, ...]]:
            return [tuple(chain.from_iterable(choice)) for choice in product(*sides)]

        if isinstance(formula, Atom):
            atom = formula.with_args(names.get(arg, arg) if isinstance(arg, Var) else arg for arg in formula.args)
            return [(Literal(atom, atom.signature(positive), concluded),)]
        if positive and not concluded and is_closed(formula, self._closed):
            return [(Absent(substitute(formula, names)),)]
        if not (positive or concluded) and (example := counterexample(formula, self._closed)):
            return [(Absent(substitute(example, names)),)]
        needed: list[_Part] = []
        match formula:
            case Applied():
                atom = formula.atom.with_args(self._term(substitute(arg, names), needed) for arg in formula.args)
                return [(Literal(atom, atom.signature(positive), concluded), *needed)]
            case Truth():
                return [] if formula.value == positive else [()]
            case Not():
                return part(formula.body, not positive)
            case And() | Or():
                sides = [part(inner, positive) for inner in formula.parts]
                return list(chain(*sides)) if isinstance(formula, And) == positive else either(*sides)
            case Implies():
                left, right = part(formula.left, not positive, False), part(formula.right, positive)
                return either(left, right) if positive else left + right
            case Iff() | Xor():
                a, b = formula.left, formula.right
                if isinstance(formula, Iff) == positive:
                    return either(part(a, False, False), part(b, True)) + either(part(b, False, False), part(a, True))
                return either(part(a, True), part(b, True)) + either(part(a, False), part(b, False))
            case Forall() | Exists():
                return self._disjunctions(formula.body, positive, concluded, self._bind(formula, positive, names))
            case Compare():
                symbol = OPPOSITE[formula.operator] if positive else formula.operator
                comparison = self._without_terms(
                    substitute(Compare(symbol, formula.left, formula.right), names), needed
                )
                return [(*needed, comparison)]
            case Absent():
                if positive:
                    raise WhysoError(
                        f"{self._statement.place}: a rule with `unless` cannot be negated, asked about or be the "
                        "condition of another. State it alone: bird(x) -> flies(x) unless penguin(x)"
                    )
                return [(substitute(formula, names),)]

    def _fresh(self, expression: Node) -> Var:
        """The variable for a computed value. It is the clause's own, so a proof's binding leaves it out."""
        return self._terms.setdefault(expression, Var(f"'{len(self._terms)}"))

    def _term(self, argument: Expression, needed: list[_Part]) -> Term:
        """Name a computed argument by a variable, and add the condition that gives it its value."""
        if is_term(value := self._without_terms(argument, needed)):
            return value  # type: ignore[no-any-return]
        needed.append(Compare("=", self._fresh(argument), value))
        return self._fresh(argument)

    def _without_terms(self, node: Node, needed: list[_Part]) -> Any:
        """Replace each `fee(b)` by a variable v, and add the condition `fee(b, v)`."""
        if isinstance(node, ValueOf):
            atom = node.atom.with_args((*(self._term(arg, needed) for arg in node.args), self._fresh(node)))
            needed.append(Literal(atom, atom.signature(False), False, is_term=True))
            return atom.args[-1]
        return node if isinstance(node, Aggregate) else rebuild(node, lambda child: self._without_terms(child, needed))

    def _bind(self, formula: Forall | Exists, positive: bool, names: dict[Var, Var]) -> dict[Var, Var]:
        """Rename the quantifier's variables apart, and Skolemise them if it is existential in this polarity."""
        inner = dict(names)
        for variable in formula.variables:
            primes = self._times_bound[variable]
            self._times_bound[variable] += 1
            inner[variable] = renamed = Var(variable.name + "'" * primes) if primes else variable
            if isinstance(formula, Exists) == positive:
                parameters = tuple(names.get(each, each) for each in free_variables(formula))
                self._witnesses[renamed] = Witness(renamed, formula, variable, parameters)
        return inner


def ways_to_prove(formula: Formula, closed: Container[Signature], within: Statement = QUERY) -> list[Clause]:
    """Return the clauses of `formula -> false`. Each one's conditions are one way to prove the formula."""
    return clauses_of(replace(within, content=Implies(formula, FALSE)), closed)


# In `ways_to_satisfy`, these hold what a `count` counts, and what any other total is of.
COUNTED, MEASURED = Var("'counted"), Var("'measured")


def ways_to_satisfy(scope: Absent | Aggregate, closed: Container[Signature], within: Statement = QUERY) -> list[Clause]:
    """As `ways_to_prove`, for an exception or a total. A total's ways also compute its term."""
    if isinstance(scope, Absent):
        return ways_to_prove(scope.body, closed, within)
    term = Compare("=", COUNTED if scope.operator == "count" else MEASURED, scope.term)
    return ways_to_prove(conjoin([scope.body, term]), closed, within)
