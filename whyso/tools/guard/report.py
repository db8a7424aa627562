"""What the guard found in a draft."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from whyso.storage import Json

Status: TypeAlias = Literal["not_refuted", "unchecked", "refuted", "failed"]


@dataclass(frozen=True)
class Claim:
    """A model read `logic` in the sentence of this number, so no verdict on it is verified."""

    sentence: int
    logic: str
    verdict: Literal["likely", "unlikely", "unknown"]
    correction: str = ""
    """For a refuted claim, what the KB says instead, and why."""


@dataclass(frozen=True)
class Report:
    draft: str
    sentences: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    not_checked: dict[int, str] = field(default_factory=dict)
    """Why, by the number of the sentence. The first is 1."""
    error: str | None = None
    """Why the check failed, in words that quote neither the draft nor the host's files."""
    method: Json = field(default_factory=dict)
    """The model that read the draft, and its prompts."""

    @property
    def refuted(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict == "unlikely"]

    @property
    def status(self) -> Status:
        if self.refuted:
            return "refuted"
        if self.error:
            return "failed"
        return "not_refuted" if any(claim.verdict == "likely" for claim in self.claims) else "unchecked"

    def to_json(self, *, quoting: bool = True) -> Json:
        """Without `quoting`, none of the draft's own words are in it."""

        def place(number: int) -> Json:
            return {"sentence": number} | ({"text": self.sentences[number - 1]} if quoting else {})

        claims = [
            place(claim.sentence)
            | {"logic": claim.logic, "verdict": claim.verdict, "verified": False}
            | ({"correction": claim.correction} if claim.correction else {})
            for claim in self.claims
        ]
        not_checked = [place(number) | {"reason": reason} for number, reason in sorted(self.not_checked.items())]
        head = {"status": self.status, "verified": False, "claims": claims, "not_checked": not_checked}
        return head | {"error": self.error} | self.method
