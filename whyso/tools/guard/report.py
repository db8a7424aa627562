"""What the guard found in a draft."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from whyso.storage import Json

Status: TypeAlias = Literal["not_refuted", "unchecked", "refuted", "failed"]


@dataclass(frozen=True)
class Claim:
    """One claim of a draft, with the KB's verdict. A model read `logic` in the sentence, so no verdict is verified."""

    sentence: int
    logic: str
    verdict: Literal["likely", "unlikely", "unknown"]
    correction: str = ""
    """For a refuted claim, what the KB says instead, and why."""
    given: tuple[str, ...] = ()
    """The conditions, in logic, of a what-if or of a general rule."""


@dataclass(frozen=True)
class Report:
    """The result of checking one draft: its sentences, their claims, and what was left unchecked."""

    draft: str
    sentences: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    not_checked: dict[int, str] = field(default_factory=dict)
    """Why a sentence was not fully checked, by its number. The first is 1."""
    error: str | None = None
    """Why the check failed, in words that quote neither the draft nor the host's files."""
    method: Json = field(default_factory=dict)
    """The model that read the draft, and its prompts."""

    @property
    def refuted(self) -> list[Claim]:
        """The claims that the KB refutes."""
        return [claim for claim in self.claims if claim.verdict == "unlikely"]

    @property
    def status(self) -> Status:
        """The first that applies of `refuted`, `failed`, `not_refuted` (the KB supports a claim) and `unchecked`."""
        if self.refuted:
            return "refuted"
        if self.error:
            return "failed"
        return "not_refuted" if any(claim.verdict == "likely" for claim in self.claims) else "unchecked"

    def to_json(self, *, quoting: bool = True) -> Json:
        """Return the report as plain JSON. Without `quoting`, none of the draft's own words are in it."""

        def place(number: int) -> Json:
            return {"sentence": number} | ({"text": self.sentences[number - 1]} if quoting else {})

        claims = [
            place(claim.sentence)
            | {"logic": claim.logic, "verdict": claim.verdict, "verified": False}
            | ({"given": list(claim.given)} if claim.given else {})
            | ({"correction": claim.correction} if claim.correction else {})
            for claim in self.claims
        ]
        not_checked = [place(number) | {"reason": reason} for number, reason in sorted(self.not_checked.items())]
        head = {"status": self.status, "verified": False, "claims": claims, "not_checked": not_checked}
        return head | {"error": self.error} | self.method
