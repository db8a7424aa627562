"""Statements, scenarios and reviews in plain words."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from whyso.english.phrasing import sentence
from whyso.logic.formulas import (
    YES,
    Aggregate,
    And,
    Arithmetic,
    Atom,
    Call,
    Compare,
    Field,
    Formula,
    Index,
    Node,
    Signature,
    TableName,
    Today,
    Value,
    ValueOf,
    Var,
    YesNo,
    atoms,
    conjoin,
    rebuild,
    substitute,
    walk,
)
from whyso.logic.printer import plain_text, show
from whyso.logic.statements import Constant, Declaration, Statement
from whyso.review.policy import Policy
from whyso.review.rules import SUBJECT, Rule
from whyso.review.scenarios import Cell, Scenario, is_in_a_table
from whyso.storage import Json

_SIZES = {">": "is more than", ">=": "is at least", "<": "is less than", "<=": "is at most"}
_SIZES |= {"=": "equals", "!=": "differs from"}
_DATES = _SIZES | {">": "is after", ">=": "is on or after", "<": "is before", "<=": "is on or before"}
_OPERATIONS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}
_INPUTS = {"args": "the call", "context": "the conversation", "history": "the earlier calls"}
_DECLARATIONS = {
    "closed": "“{}” is false wherever no statement makes it true.",
    "unique": "In “{}”, the last blank has only one value.",
    "exact": "In “{}”, names that only look alike are different things.",
    "column": "“{}” is a yes/no column.",
}


def in_words(statement: Statement, policy: Policy) -> str:
    """Say a statement with no symbols: `the amount of claim C is at most 60`."""
    content = statement.content
    if isinstance(content, Constant):
        return f"{content.name} stands for {show(content.value)}."
    if isinstance(content, Declaration):
        blanks = content.atom.with_args("…" for _ in content.atom.args)
        return _DECLARATIONS[content.kind].format(claim_in_words(blanks, policy))
    if statement.formula is None:
        return statement.text
    return sentence(_worded(statement.formula, statement.formula, policy), policy.vocabulary)


def condition_in_words(condition: Formula, rule: Rule, policy: Policy) -> str:
    """Say one of a rule's conditions as `in_words` says it in the whole."""
    part = substitute(condition, {SUBJECT: rule.key}) if rule.key else condition
    return claim_in_words(_worded(part, rule.statement.formula or part, policy), policy)


def _worded(part: Formula, whole: Formula, policy: Policy) -> Any:
    """Put phrases for the terms and comparisons in a part of a formula."""
    kb = policy.kb
    tables = {each: name for each, (name, _) in policy.columns.items()} | {Signature(n, 1): n for n in kb.records}
    keys = {each.args[0]: tables[each.signature()] for each in atoms(whole) if each.signature() in tables}
    memberships = [each for each in walk(whole) if isinstance(each, Compare) and each.operator == "in"]
    calls = {each.left: each for each in memberships if each.right == TableName("history")}

    def is_implied(each: Formula) -> bool:
        """`claim C` already says that C is in claims, and `earlier call C` that it is in the history."""
        return each in calls.values() or (
            isinstance(each, Atom) and each.signature() in kb.lists and each.args[0] in keys
        )

    def text(node: Node) -> str:
        if isinstance(new := worded(node), Var):
            return new.name
        return plain_text(new) if isinstance(new, Value) else show(new)

    # A variable prints as its name, so one can carry a phrase.
    def worded(node: Any) -> Any:
        match node:
            case Var(name=name) if not name.startswith("?_"):
                name = name.lstrip("?").upper()
                noun = "earlier call" if node in calls else policy.noun_for(keys[node]) if node in keys else ""
                return Var(f"{noun} {name}".lstrip())
            case Compare("=" | "!=" as operator, Field(call, "name"), tool) if call in calls:
                return Compare(f"is {'a' if operator == '=' else 'no'} call of", Var(text(call)), Var(text(tool)))
            case Compare("is", Field(call, "ok"), YesNo() as answer) if call in calls:
                return Compare("has", Var(text(call)), Var("succeeded" if answer == YES else "failed"))
            case Field(call, "args") if call in calls:
                return worded(call)
            case Field(TableName("args" | "context" as owner), name):
                return Var(f"{_INPUTS[owner]}'s {name.replace('_', ' ')}")
            case Compare(operator, left, right) if operator in _SIZES:
                is_dated = any(isinstance(each, Today | date) for each in (left, right))
                return Compare((_DATES if is_dated else _SIZES)[operator], Var(text(left)), Var(text(right)))
            case And(parts):
                return conjoin(map(worded, [each for each in parts if not is_implied(each)] or parts))
            case Arithmetic(operator, left, right):
                first, second = (f"({text(e)})" if isinstance(e, Arithmetic) else text(e) for e in (left, right))
                is_one_sum = isinstance(left, Arithmetic) and {operator, left.operator} <= {"+", "-"}
                return Var(f"{text(left) if is_one_sum else first} {_OPERATIONS[operator]} {second}")
            case ValueOf(atom, args):
                return Var(f"the {atom.predicate} of {' and '.join(map(text, args))}")
            case Aggregate(operator, _, body, term):
                total = {"sum": "total", "count": "number", "min": "least", "max": "greatest"}.get(operator, "average")
                return Var(f"the {total} of {text(term)} where ({claim_in_words(worded(body), policy)})")
            case Field(base, name):
                return Var(f"the {name.replace('_', ' ')} of {text(base)}")
            case Index(TableName(name), key) if name in kb.records:
                return Var(f"the {policy.noun_for(name)} that is {text(key)}")
            case Index(base, key):
                return Var(f"the entry for {text(key)} in {text(base)}")
            case Call("size" | "now" as name, args):
                return Var(f"the number of items in {text(args[0])}" if args else name)
            case TableName(name) if name in _INPUTS:
                return Var(_INPUTS[name])
        return rebuild(node, worded)

    return worded(part)


