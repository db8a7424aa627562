"""What a text was taken to say. It travels as plain JSON, so a question is translated once."""

from dataclasses import asdict, dataclass, field
from typing import Any

from whyso.errors import WhysoError
from whyso.prover.report import Json


@dataclass
class Reading:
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

    def to_json(self) -> Json:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Any) -> "Reading":
        try:
            reading = cls(**(saved.to_json() if isinstance(saved, cls) else saved))
            listed = [each[key] for each in reading.supposed + reading.candidates for key in ("logic", "sentence")]
            texts = [reading.text, reading.logic or "", reading.sentence or "", *listed, *reading.problems]
            if all(isinstance(each, str) for each in texts) and (reading.score is None or 0 < reading.score <= 1):
                return reading
        except (TypeError, KeyError):
            pass
        raise WhysoError("this is not a reading. Pass what translate() returned, or its to_json()")
