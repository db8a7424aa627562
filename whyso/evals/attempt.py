"""What a method makes of one case: figures that can be published, and text that may not be."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from whyso.evals.cases import Side

# Where the verdict, or the lack of one, came from.
Stage: TypeAlias = Literal[
    "input", "model", "timeout", "translation", "proof", "bridging", "search", "sampling", "vote", "call", "reply"
]


@dataclass(frozen=True, kw_only=True)
class Path:
    """One line of reasoning, without its words."""

    side: Side
    steps: int
    weight: int = 1
    closed_by_solver: bool = False
    # log2 of equation 11, before the first thought and after each.
    scores: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Attempt:
    # A verdict of Whyso's, or `error`.
    verdict: str
    stage: Stage
    score: float | None = None
    paths: tuple[Path, ...] = ()
    # Thoughts that were dropped, by cause.
    dropped: dict[str, int] = field(default_factory=dict)
    # A method's own figures, each summed over the cases under its name. A share is a part and its whole.
    counts: dict[str, int] = field(default_factory=dict)
    shares: dict[str, tuple[int, int]] = field(default_factory=dict)
    # What would make this answer worse if it is wrong. Wrong answers are counted under each name.
    marks: dict[str, bool] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Result:
    """One line of a run's `results.jsonl`. It holds no text from a case or a model."""

    case: str
    variant: str
    # Of everything that the attempt depended on. A change to the case, prompt or settings runs it again.
    key: str
    attempt: Attempt
    prompt_tokens: int
    generated_tokens: int
    seconds: float

    @property
    def failed_to_run(self) -> bool:
        return self.attempt.verdict in ("error", "timeout")
