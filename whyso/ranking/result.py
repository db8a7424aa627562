"""A ranking and its evidence. docs/ranking.md describes each field."""

from dataclasses import asdict, dataclass, field
from typing import Literal

from whyso.logic.printer import visible
from whyso.storage import Json

FORMAT_VERSION = 1


@dataclass(frozen=True)
class AspectEvidence:
    """How well one option meets one aspect."""

    aspect: str
    score: float
    source: Literal["entailment", "kb"]
    # What the score rests on: the option's text, less what repairs hide and with what the KB adds.
    premise: str
    entails: float | None = None
    contradicts: float | None = None
    statements: list[Json] = field(default_factory=list)

    def __str__(self) -> str:
        basis = "by the KB"
        if self.source == "entailment":
            basis = f"entails {self.entails:.3f}, contradicts {self.contradicts:.3f}"
        lines = [f"{self.score:.2f}  {self.aspect}  ({basis})"]
        lines += [f"      {each['file']}:{each['line']}: {each['statement']}" for each in self.statements]
        return "\n".join(lines)


@dataclass(frozen=True)
class RankedOption:
    """One option with its score. `index` is its position in the caller's list."""

    index: int
    option: str
    score: float
    evidence: list[AspectEvidence]
    # The share of the chat model's comparisons that it won, if it was in a close call.
    votes: float | None = None


@dataclass(frozen=True)
class Ranking:
    """The options, best first, with the aspects, models and prompts that ranked them."""

    request: str
    aspects: list[str]
    ranking: list[RankedOption]
    models: dict[str, str]
    prompts: dict[str, dict[str, str]]
    notes: list[str]
    seconds: float

    @property
    def verified(self) -> bool:
        """Always False, because a model reads each option, even where the KB does the rest."""
        return False

    def to_json(self) -> Json:
        return {"format": FORMAT_VERSION, "verified": self.verified} | asdict(self)

    def __str__(self) -> str:
        lines = []
        for place, entry in enumerate(self.ranking, 1):
            votes = "" if entry.votes is None else f"  (won {entry.votes:.0%} of the chat model's comparisons)"
            lines.append(f"{place}. {entry.score:.2f}  {entry.option}{votes}")
            lines += [f"     {line}" for evidence in entry.evidence for line in str(evidence).split("\n")]
        lines += [*self.notes, "Not verified: these scores rest on a model's reading of the options."]
        return "\n".join(map(visible, lines))
