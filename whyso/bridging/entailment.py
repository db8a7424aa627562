"""What the prover asks of an entailment model. It is handed one, and imports none."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from whyso.deadline import Deadline


class Judgement(NamedTuple):
    """Probabilities. What is left of 1 is "neither"."""

    entails: float
    contradicts: float


@runtime_checkable
class Entailment(Protocol):
    @property
    def name(self) -> str: ...

    def judge(self, pairs: Sequence[tuple[str, str]], deadline: Deadline) -> list[Judgement]:
        """For each pair of sentences: does the second follow from the first?"""

    def nearest(self, sentence: str, candidates: Sequence[str], most: int, deadline: Deadline) -> list[int]:
        """The positions of the `most` closest in meaning, or of all if it cannot tell. Far cheaper than `judge`."""
