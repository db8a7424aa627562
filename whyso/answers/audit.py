"""Re-checks a saved answer against a KB, with no model."""

import re
from datetime import date
from typing import Any, cast

from whyso.answers.answer import FORMAT_VERSION, digest
from whyso.answers.report import json_value
from whyso.answers.translation import translation_statement
from whyso.deadline import Deadline
from whyso.errors import ProofError, WhysoError
from whyso.kb.names import Names
from whyso.logic.formulas import (
    FALSE,
    Absent,
    Atom,
    Formula,
    Value,
    Var,
    constants,
    free_variables,
    negate,
    substitute,
    values_in,
)
from whyso.logic.parser import parse_formula, parse_query, parse_statement
from whyso.logic.printer import show
from whyso.logic.statements import Statement
from whyso.logic.tokens import WITNESS_MARK
from whyso.proof.checker import check_proof
from whyso.proof.steps import Binding, Step
from whyso.prover.question import read_question
from whyso.prover.search.attempt import opposite_of
from whyso.prover.search.world import Budget, World, ground_facts
from whyso.prover.strict import StrictProver
from whyso.storage import Json

_WITNESS = re.compile(rf'(?<!\\)"({WITNESS_MARK}[^" ]* [0-9a-f]+)"')
_KINDS = ("fact", "rule", "absent", "total", "combined", "cases", "conflict")


def audit(answer: Any, prover: StrictProver, deadline: Deadline) -> list[str]:
    """Why the answer does not stand. Empty if it does."""
    if not isinstance(answer, dict) or "verdict" not in answer:
        raise WhysoError("this is not a saved answer. Save one with: whyso ask ... --json > answer.json")
    if isinstance(answer.get("format"), int) and answer["format"] > FORMAT_VERSION:
        raise WhysoError(f"this answer has format {answer['format']}, from a newer Whyso. Upgrade to read it")
    problems = [] if answer.get("digest") == digest(answer) else ["the answer was edited after it was given"]
    try:
        _replay(answer, prover, deadline)
    except WhysoError as error:
        problems.append(str(error))
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        problems.append(f"the answer is malformed ({type(error).__name__}: {error})")
    return problems


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ProofError(problem)


def _replay(answer: Json, prover: StrictProver, deadline: Deadline) -> None:
    verdict, assumed = answer["verdict"], [each["statement"] for each in answer["assumptions"]]
    is_verified = verdict in ("proved", "refuted")
    _require(answer["verified"] is is_verified, f"`verified` does not fit the verdict {verdict}")
    _require(not (is_verified and assumed), "a verified answer cannot have assumptions")
    if (reading := answer.get("reading")) and reading["logic"] and verdict not in ("unknown", "timeout"):
        _require(not is_verified, "an answer that rests on a translation cannot be verified")
        _require(reading["text"] == answer["query"], "the reading is not that of the query")
        _require((translation := translation_statement(reading)) in assumed, "the translation is not listed as assumed")
        # No step may cite it.
        assumed.remove(translation)
    if verdict in ("unknown", "timeout") or (answer["method"] == "pacs" and not is_verified):
        _require(not answer["proof"], f"the verdict {verdict} does not fit a proof")
        return
    texts = {
        origin: [each["statement"] for each in answer["premises"] if each["origin"] == origin and not _is_record(each)]
        for origin in ("premise", "assumption")
    }
    facts = [each["statement"] for each in answer["premises"] if _is_record(each)]
    _require(not (is_verified and texts["assumption"]), "a verified answer cannot rest on a model's premises")
    today = date.fromisoformat(answer["today"])
    question = read_question(prover.kb, answer["checked"], texts["premise"], texts["assumption"], today, facts=facts)
    if is_verified or reading:
        written = reading["logic"] if reading else answer["query"]
        asked = read_question(prover.kb, written, texts["premise"], texts["assumption"], today, facts=facts).query
        spelt = Names(set(constants(question.query))).resolve(asked, "query")
        _require(spelt == question.query, "what was checked is not what the query says")
    world = World(prover.theory, question.premises, today, Budget(deadline), question.query)
    bridges = {text: parse_statement(text, origin="assumption") for text in assumed}
    citable = {(each.origin, each.text): each for each in (*bridges.values(), *question.premises)}
    steps = [_step(saved, world, citable, assumed) for saved in answer["proof"]]
    _require(
        [saved["id"] for saved in answer["proof"]] == list(range(1, len(steps) + 1)),
        "the steps are misnumbered",
    )
    check_proof(steps, world.assuming(bridges.values()), deadline)
    claims = _claims(answer, question.query, steps)
    used = {step.statement.text for step in steps if step.statement in question.premises}
    _require(used == set(answer["premises_used"]), "`premises_used` is not what the proof uses")
    # The steps may all hold while the KB has gained a conflict or an empty cell.
    for claim in claims if is_verified or (reading and not assumed and verdict != "inconsistent") else ():
        now = prover.decide(world, claim).verdict
        _require(now == "proved", f"each step holds, but the KB now makes {show(claim)} {now}")


