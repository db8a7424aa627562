"""Re-checks a saved answer against a KB, with no model.

Anyone can recompute an answer's digest, so the audit trusts none of its fields. Each one is either recomputed,
shown as a ground that the reader must vouch for (the date, the premises and the assumptions), or named as unchecked.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from itertools import product
from math import isclose, prod
from typing import Any

from whyso.answers.answer import FORMAT_VERSION, digest
from whyso.answers.report import json_value
from whyso.answers.saved_proof import kb_statement, read_steps, require, require_same_json, values_of, with_types_of
from whyso.answers.translation import translation_statement
from whyso.deadline import Budget, Deadline, OutOfTime
from whyso.errors import WhysoError
from whyso.kb.names import Names, respelt
from whyso.kb.relation import NO_FACTS
from whyso.logic.formulas import FALSE, Exists, Formula, Row, Value, Var, constants, free_variables, negate
from whyso.logic.parser import formula_of, parse_statement
from whyso.logic.printer import show, show_value
from whyso.logic.sentences import say
from whyso.logic.statements import Statement
from whyso.logic.times import Clock
from whyso.logic.tokens import plain_value
from whyso.proof.bounds import Bounds
from whyso.proof.checker import check_proof
from whyso.proof.evidence import ground_facts
from whyso.proof.steps import Step
from whyso.prover.question import Question, read_question
from whyso.prover.search.attempt import opposite_of
from whyso.prover.search.world import World
from whyso.prover.strict import StrictProver
from whyso.storage import Json

# No verdict rests on these. They explain it, or record what a model said.
_EXPLANATIONS = (
    "blocked missing near_proofs other_proofs unknown_terms notes reading exact votes paths translation currencies"
)
_MOST_MOVES_SHOWN = 10
# An answer rounds its score to four places, and does so twice for English.
_SCORE_ROUNDING = 2e-4


@dataclass
class Audit:
    """The result of an audit. The answer stands if there are no `problems`."""

    problems: list[str] = field(default_factory=list)
    grounds: list[str] = field(default_factory=list)
    """What the verdict rests on beside the KB, and which bindings a page holds. An audit cannot vouch for these."""
    changes: list[str] = field(default_factory=list)
    """The cited statements whose place or comment in the KB is not what the answer says."""
    unchecked: list[str] = field(default_factory=list)
    """The fields of the answer that only its digest protects."""


def audit(answer: Any, prover: StrictProver, deadline: Deadline) -> Audit:
    """Replay a saved answer against the prover's KB. Raises `WhysoError` if it is no answer, or from a newer Whyso."""
    if not isinstance(answer, dict) or "verdict" not in answer:
        raise WhysoError("this is not a saved answer. Save one with: whyso ask ... --json > answer.json")
    if isinstance(answer.get("format"), int) and answer["format"] > FORMAT_VERSION:
        raise WhysoError(f"this answer has format {answer['format']}, from a newer Whyso. Upgrade to read it")
    result = Audit(unchecked=[key for key in _EXPLANATIONS.split() if answer.get(key)])
    if answer.get("digest") != digest(answer):
        result.problems.append("the answer was edited after it was given")
    with reporting_problems(result):
        _replay(answer, prover, deadline, result)
    return result


@contextmanager
def reporting_problems(result: Audit) -> Iterator[None]:
    """Add whatever stops a replay to the audit's problems."""
    try:
        yield
    except OutOfTime:
        result.problems.append("the time ran out before the proof was checked. Allow more with --timeout")
    except WhysoError as error:
        result.problems.append(str(error))
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        result.problems.append(f"the answer is malformed ({type(error).__name__}: {error})")


