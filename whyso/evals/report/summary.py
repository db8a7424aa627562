"""The figures of one variant, and the paired comparison of two."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from statistics import fmean
from typing import Any

from whyso.evals.folder import FORMAT
from whyso.evals.results import Evaluation, GradedResult
from whyso.stats import mcnemar_p_value, paired_difference_interval, wilson_interval

_BINS = 10


@dataclass(frozen=True)
class Bin:
    """Answers with about the same score, and how often they were right."""

    score: float
    accuracy: float
    answers: int


@dataclass(frozen=True)
class Share:
    """A count out of a whole, with its 95% Wilson interval."""

    part: int
    whole: int
    interval: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Figures:
    """The accuracy, cost and diagnosis of one variant on one data set. docs/evals.md defines each figure."""

    dataset: str
    variant: str
    cases: int
    right: int
    wrong: int
    abstained: int
    errors: int
    # Of all cases, so that a method gains nothing by abstaining.
    accuracy: float
    interval: tuple[float, float]
    # Means for one case.
    prompt_tokens: float
    generated_tokens: float
    seconds: float
    # Means over votes.
    path_length: float | None
    closed_by_solver: float | None
    never_sampled: float | None
    calibration: list[Bin]
    calibration_error: float | None
    failed_at: dict[str, int]
    dropped: dict[str, int]
    # What the method itself reports, summed over the cases.
    counts: dict[str, int]
    shares: dict[str, Share]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """How a variant differs from a baseline, on the cases that both have run."""

    dataset: str
    baseline: str
    variant: str
    cases: int
    # Cases that only the variant got right, and those that only the baseline did.
    gained: list[str]
    lost: list[str]
    difference: float
    interval: tuple[float, float]
    p_value: float


def figures(evaluation: Evaluation) -> list[Figures]:
    """Return the `Figures` of each variant on each data set, and on all together if there are several."""
    return [
        _figures(dataset, variant, outcomes)
        for dataset in evaluation.datasets
        for variant in evaluation.variants
        if (outcomes := evaluation.of(variant, dataset))
    ]


def comparisons(evaluation: Evaluation) -> list[Comparison]:
    """Return a `Comparison` for each pair of variants on each data set. The earlier variant is the baseline."""
    found = (
        _compare(evaluation, dataset, baseline, variant)
        for dataset in evaluation.datasets
        for baseline, variant in combinations(evaluation.variants, 2)
    )
    return [comparison for comparison in found if comparison]


def to_json(evaluation: Evaluation) -> dict[str, Any]:
    """Return the evaluation's figures, case ids and verdicts as JSON, with no text from a case or a model."""
    return {
        "format": FORMAT,
        "variants": evaluation.variants,
        "not_run": evaluation.not_run,
        "figures": [asdict(each) for each in figures(evaluation)],
        "comparisons": [asdict(each) for each in comparisons(evaluation)],
        "outcomes": [
            {
                "id": each.case.id,
                "dataset": each.case.dataset,
                "variant": each.variant,
                "expected": each.case.expected,
                "verdict": each.result.attempt.verdict,
                "score": each.result.attempt.score,
                "judgement": each.judgement,
                "failed_at": each.failed_at,
                "counts": _counts(each),
                "shares": each.result.attempt.shares,
                "generated_tokens": each.result.generated_tokens,
                "seconds": each.result.seconds,
            }
            for each in evaluation.outcomes
        ],
    }


def _figures(dataset: str, variant: str, outcomes: Sequence[GradedResult]) -> Figures:
    """Compute one variant's figures on one data set from its graded results."""
    counts = Counter(outcome.judgement for outcome in outcomes)
    results = [outcome.result for outcome in outcomes]
    votes = [path for result in results for path in result.attempt.paths for _ in range(path.weight)]
    bins = _calibration(outcomes)
    return Figures(
        dataset=dataset,
        variant=variant,
        cases=len(outcomes),
        right=counts["right"],
        wrong=counts["wrong"],
        abstained=counts["abstained"],
        errors=counts["error"],
        accuracy=counts["right"] / len(outcomes),
        interval=wilson_interval(counts["right"], len(outcomes)),
        prompt_tokens=fmean(result.prompt_tokens for result in results),
        generated_tokens=fmean(result.generated_tokens for result in results),
        seconds=fmean(result.seconds for result in results),
        path_length=_mean(vote.steps for vote in votes),
        closed_by_solver=_mean(vote.closed_by_solver for vote in votes),
        never_sampled=_mean(outcome.never_sampled for outcome in outcomes),
        calibration=bins,
        calibration_error=_mean(abs(each.score - each.accuracy) for each in bins for _ in range(each.answers)),
        failed_at=dict(Counter(outcome.failed_at for outcome in outcomes if outcome.failed_at).most_common()),
        dropped=dict(sum((Counter(result.attempt.dropped) for result in results), Counter[str]()).most_common()),
        counts=_totals(map(_counts, outcomes)),
        shares=_shares([result.attempt.shares for result in results]),
    )


def _counts(outcome: GradedResult) -> dict[str, int]:
    """Return the method's own counts for one case, plus 1 or 0 for each mark, by whether it marks a wrong answer."""
    attempt, is_wrong = outcome.result.attempt, outcome.judgement == "wrong"
    return attempt.counts | {f"wrong, {name}": int(is_wrong and marked) for name, marked in attempt.marks.items()}


def _totals(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """Add up counts by name. Unlike a sum of counters, this keeps a total of 0."""
    totals = Counter[str]()
    for each in counts:
        totals.update(each)
    return dict(totals)


def _shares(shares: Sequence[Mapping[str, tuple[int, int]]]) -> dict[str, Share]:
    """Add up the parts and wholes of each named share over the cases."""
    parts, wholes = (_totals({name: pair[place] for name, pair in each.items()} for each in shares) for place in (0, 1))
    return {name: Share(parts[name], wholes[name], wilson_interval(parts[name], wholes[name])) for name in parts}


def _mean(values: Iterable[float | None]) -> float | None:
    """Return the mean of the values that are not None, or None if there are none."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _calibration(outcomes: Sequence[GradedResult]) -> list[Bin]:
    """Sort the `likely` and `unlikely` answers into ten bins by score, with the accuracy of each bin."""
    bins: dict[int, list[tuple[float, bool]]] = {}
    for outcome in outcomes:
        attempt = outcome.result.attempt
        if attempt.verdict in ("likely", "unlikely") and attempt.score is not None:
            index = min(int(attempt.score * _BINS), _BINS - 1)
            bins.setdefault(index, []).append((attempt.score, outcome.is_right))
    return [
        Bin(fmean(score for score, _ in answers), fmean(right for _, right in answers), len(answers))
        for _, answers in sorted(bins.items())
    ]


def _compare(evaluation: Evaluation, dataset: str, baseline: str, variant: str) -> Comparison | None:
    """Compare two variants case by case. Returns None if no case has been run by both."""
    before = {each.case: each.is_right for each in evaluation.of(baseline, dataset)}
    paired = [each for each in evaluation.of(variant, dataset) if each.case in before]
    if not paired:
        return None
    gained = [each.case.id for each in paired if each.is_right and not before[each.case]]
    lost = [each.case.id for each in paired if before[each.case] and not each.is_right]
    return Comparison(
        dataset=dataset,
        baseline=baseline,
        variant=variant,
        cases=len(paired),
        gained=gained,
        lost=lost,
        difference=(len(gained) - len(lost)) / len(paired),
        interval=paired_difference_interval(len(gained), len(lost), len(paired)),
        p_value=mcnemar_p_value(len(gained), len(lost)),
    )
