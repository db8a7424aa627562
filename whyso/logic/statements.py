"""Statements: a formula or declaration, with where it came from."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from whyso.logic.formulas import (
    Absent,
    And,
    Atom,
    Compare,
    Forall,
    Formula,
    Implies,
    Not,
    Var,
    free_variables,
)

# As `!=`, except that a number and a date simply differ. Only `unique` uses it.
DIFFERS = "≠"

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
            differs = Compare(DIFFERS, value, other)
            rule = Implies(And((self.atom, differs)), Not(self.atom.with_args((*key, other))))
        return Forall(tuple(free_variables(rule)), rule)


@dataclass(frozen=True, slots=True)
class ForbiddenBridge:
    rule: Formula


@dataclass(frozen=True, slots=True)
class EmptyCell:
    """`empty amount(c7, _)`: a value that nobody filled in, so its absence proves nothing."""

    atom: Atom


Content: TypeAlias = Formula | Declaration | ForbiddenBridge | EmptyCell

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

    @property
    def formula(self) -> Formula | None:
        """What the statement says, if it says anything that a proof can use."""
        if isinstance(self.content, Declaration):
            return self.content.as_rule()
        return None if isinstance(self.content, ForbiddenBridge | EmptyCell) else self.content

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.origin == "kb" else self.file or self.origin
