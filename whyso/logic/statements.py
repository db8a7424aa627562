"""Statements: a formula or declaration, with where it came from."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from whyso.logic.formulas import Atom, Formula


@dataclass(frozen=True, slots=True)
class Declaration:
    """`closed p/2` or `unique p/2`. The atom has a distinct variable in each place."""

    kind: Literal["closed", "unique"]
    atom: Atom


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

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.origin == "kb" else self.origin
