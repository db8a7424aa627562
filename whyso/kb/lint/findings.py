"""What a check reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from whyso.logic.statements import Statement

Kind: TypeAlias = Literal[
    "conflict",
    "expected-answer",
    "two-arities",
    "similar-predicates",
    "similar-names",
    "misspelt-variable",
    "never-fires",
    "overlap",
    "gap",
    "no-conclusion",
    "unprovable-negation",
    "undecided",
    "no-source",
    "no-table",
    "no-field",
    "no-value",
    "unused-declaration",
    "type-clash",
    "loading",
    "draft",
    "index",
    "unknown-tool",
    "unknown-argument",
    "unknown-value",
    "unnamed-tool",
    "negative-amount",
]
# A problem fails the check. A note is something that a sound KB may well have.
Severity: TypeAlias = Literal["problem", "note"]


@dataclass(frozen=True)
class Finding:
    """One likely mistake, with its remedy and the statements involved."""

    kind: Kind
    severity: Severity
    message: str
    remedy: str
    statements: Sequence[Statement] = ()
    """The statement most likely to need the edit comes first."""


def problem_if(is_wrong: object) -> Severity:
    return "problem" if is_wrong else "note"
