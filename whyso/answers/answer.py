"""The answer to a question. docs/answers.md describes each field."""

import json
import re
from dataclasses import dataclass, field, fields
from datetime import date
from hashlib import sha256
from typing import Any

from whyso.answers.report import json_steps
from whyso.prover.search.attempt import Proof
from whyso.prover.strict import Verdict
from whyso.storage import Json

FORMAT_VERSION = 1
_DIGESTED = (
    "query checked verdict verified score method today assumptions premises premises_used proof other_proofs "
    "bindings more_bindings missing near_proofs blocked conflict unknown_terms notes votes paths translation"
)


def digest(answer: Json) -> str:
    """Shows that a saved answer was edited, its sentences too. It is no signature: only the replay is proof."""
    english = [answer[key] for key in ("reading", "exact") if answer.get(key)]
    text = json.dumps([answer.get(key) for key in _DIGESTED.split()] + english, sort_keys=True)
    # Other JSON writers save 1.0 as 1.
    return sha256(re.sub(r"\.0(?=[,}\]])", "", text).encode()).hexdigest()


@dataclass
class Answer:
    query: str
    verdict: Verdict
    today: date
    # The query as logic, with each name spelt as the KB does.
    checked: str = ""
    method: str = "strict"
    score: float | None = None
    assumptions: list[Json] = field(default_factory=list)
    premises_used: list[str] = field(default_factory=list)
    bindings: list[Json] = field(default_factory=list)
    more_bindings: int = 0
    missing: list[str] = field(default_factory=list)
    near_proofs: list[Json] = field(default_factory=list)
    blocked: list[Json] = field(default_factory=list)
    conflict: list[Json] = field(default_factory=list)
    unknown_terms: list[Json] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # For English: what it was taken to say, and the claim in logic that gets a verified answer.
    reading: Json | None = None
    exact: Json | None = None
    # Every premise of the question: `audit` needs them to confirm what was absent.
    premises: list[Json] = field(default_factory=list)
    steps_searched: int = 0
    seconds: float = 0.0
    # What a later stage adds, such as the votes and paths of PACS. `to_json` merges it in.
    details: Json = field(default_factory=dict)
    # The checked proofs, best first.
    proofs: list[Proof] = field(default_factory=list, repr=False)

    @property
    def verified(self) -> bool:
        return self.verdict in ("proved", "refuted")

    @property
    def proof(self) -> list[Json]:
        """The best proof's steps. Each comes after those that it uses."""
        return json_steps(self.proofs[0].steps, self.today) if self.proofs else []

    def to_json(self) -> Json:
        plain: dict[str, Any] = {each.name: getattr(self, each.name) for each in fields(self)}
        details, proofs = plain.pop("details"), plain.pop("proofs")
        others = [{"score": each.score, "proof": json_steps(each.steps, self.today)} for each in proofs[1:]]
        head = {
            "format": FORMAT_VERSION,
            "query": self.query,
            "verdict": self.verdict,
            "verified": self.verified,
        }
        body = plain | {"today": self.today.isoformat(), "proof": self.proof, "other_proofs": others}
        answer: Json = head | details | head | body
        return answer | {"digest": digest(answer)}

    def __str__(self) -> str:
        from whyso.answers.display import render

        return render(self.to_json())