def _replay(answer: Json, prover: StrictProver, deadline: Deadline, result: Audit) -> None:
    verdict = answer["verdict"]
    assumptions = _citable_assumptions(answer)
    if verdict in ("unknown", "timeout") or (answer["method"] == "pacs" and not answer["verified"]):
        require(not (answer["proof"] or answer["bindings"]), f"the verdict {verdict} does not fit a proof")
        result.unchecked.insert(0, "verdict")
        return
    # An answer that lists no draft must stand on the approved statements alone. Bridges are sought among them all.
    whole, lists_drafts = prover, any(each["kind"] == "draft" for each in answer["assumptions"])
    if not lists_drafts and answer["method"] != "bridge":
        prover = prover.without_drafts
    question = _question(answer, prover)
    world = World(prover.theory, question.premises, question.clock, Budget(deadline), question.query)
    premises = {(each.origin, each.text): each for each in question.premises}
    bridges = {("assumption", each.text): each for each, _ in assumptions if ("assumption", each.text) not in premises}
    for assumed, sentence in assumptions:
        # A premise is worded as the KB reads it, with its constants and its spelling of names.
        meant = formula_of((bridges | premises)["assumption", assumed.text])
        require(
            say(with_types_of(sentence, meant)) == sentence, f"the assumption {assumed.text} has a false `sentence`"
        )
    steps = read_steps(answer["proof"], world, bridges | premises)
    for step in (each for each in steps if each.kind == "listing"):
        step.members = _listed_rows(answer, question.query, world)
    check_proof(steps, world.assuming(bridges.values()), deadline)
    claims = _claims(answer, question.query, steps, world)
    require_same_json(answer["proof"], steps)
    cited = list(dict.fromkeys(step.statement for step in steps if step.statement))
    _require_same_summary(answer, question, cited)
    result.grounds += _grounds(answer, world, cited)
    result.changes += _changes([*answer["proof"], *answer["conflict"]], world)
    result.changes += _moved_values(answer["proof"], steps)
    result.unchecked += ["the scores of the assumptions"] * bool(answer["assumptions"])
    if bridges and answer["bindings"]:
        result.unchecked.append("whether the bindings are complete")
    elif not bridges and verdict != "inconsistent":
        # The steps may all hold while the KB has gained a conflict or an empty cell.
        for claim, judge in product(claims, {prover, whole}):
            seen = world if judge is prover else World(judge.theory, world.premises, world.clock, world.budget, claim)
            side = judge.decide(seen, claim).side
            now = {"opposes": "false", "both": "inconsistent"}.get(side, "unknown")
            require(side == "supports", f"each step holds, but the KB now makes {show(claim)} {now}")
        if verdict in ("proved", "likely") and free_variables(question.query):
            result.grounds += _page(answer, prover, world, question.query)


def _citable_assumptions(answer: Json) -> list[tuple[Statement, str]]:
    """Return the assumptions that a step may cite, each with its sentence, after checking that they fit the verdict."""
    verdict, assumed = answer["verdict"], list(answer["assumptions"])
    is_verified = verdict in ("proved", "refuted")
    require(answer["verified"] is is_verified, f"`verified` does not fit the verdict {verdict}")
    require(not (is_verified and assumed), "a verified answer cannot have assumptions")
    if verdict in ("unknown", "timeout"):
        return []
    if (reading := answer.get("reading")) and reading["logic"]:
        require(not is_verified, "an answer that rests on a translation cannot be verified")
        require(reading["text"] == answer["query"], "the reading is not that of the query")
        translation = translation_statement(reading)
        assumed = [each for each in assumed if each["statement"] != translation]
        require(len(assumed) < len(answer["assumptions"]), "the translation is not listed as assumed")
    if answer["method"] == "pacs":
        return []
    # A step cites a draft as a statement of the KB.
    stated = (each for each in assumed if each["kind"] != "draft")
    return [
        (replace(parse_statement(each["statement"], origin="assumption"), score=each["score"]), each["sentence"])
        for each in stated
    ]


def _question(answer: Json, prover: StrictProver) -> Question:
    """Read the question again with its premises, and confirm that what was checked is what the query says."""
    texts: dict[tuple[str, bool], list[str]] = {
        ("premise", True): [],
        ("premise", False): [],
        ("assumption", False): [],
    }
    for each in answer["premises"]:
        texts[each["origin"], "record" in each].append(each["statement"])
    facts, given, assumed = texts.values()
    require(not (answer["verified"] and assumed), "a verified answer cannot rest on a model's premises")
    written = answer["reading"]["logic"] if answer.get("reading") else answer["query"]
    now = datetime.fromisoformat(answer["now"]) if answer.get("now") else None
    clock = Clock.read(date.fromisoformat(answer["today"]), now, answer.get("timezone"))
    question, asked = (
        read_question(prover.kb, text, given, assumed, clock, facts=facts) for text in (answer["checked"], written)
    )
    spelt = respelt(asked.query, Names(set(constants(question.query))), "query")
    require(spelt == question.query, "what was checked is not what the query says")
    return question


