"""Statements: a formula or declaration, with where it came from."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from whyso.logic.formulas import (
    Absent,
    And,
    Atom,
    Compare,
    Expression,
    Forall,
    Formula,
    Implies,
    Not,
    Rival,
    Var,
    atoms,
    conjoin,
    free_variables,
    walk,
)

# As `!=`, except that a number and a date simply differ. Only `unique` uses it.
DIFFERS = "≠"
# Holds of a `unique` fact if doubtful data could give it no other value. Only the prover uses it.
IS_ONLY_VALUE = "is the only value"

# closed  what cannot be derived is false
# unique  the last argument has one value for the others
# exact   names that look alike are different things
# column  a yes/no column: a thing with no fact either way has a missing value
DeclarationKind: TypeAlias = Literal["closed", "unique", "exact", "column"]


@dataclass(frozen=True, slots=True)
class Declaration:
    """A statement about a predicate, such as `closed p/2`. The atom has a distinct variable in each place."""

    kind: DeclarationKind
    atom: Atom

    def as_rule(self) -> Formula | None:
        """The rule that `closed` or `unique` stands for. The other kinds only change what is in doubt."""
        if self.kind in ("exact", "column"):
            return None
        if self.kind == "closed":
            rule = Implies(Absent(self.atom), Not(self.atom))
        else:
            *key, value = self.atom.args
            other = Var("?other")
            refuted = self.atom.with_args((*key, other))
            rule = Implies(And((self.atom, Compare(DIFFERS, value, Rival(refuted)))), Not(refuted))
        return Forall(tuple(free_variables(rule)), rule)


@dataclass(frozen=True, slots=True)
class ForbiddenBridge:
    rule: Formula


@dataclass(frozen=True, slots=True)
class EmptyCell:
    """`empty amount(c7, _)`: a value that nobody filled in, so its absence proves nothing."""

    atom: Atom


@dataclass(frozen=True, slots=True)
class Constant:
    """`const LIMIT = 75`"""

    name: str
    value: Expression


Effect: TypeAlias = Literal["permit", "forbid", "confirm"]
EVERY_TOOL = "*"


@dataclass(frozen=True, slots=True)
class ActionRule:
    """`permit call refund if CONDITION`. The rule applies if some values of the condition's variables satisfy it."""

    effect: Effect
    tools: tuple[str, ...]
    condition: Formula

    def conclusion(self, tool: str) -> Atom:
        return Atom(f"{self.effect} call", (tool,), f"{self.effect} call")

    def as_rule(self) -> Formula:
        """The same as an ordinary rule, so that a proof can cite it and the checker replay it."""
        rule = Implies(self.condition, conjoin(map(self.conclusion, self.tools)))
        return Forall(variables, rule) if (variables := tuple(free_variables(rule))) else rule


# What only a KB file may say.
Directive: TypeAlias = Declaration | ForbiddenBridge | EmptyCell | Constant | ActionRule
Content: TypeAlias = Formula | Directive
_DIRECTIVES = frozenset(get_args(Directive))

# `premise` is trusted. `assumption` is whatever a model made or an agent passed in.
Origin: TypeAlias = Literal["kb", "premise", "assumption"]


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    content: Content
    text: str
    file: str = ""
    line: int = 0
    comment: str = ""
    origin: Origin = "kb"
    score: float = 1.0
    # What `not` or `\+` negates in a `:-` body. Only the KB can tell whether it is closed.
    negated_as_failure: tuple[Atom, ...] = ()
    # A premise from the host's records. Like a KB, those may say more than any rule reads.
    is_record: bool = False
    # A premise that was written as `orders[A1].paid`, so that its fact takes the place of that cell.
    sets_a_field: bool = False
    # The pieces of its `because` text: words, and the expressions between braces.
    because: tuple[Expression, ...] = ()
    # Names written without quotes. Each may be a constant, or a variable or number that was mistyped.
    bare_names: frozenset[str] = frozenset()

    # What it says, if it says anything that a proof can use.
    formula: Formula | None = field(init=False, repr=False)

    def __post_init__(self) -> None:
        content = self.content
        formula = content if type(content) not in _DIRECTIVES else None
        object.__setattr__(
            self, "formula", content.as_rule() if isinstance(content, (Declaration, ActionRule)) else formula
        )

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.origin == "kb" and self.line else self.file or self.origin


def defaulted_predicate(statement: Statement) -> Atom | None:
    """The predicate to which a `default` statement gives a value. None for any other statement."""
    if statement.text.startswith("default") and (formula := statement.formula):
        for node in walk(formula):
            if isinstance(node, Absent) and node.besides_defaults:
                return next(atoms(node))
    return None
