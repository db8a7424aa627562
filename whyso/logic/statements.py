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


Content: TypeAlias = Formula | Declaration | ForbiddenBridge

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

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.origin == "kb" else self.origin
