"""Proofs and explanations as plain JSON."""

from decimal import Decimal

from whyso.answers.arithmetic import calculations, total_with_members
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Atom,
    Compare,
    Formula,
    Record,
    Value,
    Var,
    YesNo,
    free_variables,
    substitute,
)
from whyso.logic.printer import show, show_path, show_value
from whyso.logic.sentences import say
from whyso.logic.statements import Statement
from whyso.proof.steps import Binding, Step
from whyso.proof.workings import CitedValue, Working
from whyso.prover.explain.grounds import Obstacle, outcome
from whyso.prover.explain.ways_out import Change
from whyso.prover.explain.whynot import NearProof
from whyso.storage import Json

_LARGEST_EXACT_INTEGER = 2**53


def json_value(value: Value) -> str | int | float:
    """A number that a JSON reader would round stays text."""
    if isinstance(value, Decimal) and abs(value) < _LARGEST_EXACT_INTEGER:
        if value == int(value):
            return int(value)
        if Decimal(repr(float(value))) == value:
            return float(value)
    return str(value) if isinstance(value, str) else show_value(value)


def json_statement(statement: Statement) -> Json:
    cited: Json = {"statement": statement.text, "origin": statement.origin}
    if statement.origin == "kb":
        cited |= {"file": statement.file, "line": statement.line}
    if statement.origin == "assumption":
        cited["score"] = statement.score
    if statement.is_record:
        cited["record"] = True
    if statement.comment:
        cited["comment"] = statement.comment
    return cited


def json_assumption(statement: Statement, is_premise: bool) -> Json:
    assert statement.formula is not None
    kind = "given" if is_premise else "bridge"
    return {
        "statement": statement.text,
        "score": statement.score,
        "kind": kind,
        "sentence": say(statement.formula),
    }


def _json_binding(binding: Binding) -> list[list[str]]:
    return [[name, show_value(value)] for name, value in binding]


def json_steps(steps: list[Step]) -> list[Json]:
    return [_json_step(number, steps) for number in range(len(steps))]


def _json_step(number: int, steps: list[Step]) -> Json:
    step = steps[number]
    conclusion, statement = step.conclusion, step.statement
    is_assumed = statement is not None and statement.origin == "assumption"
    shown: Json = {
        "id": number + 1,
        "kind": "assumption" if is_assumed else step.kind,
        "conclusion": show(conclusion.body if isinstance(conclusion, Absent) else conclusion),
        "sentence": say(conclusion),
        "uses": [used + 1 for used in step.uses],
    }
    if statement is not None:
        shown |= json_statement(statement)
    if step.binding:
        shown["binding"] = _json_binding(step.binding)
        if values := list(filter(None, map(_comparison, step.workings))):
            shown["values"] = values
    if working := _working(step):
        shown["working"] = working
    if step.readings:
        shown["reads"] = list(map(_json_reading, step.readings))
    if step.cited:
        shown["rows"] = dict(zip(("count", "digest"), step.cited, strict=True))
    if step.because:
        shown["because"] = step.because
    if isinstance(conclusion, Absent) and conclusion.besides_defaults:
        shown["besides_defaults"] = True
    if step.supposed:
        shown["supposed"] = [
            {"clause": show(clause), "sentence": say(clause), "binding": _json_binding(binding)}
            for clause, binding in step.supposed
        ]
    return shown


def _working(step: Step) -> list[str]:
    if step.cited:
        return [f"over {step.cited[0]:,} rows"]
    if isinstance(total := step.conclusion, Compare) and isinstance(total.left, Aggregate) and step.kind == "total":
        return [total_with_members(total.left, step.members, total.right)]
    return calculations(step.workings, {Var(name): value for name, value in step.binding}) if step.workings else []


def _comparison(working: Working) -> str | None:
    """A comparison as it came out, such as `92 > 75`. None for one that only names a record."""
    return None if working.comparison is None or isinstance(working.left, Record) else show(outcome(working))


def _json_reading(reading: CitedValue) -> Json:
    place = {"file": reading.file} if reading.file else {}
    value = str(reading.value) if isinstance(reading.value, YesNo) else show_value(reading.value)
    return {"path": show_path(reading.path), "value": value} | place | ({"line": reading.line} if reading.line else {})


def json_near_proof(near: NearProof) -> Json:
    return {
        "missing": [show(fact) for fact in near.missing],
        "sentences": [say(fact) for fact in near.missing],
        "rules": [json_statement(rule) for rule in near.rules],
    }


def json_ground(ground: Obstacle, change: Change | None) -> Json:
    """One entry of `blocked`. `change` is its part of the way out."""
    shown = json_statement(ground.rule)
    if ground.goal is not None:
        shown["goal"] = say(ground.goal)
    if ground.denial:
        shown["denial"] = json_steps(ground.denial.steps)
    if ground.cause and ground.cause is not ground.proof:
        shown["cause"] = json_steps(ground.cause.steps)
    if change:
        shown["way_out"] = {"change": show(change.fact), "sentence": change.sentence}
    if ground.proof:
        steps = json_steps(ground.proof.steps)
        values = [value for step in steps for value in step.get("values", ())]
        exception = ground.condition
        return shown | {"exception": show(exception), "reason": say(exception), "values": values, "proof": steps}
    shown["condition"] = show(ground.condition)
    if ground.instead is None:
        return shown | {"reason": _nothing_shows(ground.condition), "values": []}
    if not isinstance(ground.instead, Compare):
        return shown | {"reason": f"{say(ground.instead)}, and the rule needs {show(ground.condition)}", "values": []}
    reason = show(ground.instead)
    working = [*(total_with_members(*each) for each in ground.totals), *calculations(ground.workings, ground.values)]
    reads = {"reads": list(map(_json_reading, ground.readings))} if ground.readings else {}
    return shown | {"reason": reason, "values": [reason], "working": working} | reads


def _nothing_shows(condition: Formula) -> str:
    """Say that a condition cannot be derived. A missing value is named, since "O3 weight something" is no sentence."""
    match condition:
        case Atom(predicate, (_, *_, Var() as last)) if last.name.startswith("?_") and " " not in predicate:
            blanks = {each: Var("_") for each in free_variables(condition)}
            return f"{show(substitute(condition, blanks))} has no value"
    return say(Absent(condition))
