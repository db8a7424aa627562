"""An eval case, its wording as a user's message, and the fixed split and order that published data sets share."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, TypeAlias

from whyso.logic.detect import looks_like_logic
from whyso.logic.parser import formula_of, parse_statement
from whyso.logic.sentences import say
from whyso.logic.times import Clock
from whyso.storage import Json

# Methods differ in how sure they may be (`proved`, `likely`), so answers are compared by side.
Side: TypeAlias = Literal["true", "false", "unknown", "inconsistent"]
Split: TypeAlias = Literal["reported", "tuning", "all"]

SIDES: dict[str, Side] = {
    "true": "true",
    "yes": "true",
    "proved": "true",
    "likely": "true",
    "false": "false",
    "no": "false",
    "refuted": "false",
    "unlikely": "false",
    "unknown": "unknown",
    "inconsistent": "inconsistent",
}
_ONE_TUNING_GROUP_IN = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    """One question and its expected answer: a `query`, with any `premises` in logic and `context` in English."""

    id: str
    query: str
    expected: Side
    premises: tuple[str, ...] = ()
    context: str = ""
    # All of the above as a user's message. Where it is given, the methods that chat see nothing else.
    question: str = ""
    # Whether any case of its file expects `unknown`, so that a baseline is offered that answer.
    may_be_unknown: bool = False
    dataset: str = "cases"
    # The story or passage. Cases that share one are never on both sides of the split.
    group: str = ""
    # For the reader of a report. No method sees it.
    note: str = ""
    # Those of its premises that are a host's records, which may say more than any rule reads.
    facts: tuple[str, ...] = ()
    # The date and time at which the prover decides it, if not those of the run.
    clock: Clock | None = None
    # A tool call: `name`, `args`, and perhaps `context` and `history`. The query is then a verdict, such as `blocked`.
    call: Json | None = field(default=None, hash=False)
    # All the answers that an open query must have. They are checked where the prover gives the verdict.
    bindings: list[Json] | None = field(default=None, hash=False)

    @property
    def fingerprint(self) -> str:
        """A hash of all that a method sees. It leaves out `expected`, so correcting a label costs no new run."""
        # A result holds no text, so it keeps only whether the bindings matched.
        bindings = None if self.bindings is None else {"bindings": self.bindings}
        optional = filter(None, [self.question, self.clock and self.clock.to_json(), self.call, self.facts, bindings])
        return digest(self.query, self.premises, self.context, self.may_be_unknown, *optional)


def digest(*parts: object) -> str:
    """Return a short hash of JSON values. Unlike `hash`, it is the same on every machine and Python version."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def in_split(group: str, split: Split) -> bool:
    """Whether a story or passage belongs to the split. One group in five is for tuning.

    The choice depends on no seed, so a tuning story can never move among the reported ones.
    """
    is_tuning = int(digest("split", group), 16) % _ONE_TUNING_GROUP_IN == 0
    return split == "all" or is_tuning == (split == "tuning")


def balanced(cases: Iterable[Case], seed: int) -> list[Case]:
    """Order cases so that false and true alternate and the least used story comes next, dropping any surplus of one
    side.

    The first n cases are then a fair sample, and a larger `--limit` only adds cases.
    """
    shuffled = sorted(cases, key=lambda case: digest(seed, case.id))
    trues = [case for case in shuffled if case.expected == "true"]
    falses = [case for case in shuffled if case.expected == "false"]
    uses: Counter[str] = Counter()
    ordered = []
    while trues and falses:
        for pool in (falses, trues):
            case = pool.pop(min(range(len(pool)), key=lambda index: uses[pool[index].group]))
            uses[case.group] += 1
            ordered.append(case)
    return ordered


def interleave(suites: Iterable[list[Case]]) -> list[Case]:
    """Merge lists of cases in proportion to their sizes, so that a run that stops early covers them all alike."""
    placed = ([((index // 2 + 0.5) / len(s), case) for index, case in enumerate(s)] for s in suites)
    return [case for _, case in sorted(chain.from_iterable(placed), key=lambda pair: pair[0])]


def require_well_formed(case: Case) -> None:
    """Raise `ParseError` if the case's query or a premise looks like logic but does not parse.

    Otherwise a model would answer the mistyped logic, and its guess would count as a result.
    """
    for place, text in [("query", case.query), *((f"premise {n}", each) for n, each in enumerate(case.premises, 1))]:
        if looks_like_logic(text):
            parse_statement(text, source=place, query=place == "query")


def as_message(case: Case) -> str:
    """Word the case as a user's message: its `question`, or else its context, premises and query in English."""
    require_well_formed(case)
    if case.question:
        return case.question
    supposed = (f"Suppose that {_in_words(premise).rstrip('.')}." for premise in case.premises)
    claim = _in_words(case.query, query=True)
    asked = claim if claim.endswith("?") else f"Is it true that {claim.rstrip('.')}?"
    return "\n".join(filter(None, [case.context, *supposed, asked]))


def _in_words(text: str, *, query: bool = False) -> str:
    """Put a statement in English, using its trailing comment if it has one. English is returned as it is."""
    if not looks_like_logic(text):
        return text
    statement = parse_statement(text, query=query)
    return statement.comment or say(formula_of(statement))