def claim_in_words(claim: Any, policy: Policy) -> str:
    said = sentence(claim, policy.vocabulary).removesuffix(".")
    return said[0].lower() + said[1:] if said.split()[0] in ("It", "The", "If", "For") else said


def label(cell: Cell, scenario: Scenario, policy: Policy) -> str:
    """Name a cell: `amount` in the subject's own row, and `staff B's approval limit` in another."""
    name = _field(cell)
    return name if cell[1] == scenario.subject else f"{_owner(cell, policy)}'s {name}"


def _owner(cell: Cell, policy: Policy) -> str:
    if cell[0] == "history":
        return f"earlier call {cell[1] + 1}"
    if type(cell[1]) is int:
        return f"item {cell[1] + 1} of {_field(cell[0].split('.'))}"
    if cell[0] in _INPUTS:
        return _INPUTS[cell[0]]
    noun = policy.noun_for(cell[0]) if is_in_a_table(cell) else ""
    return plain_text(cell[1]) if plain_text(cell[1]).startswith(noun) else f"{noun} {plain_text(cell[1])}"


def _field(cell: Cell) -> str:
    if isinstance(cell[0], Signature):
        return " ".join([cell[0].predicate, *map(plain_text, cell[2:])])
    if type(cell[1]) is int and not cell[2:]:
        return "value"
    path = cell[1 if cell[0] in ("args", "context") else 2 :]
    return " ".join(str(each + 1) if type(each) is int else plain_text(each).lower().replace("_", " ") for each in path)


def value_in_words(value: Value | None) -> str:
    if type(value) is YesNo:
        return "yes" if value == YES else "no"
    return "not given" if value is None else plain_text(value)


def described(scenario: Scenario, policy: Policy) -> list[str]:
    """List all that the scenario supposes, with a line for each row."""
    lines: dict[str, list[str]] = {}
    owners = {row[1]: _owner(row, policy) for row in scenario.rows if is_in_a_table(row)}
    for cell, value in scenario.items:
        if value is not None and (name := _field(cell)):
            owner = owners.get(cell[1]) if isinstance(cell[0], Signature) else None
            lines.setdefault(owner or _owner(cell, policy), []).append(f"{name}: {value_in_words(value)}")
    said = [f"{owner[0].upper()}{owner[1:]} ({'; '.join(fields)})." for owner, fields in lines.items()]
    if any(isinstance(each, date) for each in scenario.cells.values()):
        clock = policy.clock
        said.append(f"It is now {plain_text(clock.now if clock.now and policy.kb.reads_the_time else clock.today)}.")
    return said


def difference(example: Scenario, scenario: Scenario, policy: Policy) -> str:
    """Say how a scenario differs from the example."""
    if scenario.subject != example.subject:
        return f"{plain_text(scenario.subject)} as {plain_text(example.subject)}"
    before, after = example.rows, scenario.rows
    said = [f"no {_owner(row, policy)}" for row in before if row not in after]
    for row in (row for row in after if row not in before):
        own = Scenario(scenario.subject, tuple(item for item in scenario.items if item[0][:2] == row))
        said.append(f"one more: {described(own, policy)[0].removesuffix('.')}")
    for cell, value in scenario.items:
        if cell in example.cells and value != example.cells[cell]:
            said.append(f"{label(cell, example, policy)}: {value_in_words(value)}")
    return "; ".join(said)


def item_lines(item: Json) -> Iterator[str]:
    """Lay out one statement's review, with its cases numbered from 1."""
    yield from (f"The document says: {each}" for each in item["sources"])
    yield f"The draft says:    {item['words']}"
    yield f"In logic:          {item['logic']}  (line {item['line']})"
    yield from (f"Check:             {each}" for each in item["checks"])
    example = None
    for number, case in enumerate(item["cases"], 1):
        if example != (example := case["example"]):
            yield from ("", *(f"  {each}" for each in example))
        change = f"With {case['change']}" if case["change"] else "As it stands"
        yield f"  {number:2}. {change} => {case['says']}. Right?"
        if case["judged_wrong"]:
            yield "      You judged this WRONG before. Approving keeps that judgement."
        if second := case["disagreement"]:
            yield f"      DISPUTED by a model that read only the document. {second['question']}"
            yield f"      It says “{second['answer']}”. {second['reason']}"
