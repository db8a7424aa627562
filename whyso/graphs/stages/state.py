"""The three-stage graph's state. It is plain JSON, and holds neither the KB nor a model."""

from typing import Annotated, Any, NotRequired

from langgraph.channels import EphemeralValue
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict


class StagesInput(TypedDict):
    # Each lasts one step, or the thread's next question would inherit what it omits, even from a run that failed.
    query: Annotated[str, EphemeralValue]
    """In logic or English."""
    premises: NotRequired[Annotated[list[str], EphemeralValue]]
    """What the caller vouches for."""
    assumed: NotRequired[Annotated[list[str], EphemeralValue]]
    """What a model supplied."""
    context: NotRequired[Annotated[str | None, EphemeralValue]]
    given: NotRequired[Annotated[Any, SkipJsonSchema(), EphemeralValue]]
    """Refused: `ask` trusts its `given` and a tool does not, so either could be meant."""


class ReviewDecision(TypedDict):
    statement: str
    kind: str
    accepted: bool


class StagesOutput(TypedDict):
    answer: dict[str, Any]
    decisions: list[ReviewDecision]


class Asked(TypedDict):
    """The question as the reviews so far have left it."""

    query: str
    given: list[str]
    assumed: list[str]
    rejected: list[str]
    context: str | None
    reading: dict[str, Any] | None


class StagesState(StagesInput, StagesOutput):
    asked: Asked
    progress: dict[str, Any] | None
    """What the last stage left for the next, so that none repeats a search. None once the question is settled."""
    reviews: int