def _is_record(premise: Json) -> bool:
    return premise["origin"] == "premise" and "record" in premise


def _formula(text: str) -> Formula:
    """Users cannot write a witness's name, so each goes through the parser as a variable."""
    witnesses: dict[str, str] = {}
    masked = _WITNESS.sub(lambda found: witnesses.setdefault(found[1], f"?witness{len(witnesses)}"), text)
    return substitute(parse_query(masked), {Var(mask): name for name, mask in witnesses.items()})


def _binding(saved: list[list[str]]) -> Binding:
    values = (cast(Atom, _formula(f"value({text})")).args for _, text in saved)
    return tuple((name, cast(Value, value)) for (name, _), (value,) in zip(saved, values, strict=True))


def _step(saved: Json, world: World, citable: dict[Any, Statement], assumed: list[str]) -> Step:
    kind, text = saved["kind"], saved["conclusion"]
    # In a total, ?c is the total's own variable and not a question.
    conclusion = parse_formula(text) if kind == "total" else _formula(text)
    statement = None
    if "statement" in saved:
        is_assumed = saved["origin"] == "assumption"
        _require(is_assumed == (kind == "assumption"), f"step {saved['id']} mislabels an assumption")
        _require(not is_assumed or saved["statement"] in assumed, f"step {saved['id']} uses an unlisted assumption")
        statement = (
            _cited(saved, world) if saved["origin"] == "kb" else citable.get((saved["origin"], saved["statement"]))
        )
        if statement is None:
            raise ProofError(f"step {saved['id']} cites a statement that is not there: {saved['statement']}")
        if is_assumed:
            kind = "fact" if statement.content == conclusion else "rule"
    _require(kind in _KINDS, f"step {saved['id']} is of no known kind")
    return Step(
        kind,
        Absent(conclusion) if kind == "absent" else conclusion,
        statement,
        tuple(used - 1 for used in saved["uses"]),
        _binding(saved.get("binding", [])),
        tuple((_formula(each["clause"]), _binding(each["binding"])) for each in saved.get("supposed", ())),
    )


def _cited(saved: Json, world: World) -> Statement | None:
    """The KB's own statement. It may have moved to another line since."""
    written = parse_statement(saved["statement"])
    for fact in ground_facts(written):
        return world.kb.fact(*fact)
    return world.kb.contents.get(world.kb.names.resolve_statement(written).content)


def _claims(answer: Json, query: Formula, steps: list[Step]) -> list[Formula]:
    """What the answer says is so. The proof must conclude each."""
    verdict, variables = answer["verdict"], free_variables(query)
    concluded = {step.conclusion for step in steps}
    if verdict in ("proved", "likely") and answer["bindings"]:
        instances = {
            tuple(json_value(values[variable]) for variable in variables): conclusion
            for conclusion in concluded
            if (values := values_in(conclusion, query))
        }
        rows = [tuple(binding[variable.name[1:]] for variable in variables) for binding in answer["bindings"]]
        _require(instances.keys() >= set(rows), "the proof does not conclude every binding")
        return [instances[row] for row in rows]
    if verdict in ("proved", "likely") and (examples := [each for each in concluded if values_in(each, query)]):
        return examples
    denial = opposite_of(query)
    support = negate(denial) if variables else query
    claim = {"proved": support, "likely": support, "refuted": denial, "unlikely": denial, "inconsistent": FALSE}[
        verdict
    ]
    _require(claim in concluded and not answer["bindings"], f"the proof does not show that it is {verdict}")
    return [claim]
