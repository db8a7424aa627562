"""What a method made of each case, and whether that was right.

A method returns an `Attempt`, the runner adds its cost to make a `CaseResult`, and a `GradedResult` compares that
with the case's label.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from whyso.evals.cases import SIDES, Case, Side

# Where the verdict, or the lack of one, came from.
Stage: TypeAlias = Literal[
    "input", "model", "timeout", "translation", "proof", "bridging", "search", "sampling", "vote", "call", "reply"
]


@dataclass(frozen=True, kw_only=True)
class ReasoningPath:
    """The statistics of one chain of thought or PACS path. Its text is kept elsewhere."""

    side: Side
    steps: int
    weight: int = 1
    closed_by_solver: bool = False
    # log2 of equation 11, before the first thought and after each.
    scores: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """A method's verdict on one case, with its statistics. It holds no text, so it can be published."""

    # A verdict of Whyso's, or `error`.
    verdict: str
    stage: Stage
    score: float | None = None
    paths: tuple[ReasoningPath, ...] = ()
    # Thoughts that were dropped, by cause.
    dropped: dict[str, int] = field(default_factory=dict)
    # A method's own figures, each summed over the cases under its name. A share is a part and its whole.
    counts: dict[str, int] = field(default_factory=dict)
    shares: dict[str, tuple[int, int]] = field(default_factory=dict)
    # Flags that make a wrong answer worse, such as "called verified". Wrong answers are counted under each.
    marks: dict[str, bool] = field(default_factory=dict)
    # The case lists its bindings, and the answer has others.
    has_other_bindings: bool = False


@dataclass(frozen=True, kw_only=True)
class CaseResult:
    """An attempt and its cost: one line of a run's `results.jsonl`. It holds no text from a case or a model."""

    case: str
    variant: str
    # A hash of all that the attempt depended on. A change to the case, prompt or settings runs it again.
    key: str
    attempt: Attempt
    prompt_tokens: int
    generated_tokens: int
    seconds: float

    @property
    def failed_to_run(self) -> bool:
        """Whether the attempt ended in an error or a timeout, and so is run again next time."""
        return self.attempt.verdict in ("error", "timeout")


Correctness: TypeAlias = Literal["right", "wrong", "abstained", "error"]
ALL = "all data sets"


@dataclass(frozen=True)
class GradedResult:
    """A result beside its case, which says whether it was right, and the method's reasoning in words."""

    case: Case
    variant: str
    result: CaseResult
    reasoning: str
    unknown_is_false: bool = False

    def agrees(self, side: Side) -> bool:
        """Whether this side is the expected one. With `unknown_is_false`, unknown also counts as false."""
        means_false = self.unknown_is_false and side == "unknown"
        return side == self.case.expected or (means_false and self.case.expected == "false")

    @property
    def judgement(self) -> Correctness:
        """How the verdict compares with the label. `abstained` is unknown where another side was expected."""
        if self.result.failed_to_run:
            return "error"
        side = SIDES[self.result.attempt.verdict]
        if self.result.attempt.has_other_bindings:
            return "wrong"
        return "right" if self.agrees(side) else "abstained" if side == "unknown" else "wrong"

    @property
    def is_right(self) -> bool:
        return self.judgement == "right"

    @property
    def mismatch(self) -> str:
        """What was expected and what was given, for a result that is not right."""
        case, attempt, first_line = self.case, self.result.attempt, self.reasoning.partition("\n")[0]
        if case.call and not self.result.failed_to_run:
            return f"expected {'' if case.expected == 'true' else 'not '}{case.query}, got {first_line}"
        return first_line if attempt.has_other_bindings else f"expected {case.expected}, got {attempt.verdict}"

    @property
    def never_sampled(self) -> bool | None:
        """Whether no path reached the right answer. None where nothing was sampled."""
        attempt = self.result.attempt
        if attempt.stage not in ("sampling", "vote"):
            return None
        return not any(self.agrees(path.side) for path in attempt.paths)

    @property
    def failed_at(self) -> Stage | None:
        """The stage to blame if the result is not right, or else None."""
        if self.is_right:
            return None
        stage = self.result.attempt.stage
        # A vote cannot elect an answer that no path reached.
        return "sampling" if stage == "vote" and self.never_sampled else stage


@dataclass(frozen=True)
class Evaluation:
    """The cases and variants of a run, and a graded result for each pair that has been run."""

    cases: list[Case]
    # By label: the method, model, prompt versions and hashes, and settings.
    variants: dict[str, dict[str, Any]]
    outcomes: list[GradedResult]

    @property
    def datasets(self) -> list[str]:
        """The names of the data sets, followed by `ALL` if there are several."""
        names = sorted({case.dataset for case in self.cases})
        return [*names, ALL] if len(names) > 1 and ALL not in names else names

    @property
    def not_run(self) -> int:
        """How many pairs of case and variant have no result yet."""
        return len(self.cases) * len(self.variants) - len(self.outcomes)

    def of(self, variant: str, dataset: str = ALL) -> list[GradedResult]:
        """Return the graded results of the variant with this label, in one data set or in all."""
        return [each for each in self.outcomes if each.variant == variant and dataset in (ALL, each.case.dataset)]