def _binding_key(binding: Json) -> frozenset[tuple[str, Any]]:
    """Make a saved binding comparable. The text "456" and the number 456 are one value."""
    return frozenset(
        (name, json_value(plain_value(value)) if isinstance(value, str) else value) for name, value in binding.items()
    )


def _key_of(values: dict[Var, Value]) -> frozenset[tuple[str, Any]]:
    return _binding_key({variable.name[1:]: json_value(value) for variable, value in values.items()})


def _listed_rows(answer: Json, query: Formula, world: World) -> list[Row]:
    """Return the saved bindings as values. One step stands for all of them, and the checker confirms each."""
    variables = free_variables(query)
    answers = Bounds.of(world).solutions(query, variables)
    rows = {_key_of(dict(zip(variables, row, strict=True))): row for row, doubts in answers.items() if not doubts}
    listed = list(map(_binding_key, answer["bindings"]))
    require(len(set(listed)) == len(listed) and rows.keys() >= set(listed), "the proof does not conclude every binding")
    return [rows[key] for key in listed]


def _claims(answer: Json, query: Formula, steps: list[Step], world: World) -> list[Formula]:
    """Return the formulas that the answer asserts, after checking that the proof concludes each."""
    verdict, concluded = answer["verdict"], dict.fromkeys(step.conclusion for step in steps)
    if any(step.kind == "listing" for step in steps):
        claim = Exists(tuple(free_variables(query)), query)
        require(verdict in ("proved", "likely") and list(concluded) == [claim], "the listing is not that of the query")
        return []
    if verdict in ("proved", "likely") and free_variables(query):
        instances = {_key_of(values): each for each in concluded if (values := values_of(query, each, world))}
        listed = dict.fromkeys(map(_binding_key, answer["bindings"]))
        require(len(listed) == len(answer["bindings"]), "a binding is listed twice")
        require(instances.keys() >= listed.keys(), "the proof does not conclude every binding")
        used = {steps[number].conclusion for step in steps for number in step.uses}
        unlisted = [key for key, each in instances.items() if key not in listed and each not in used]
        # An empty page still proves one binding, for its verdict.
        require(len(unlisted) <= (not listed), "the proof concludes a binding that is not listed")
        if instances:
            return [instances[key] for key in listed or instances]
    denial = opposite_of(query)
    support = negate(denial) if free_variables(query) else query
    sides = {"proved": support, "likely": support, "refuted": denial, "unlikely": denial, "inconsistent": FALSE}
    has_bindings = answer["bindings"] or answer["more_bindings"]
    require(sides[verdict] in concluded and not has_bindings, f"the proof does not show that it is {verdict}")
    return [sides[verdict]]


def _require_same_summary(answer: Json, question: Question, cited: list[Statement]) -> None:
    """Recompute the fields that sum up the proof: `premises_used`, `assumptions`, `conflict` and `score`."""
    used = {each.text for each in cited if each in question.premises}
    require(used == set(answer["premises_used"]), "`premises_used` is not what the proof uses")
    unlisted = {each.text for each in cited if each.origin == "assumption"}
    unlisted -= {each["statement"] for each in answer["assumptions"]}
    require(not unlisted, "the proof uses an unlisted assumption")
    is_conflict = answer["verdict"] == "inconsistent"
    clashing = [step for step in answer["proof"] if "statement" in step and is_conflict]
    listed, proved = ({(each["origin"], each["statement"]) for each in part} for part in (answer["conflict"], clashing))
    require(listed == proved, "`conflict` is not what the proof uses")
    score = prod(each.score for each in cited) * ((answer.get("reading") or {}).get("score") or 1)
    is_right = answer["score"] is None if is_conflict else isclose(answer["score"], score, abs_tol=_SCORE_ROUNDING)
    require(is_right and (answer["score"] == 1 or not answer["verified"]), "`score` is not that of the proof")
    require(not answer["verified"] or answer["method"] != "bridge", "a verified answer cannot come from a bridge")


