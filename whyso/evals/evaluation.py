"""The outcomes of a run: each result judged against its case's label."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from whyso.evals.attempt import Result, Stage
from whyso.evals.cases import SIDES, Case, Side

Judgement: TypeAlias = Literal["right", "wrong", "abstained", "error"]
ALL = "all data sets"


@dataclass(frozen=True)
class Outcome:
    case: Case
    variant: str
    result: Result
    reasoning: str
    unknown_is_false: bool = False

    def agrees(self, side: Side) -> bool:
        means_false = self.unknown_is_false and side == "unknown"
        return side == self.case.expected or (means_false and self.case.expected == "false")

    @property
    def judgement(self) -> Judgement:
        if self.result.failed_to_run:
            return "error"
        side = SIDES[self.result.attempt.verdict]
        return "right" if self.agrees(side) else "abstained" if side == "unknown" else "wrong"

    @property
    def is_right(self) -> bool:
        return self.judgement == "right"

    @property
    def never_sampled(self) -> bool | None:
        """Whether no path reached the right answer. None where nothing was sampled."""
        attempt = self.result.attempt
        if attempt.stage not in ("sampling", "vote"):
            return None
        return not any(self.agrees(path.side) for path in attempt.paths)

    @property
    def failed_at(self) -> Stage | None:
        if self.is_right:
            return None
        stage = self.result.attempt.stage
        # A vote cannot elect an answer that no path reached.
        return "sampling" if stage == "vote" and self.never_sampled else stage


@dataclass(frozen=True)
class Evaluation:
    cases: list[Case]
    # By label: the method, model, prompt versions and hashes, and settings.
    variants: dict[str, dict[str, Any]]
    outcomes: list[Outcome]

    @property
    def datasets(self) -> list[str]:
        """Each data set and, if there are several, `ALL`."""
        names = sorted({case.dataset for case in self.cases})
        return [*names, ALL] if len(names) > 1 and ALL not in names else names

    @property
    def not_run(self) -> int:
        return len(self.cases) * len(self.variants) - len(self.outcomes)

    def of(self, variant: str, dataset: str = ALL) -> list[Outcome]:
        return [each for each in self.outcomes if each.variant == variant and dataset in (ALL, each.case.dataset)]
