"""The answer to a question. docs/answers.md describes each field."""

import json
import re
from copy import copy
from dataclasses import InitVar, dataclass, field, fields
from datetime import date, datetime
from hashlib import sha256
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from whyso.answers.display import render
from whyso.answers.report import json_steps
from whyso.errors import ProofError
from whyso.logic.statements import Origin
from whyso.proof.verdict import VERIFIED, Grounds, Verdict, grant
from whyso.prover.search.attempt import Proof
from whyso.storage import Json

FORMAT_VERSION = 1
_DIGESTED = (
    "query checked verdict verified score method today assumptions premises premises_used proof other_proofs "
    "bindings more_bindings missing near_proofs blocked conflict unknown_terms notes votes paths translation"
)


def digest(answer: Json) -> str:
    """Hash a saved answer, so that `audit` notices an edit. Anyone can rehash, so only the replay is proof."""
    optional = [answer[key] for key in ("reading", "exact", "offset", "now", "timezone") if answer.get(key)]
    return hash_of([answer.get(key) for key in _DIGESTED.split()] + optional)


def hash_of(data: object) -> str:
    """Hash JSON data, whichever JSON writer has saved it."""
    text = json.dumps(data, sort_keys=True)
    # Other JSON writers save 1.0 as 1.
    return sha256(re.sub(r"\.0(?=[,}\]])", "", text).encode()).hexdigest()


Method: TypeAlias = Literal["strict", "bridge", "pacs"]


class Assumption(TypedDict):
    """A statement that the answer rests on, and that nobody vouches for."""

    statement: str
    score: float
    kind: Literal["given", "draft", "bridge", "thought", "translation", "query translation"]
    sentence: NotRequired[str]
    english: NotRequired[str]
    file: NotRequired[str]
    line: NotRequired[int]


class Citation(TypedDict):
    """A statement, and where it came from."""

    statement: str
    origin: Origin
    file: NotRequired[str]
    line: NotRequired[int]
    score: NotRequired[float]
    record: NotRequired[bool]
    comment: NotRequired[str]


class BlockedRule(Citation):
    """A rule that fails on a `condition` or an `exception`, with the values that made it fail."""

    reason: str
    values: list[str]
    condition: NotRequired[str]
    exception: NotRequired[str]
    proof: NotRequired[list[Json]]
    goal: NotRequired[str]
    working: NotRequired[list[str]]
    reads: NotRequired[list[Json]]
    cause: NotRequired[list[Json]]
    denial: NotRequired[list[Json]]
    way_out: NotRequired[Json]


class MissingFacts(TypedDict):
    """Facts that would prove the query, and the rules that they would complete."""

    missing: list[str]
    sentences: list[str]
    rules: list[Citation]


class UnknownTerm(TypedDict):
    kind: str
    name: str
    arity: NotRequired[int]
    closest: list[str]


class ShownReading(TypedDict):
    """What English was taken to say: the fields of a `Reading`, with a strict verdict on each of the `candidates`."""

    text: str
    logic: str | None
    sentence: str | None
    score: float | None
    supposed: list[Json]
    candidates: list[Json]
    problems: list[str]
    is_ambiguous: bool
    timed_out: bool


class ExactClaim(TypedDict):
    """The question in logic that gets a verified answer on the same side as one in English."""

    claim: str
    given: list[str]
    verdict: Verdict


@dataclass(frozen=True)
class Answer:
    """What `Reasoner.ask` returns. `str(answer)` is its text, and `to_json()` its plain data.

    Only the gate's own grounds make an answer `proved` or `refuted`. Constructing one without them raises
    `ProofError`, and so does `dataclasses.replace` on a verified answer.
    """

    query: str
    verdict: Verdict
    today: date
    # The query as logic, with each name spelt as the KB does.
    checked: str = ""
    method: Method = "strict"
    score: float | None = None
    assumptions: list[Assumption] = field(default_factory=list)
    premises_used: list[str] = field(default_factory=list)
    bindings: list[dict[str, str | int | float]] = field(default_factory=list)
    more_bindings: int = 0
    missing: list[str] = field(default_factory=list)
    near_proofs: list[MissingFacts] = field(default_factory=list)
    blocked: list[BlockedRule] = field(default_factory=list)
    conflict: list[Citation] = field(default_factory=list)
    unknown_terms: list[UnknownTerm] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reading: ShownReading | None = None
    exact: ExactClaim | None = None
    # Every premise of the question: `audit` needs them to confirm what was absent.
    premises: list[Citation] = field(default_factory=list)
    steps_searched: int = 0
    seconds: float = 0.0
    # What a later stage adds, such as the votes and paths of PACS. `to_json` merges it in.
    details: Json = field(default_factory=dict)
    # The checked proofs, best first.
    proofs: list[Proof] = field(default_factory=list, repr=False)
    # How many bindings come before those listed.
    offset: int = 0
    # What `now()` stood for, if the KB or the question uses it, and the host's zone, if it set one.
    now: datetime | None = None
    timezone: str | None = None
    # If any binding is money: for each binding, the currency of each variable that has one.
    currencies: list[dict[str, str]] = field(default_factory=list)
    # Not stored, so that a copy with other contents cannot inherit them.
    grounds: InitVar[Grounds | None] = None

    def __post_init__(self, grounds: Grounds | None) -> None:
        if self.verified and not (
            grounds
            and grant(grounds) == self.verdict
            and [each.checked for each in self.proofs[:1]] == [grounds.proof]
            and not (self.assumptions or self.reading or self.conflict)
        ):
            raise ProofError(f"only a checked proof with no assumption can make an answer {self.verdict}")

    @property
    def verified(self) -> bool:
        """Whether the verdict is `proved` or `refuted`."""
        return self.verdict in VERIFIED

    def with_notes(self, *notes: str) -> "Answer":
        """Return a copy that also has these notes. A verified answer stays verified."""
        noted = copy(self)
        object.__setattr__(noted, "notes", [*self.notes, *notes])
        return noted

    @property
    def proof(self) -> list[Json]:
        """The best proof's steps. Each comes after those that it uses."""
        return json_steps(self.proofs[0].steps) if self.proofs else []

    def to_json(self) -> Json:
        """Return the answer as plain data, which `Reasoner.audit` can check again later."""
        plain: dict[str, Any] = {each.name: getattr(self, each.name) for each in fields(self)}
        details, proofs = plain.pop("details"), plain.pop("proofs")
        others = [{"score": each.score, "proof": json_steps(each.steps)} for each in proofs[1:]]
        head = {
            "format": FORMAT_VERSION,
            "query": self.query,
            "verdict": self.verdict,
            "verified": self.verified,
        }
        body = plain | {
            "today": self.today.isoformat(),
            "now": self.now and self.now.isoformat(),
            "proof": self.proof,
            "other_proofs": others,
        }
        answer: Json = head | details | head | body
        return answer | {"digest": digest(answer)}

    def to_text(self, *, full: bool = False) -> str:
        """Return the answer as text: the result and its decisive reasons, or with `full` every step of the proof."""
        return render(self.to_json(), full=full)

    def __str__(self) -> str:
        return self.to_text()
