"""The three-stage graph's state. It is plain JSON, and holds neither the KB nor a model."""

from typing import Any, NotRequired

from typing_extensions import TypedDict


class Question(TypedDict):
    query: str
    """In logic or English."""
    premises: NotRequired[list[str]]
    """What the caller vouches for."""
    assumed: NotRequired[list[str]]
    """What a model supplied."""
    context: NotRequired[str | None]


class Decision(TypedDict):
    statement: str
    kind: str
    accepted: bool


class Outcome(TypedDict):
    answer: dict[str, Any]
    decisions: list[Decision]


class Asked(TypedDict):
    """The question as the reviews so far have left it."""

    query: str
    given: list[str]
    assumed: list[str]
    rejected: list[str]
    context: str | None
    reading: dict[str, Any] | None


class State(Question, Outcome):
    asked: Asked
    reviews: int
