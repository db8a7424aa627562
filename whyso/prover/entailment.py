"""The interface of an entailment model. `whyso.models.entailment` has the implementations."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from whyso.deadline import Deadline


class Judgement(NamedTuple):
    """The probabilities that a second sentence follows from a first, and that it contradicts it."""

    entails: float
    contradicts: float


@runtime_checkable
class Entailment(Protocol):
    """A model that judges whether one sentence follows from another."""

    @property
    def name(self) -> str: ...

    def judge(self, pairs: Sequence[tuple[str, str]], deadline: Deadline) -> list[Judgement]:
        """Judge for each pair of sentences whether the second follows from the first."""

    def nearest(self, sentence: str, candidates: Sequence[str], most: int, deadline: Deadline) -> list[int]:
        """Return the positions of the `most` candidates closest in meaning, or of all if it cannot tell.

        This shortlists sentences for `judge`, and is far cheaper.
        """
