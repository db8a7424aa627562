"""The pipeline's part in a question in English: translate it, try its other readings, and offer it as logic."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from whyso.deadline import OutOfTime
from whyso.english.reading import Reading
from whyso.errors import WhysoError
from whyso.logic.formulas import Atom, Formula, Value, Var, conjoin, negate
from whyso.logic.printer import show
from whyso.pipeline.proving import decide
from whyso.pipeline.request import AskRequest, premises_in
from whyso.pipeline.result import Result, grounds_of
from whyso.proof.verdict import VERIFIED, Side, Verdict, grant
from whyso.prover.search.attempt import Proof
from whyso.storage import Json

Bindings: TypeAlias = Sequence[Mapping[Var, Value]]
# Enough to tell whether a description fits one thing or several.
_MOST_BINDINGS = 1000
_SIDES: dict[str, Side] = {"proved": "supports", "likely": "supports", "refuted": "opposes", "unlikely": "opposes"}


def translate(request: AskRequest) -> Reading | None:
    """Read the query and its English premises as logic. None where there is no KB and the vote will read them."""
    options, kb, models = request.options, request.prover.kb, request.models
    if (saved := options.get("reading")) is not None:
        if (reading := Reading.from_json(saved)).text != request.query:
            raise WhysoError("the reading is of another query. Pass the one that translate() gave for this query")
        return reading
    premises = premises_in(options, "facts", "given", "assumed")
    if request.mode == "abduce" and not kb.signatures:
        return None
    if request.mode == "bridge" and not (kb.signatures or premises):
        remedy = "Name a KB (--kb) or give premises (--given), or let a model reason alone (--mode abduce)."
        return Reading(request.query, problems=[f"There is nothing to check this against. {remedy}"])
    # A faulty premise is reported before a model is loaded.
    request.parse("true")
    if request.mode == "strict" and models.chat is None:
        raise WhysoError(
            f"{(request.english or '')[:60]!r} is not logic, and strict mode runs no model that you did not name. "
            'Write it as logic, such as "is located in"(Tabriz, Iran); or, to have the English read, name a model '
            "(--model) or use bridge mode"
        )
    with request.deadline.paused():
        from whyso.english.questions import PROMPT_NAMES, QuestionReader
        from whyso.english.translator import Translator
        from whyso.english.vocabulary import nearest_by
        from whyso.models.sampling import load_sampler
        from whyso.prompts.loader import load_prompt

        prompts = {name: load_prompt(name, models.prompts.get(name), models.prompt_folder) for name in PROMPT_NAMES}
        translator = Translator(load_sampler(models.chat), request.deadline)
    nearest = nearest_by(models.entailment, request.deadline)
    reader = QuestionReader(
        kb, translator, prompts, request.clock, partial(_strictly, request, limit=_MOST_BINDINGS), nearest
    )
    return reader.read(request.query, premises)


def from_reading(request: AskRequest, reading: Reading | None) -> Result:
    """Make the question that the stages get from a reading, which may have no logic."""
    if reading is None:
        return Result(request.parse("true"), has_logic=False)
    if reading.logic:
        question = request.parse(reading.logic, [each["logic"] for each in reading.supposed])
        return Result(question, reading=reading)
    is_for_the_vote = request.mode == "abduce" and reading.is_beyond_the_kb
    notes = ["The time ran out while the English was read. Allow more."] * reading.timed_out
    unread = Result(request.parse("true"), has_logic=False, reading=reading, notes=notes)
    return replace(unread, timed_out=reading.timed_out, is_dead_end=not is_for_the_vote)


def with_reading(request: AskRequest, result: Result, reading: Reading) -> Result:
    """Add the reading, and the strict verdict on each other candidate. If one takes the other side, neither counts."""
    shown = result.extras.get("reading") or reading.to_json() | {"candidates": _tried(request, reading)}
    side, extras = result.finding.side, result.extras | {"reading": shown}
    if side in ("supports", "opposes") and result.method != "pacs":
        if any(_SIDES.get(each["verdict"], side) != side for each in shown["candidates"]):
            problem = "The readings disagree. Say which you mean, or ask one as logic."
            disputed = reading.unsettled(problem, is_ambiguous=True)
            return with_reading(request, from_reading(request, disputed), disputed)
        extras["exact"] = _exact(request, result)
    return replace(result, extras=extras)


def _strictly(request: AskRequest, claim: str, given: Sequence[str], limit: int = 1) -> tuple[Verdict, Bindings]:
    """What a query would get if it were asked as logic, with the trusted premises and these."""
    own = premises_in(request.options, "facts", "given")
    given = [*request.in_logic("given"), *(each for each in given if each not in own)]
    strict = replace(request, options=request.options | {"given": given, "assumed": (), "offset": 0, "limit": limit})
    request.deadline.check()
    result = decide(strict, Result(strict.parse(claim)))
    bindings = result.finding.proof.bindings or [{}] if result.finding.side == "supports" else []
    return grant(grounds_of(result)), bindings


def _strict_verdict(request: AskRequest, claim: str, given: Sequence[str]) -> Verdict:
    try:
        return _strictly(request, claim, given)[0]
    except OutOfTime:
        return "timeout"


def _tried(request: AskRequest, reading: Reading) -> list[Json]:
    def verdict(candidate: Json) -> Verdict:
        supposed = [each["logic"] for each in candidate.get("supposed", ())]
        try:
            return _strict_verdict(request, candidate["logic"], supposed)
        except WhysoError:
            return "unknown"

    return [each | {"verdict": verdict(each)} for each in reading.candidates]


def _exact(request: AskRequest, result: Result) -> Json | None:
    """The claim in logic that gets a verified answer on the same side, if there is one."""
    finding, claim, given = result.finding, show(result.question.query), result.supposed
    if result.method == "bridge":
        if finding.proof.bindings or not (sources := _bridged_from(finding.proof)):
            return None
        claim = show(conjoin(sources) if finding.side == "supports" else negate(conjoin(sources)))
    # Where the reading is the only assumption, the proof at hand is the proof of the claim.
    verdict = grant(grounds_of(replace(result, reading=None)))
    if verdict not in VERIFIED:
        verdict = _strict_verdict(request, claim, given)
    is_exact = verdict in VERIFIED and _SIDES[verdict] == finding.side
    return {"claim": claim, "given": given, "verdict": verdict} if is_exact else None


def _bridged_from(proof: Proof) -> list[Formula]:
    """What the last step starts from, if that step is a bridge: the KB's own words for the claim."""
    if not proof.conclusions:
        return []
    last = proof.steps[proof.conclusions[0]]
    used = [proof.steps[each].conclusion for each in last.uses]
    is_bridge = last.statement is not None and last.statement.origin == "assumption"
    return [each for each in used if not (isinstance(each, Atom) and each.is_type)] if is_bridge else []
