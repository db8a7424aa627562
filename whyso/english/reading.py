"""What a text was taken to say. It travels as plain JSON, so a question is translated once."""

from dataclasses import asdict, dataclass, field, replace
from math import prod
from typing import Any

from whyso.errors import WhysoError
from whyso.storage import Json


@dataclass
class Reading:
    """The logic that an English text was taken to mean, with a score, or else the reasons why there is none."""

    text: str
    logic: str | None = None
    """The claim or open query. None if no one reading could be settled on."""
    sentence: str | None = None
    score: float | None = None
    supposed: list[Json] = field(default_factory=list)
    """Its what-if conditions and English premises, each with `logic` and `sentence`."""
    candidates: list[Json] = field(default_factory=list)
    """Other things that it may mean, each with `logic` and `sentence`."""
    problems: list[str] = field(default_factory=list)
    """Why there is no `logic`, or what was put right in the model's."""
    is_ambiguous: bool = False
    timed_out: bool = False

    @property
    def is_beyond_the_kb(self) -> bool:
        """The text is clear, but was not put in the KB's words. A vote may still read it."""
        return self.logic is None and not (self.is_ambiguous or self.timed_out)

    def unsettled(self, problem: str, *, is_ambiguous: bool = False) -> "Reading":
        """Return a copy with no logic, which lists this one's logic as a candidate and adds the problem."""
        own: Json = {"logic": self.logic, "sentence": self.sentence}
        own |= {"supposed": self.supposed} if self.supposed else {}
        candidates, problems = [own, *self.candidates], [*self.problems, problem]
        return Reading(self.text, candidates=candidates, problems=problems, is_ambiguous=is_ambiguous)

    def after(self, premises: list["Reading"]) -> "Reading":
        """Return a copy that also supposes these English premises, with their scores and problems folded in."""
        supposed = [{"logic": each.logic, "sentence": each.sentence, "text": each.text} for each in premises]
        score = self.score and max(round(prod(each.score or 1.0 for each in (self, *premises)), 4), 0.0001)
        problems = [problem for each in (*premises, self) for problem in each.problems]
        candidates = [each | {"supposed": supposed + each.get("supposed", [])} for each in self.candidates]
        candidates = candidates if supposed else self.candidates
        return replace(self, supposed=supposed + self.supposed, score=score, candidates=candidates, problems=problems)

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Any) -> "Reading":
        """Rebuild a reading from `to_json`'s result. Raise `WhysoError` if that is not what `saved` is."""
        try:
            reading = cls(**(saved.to_json() if isinstance(saved, cls) else saved))
            inner = [each for candidate in reading.candidates for each in (candidate, *candidate.get("supposed", ()))]
            listed = [each[key] for each in reading.supposed + inner for key in ("logic", "sentence")]
            texts = [reading.text, reading.logic or "", reading.sentence or "", *listed, *reading.problems]
            if all(isinstance(each, str) for each in texts) and (reading.score is None or 0 < reading.score <= 1):
                return reading
        except (TypeError, KeyError, AttributeError):
            pass
        raise WhysoError("this is not a reading. Pass what translate() returned, or its to_json()")