def _page(answer: Json, prover: StrictProver, world: World, query: Formula) -> list[str]:
    """Check that the bindings and `more_bindings` add up to what the KB gives. Describe a page that is not all."""
    listed, more = set(map(_binding_key, answer["bindings"])), answer["more_bindings"]
    total = prover.decide(world, query, slice(0)).more_bindings
    skipped = total - len(listed) - more
    problem = f"the KB gives {total:,} binding(s), which is not what `bindings` and `more_bindings` say"
    # An answer with no `offset` does not say where its page starts, so any start is accepted, and shown.
    require(more >= 0 and skipped >= 0 and skipped == min(answer.get("offset", skipped), total), problem)
    if skipped:
        page = prover.decide(world, query, slice(skipped, skipped + len(listed))).proof.bindings
        require(listed == set(map(_key_of, page)), problem)
    shown = f"only {len(listed):,} of {total:,} bindings are listed: {skipped:,} come before them and {more:,} after"
    return [shown] if skipped or more else []


def _grounds(answer: Json, world: World, cited: list[Statement]) -> Iterator[str]:
    """Describe every premise and assumption, and the date. A premise that no step cites can act by what it hides."""
    for premise in world.premises:
        replaced = "".join(f", in place of {each}" for each in _replaced_by(premise, world))
        label = "assuming" if premise.origin == "assumption" else "given"
        yield f"{label} {premise.text}{' (a fact from the host)' * premise.is_record}{replaced}"
    assumed = {each.text for each in world.premises if each.origin == "assumption"}
    drafts = {each.place for each in world.kb.drafts}
    others = [each["statement"] for each in answer["assumptions"]] + [
        each.text for each in cited if each.place in drafts
    ]
    yield from (f"assuming {text}" for text in dict.fromkeys(others) if text not in assumed)
    clock = world.clock
    yield (
        f"as of {clock.today}"
        + f", with now() at {clock.now and show_value(clock.now)}" * bool(clock.now)
        + f", in {clock.timezone}" * bool(clock.timezone)
    )


def _replaced_by(premise: Statement, world: World) -> Iterator[str]:
    """Describe the stored values and host facts that the premise hides: of a `unique` predicate or a field."""
    for signature, row in ground_facts(premise):
        key, denial = (*row[:-1], None), (signature.opposite(), row)
        if premise.sets_a_field and denial in world.hidden and (fact := world.kb.fact(*denial)):
            yield f"{fact.text} ({fact.place})"
        if signature in world.unique and row in (visible := set(world.match(signature, key))):
            for stored in world.kb.relations.get(signature, NO_FACTS).match(key):
                if stored not in visible and (fact := world.kb.fact(signature, stored)):
                    yield f"{fact.text} ({fact.place})"
            for other in () if premise.is_record else world.premises:
                for its_signature, its_row in ground_facts(other):
                    if (its_signature, its_row[:-1]) == (signature, row[:-1]) and its_row not in visible:
                        yield f"{show(world.literal(signature, its_row))} (a fact from the host)"


def _changes(citations: list[Json], world: World) -> list[str]:
    """Describe where the KB's place or comment for a statement differs from the saved one."""
    commented: dict[str, None] = {}
    moved: dict[str, None] = {}
    for saved in citations:
        if saved.get("origin") == "kb" and (now := kb_statement(saved["statement"], world)):
            if saved.get("comment", "") != now.comment:
                commented[f"{now.place} has the comment {now.comment!r}, and not {saved.get('comment', '')!r}"] = None
            elif (saved["file"], saved["line"]) != (now.file, now.line):
                moved[f"{now.text} is now at {now.place}"] = None
    more = len(moved) - _MOST_MOVES_SHOWN
    return [*commented, *list(moved)[:_MOST_MOVES_SHOWN], *[f"{more:,} more statement(s) have moved"] * (more > 0)]


def _moved_values(saved: list[Json], steps: list[Step]) -> list[str]:
    """Describe each value from a record that is no longer in the file and line that the answer gives."""
    moved = {
        f"{old['path']} is now at {new.file or 'no file'}{f':{new.line}' * bool(new.line)}": None
        for each, step in zip(saved, steps, strict=True)
        for old, new in zip(each.get("reads", ()), step.readings, strict=True)
        if (old.get("file", ""), old.get("line", 0)) != (new.file, new.line)
    }
    return list(moved)[:_MOST_MOVES_SHOWN]
