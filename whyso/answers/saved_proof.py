"""Reads a saved proof back into steps, and confirms that its JSON says nothing that the steps do not."""

import re
from collections.abc import Collection, Mapping
from itertools import count
from typing import Any, cast, get_args

from rapidfuzz.distance import Prefix

from whyso.answers.report import json_steps
from whyso.errors import BadValue, ProofError, Undetermined
from whyso.logic.expressions import evaluate
from whyso.logic.formulas import (
    Absent,
    Applied,
    Atom,
    Expression,
    Formula,
    Node,
    Not,
    Or,
    Value,
    Var,
    atoms,
    children,
    free_variables,
    rebuild,
    substitute,
)
from whyso.logic.parser import parse_formula, parse_query, parse_statement
from whyso.logic.printer import plain_text, show
from whyso.logic.sentences import say
from whyso.logic.statements import Statement
from whyso.logic.tokens import WITNESS_MARK, plain_value
from whyso.proof.bounds import Bounds
from whyso.proof.evidence import ground_facts
from whyso.proof.steps import Binding, Kind, Step
from whyso.prover.search.world import World
from whyso.storage import Json

# An author may change these without changing what the KB says.
_CITATION = ("file", "line", "comment")
# The steps are built from these, so the proof checker has judged them.
_READ = ("conclusion", "clause", "binding", "statement")
_TRAILING_ZEROS = re.compile(r'("(?:\\.|[^"\\])*")|(?<=\d)(?:(\.\d*[1-9])0*|\.0+)\b')
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?")
_WITNESS = re.compile(rf'(?<!\\)"({WITNESS_MARK}[^" ]* [0-9a-f]+)"')


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ProofError(problem)


def read_steps(saved: list[Json], world: World, citable: Mapping[tuple[str, str], Statement]) -> list[Step]:
    """Rebuild the steps. `citable` has the statements from outside the KB, by their origin and text."""
    return [_step(each, world, citable) for each in saved]


def require_same_json(saved: list[Json], steps: list[Step]) -> None:
    """Write the steps as an answer would, and raise `ProofError` at the first field that was saved otherwise."""
    for number, (old, new) in enumerate(zip(saved, json_steps(steps), strict=True), 1):
        if "working" not in old:
            # Earlier versions did not save it, and nothing is shown in its place.
            new.pop("working", None)
        if old != new:
            old, new = _derived(old), _derived(new)
            for key in sorted(old.keys() | new.keys()):
                require(old.get(key) == new.get(key), f"step {number} has a false `{key}`")


def _derived(step: Json) -> Json:
    """Return the fields that a step's conclusion, statement and binding determine."""
    fields = {key: value for key, value in step.items() if key not in _READ + _CITATION}
    # A time is the same time however it is spelt.
    fields["sentence"] = _TIME.sub(lambda found: plain_text(plain_value(found[0])), step["sentence"])
    fields["supposed"] = list(map(_derived, step.get("supposed", ())))
    fields["reads"] = [(each["path"], each["value"]) for each in step.get("reads", ())]
    fields["values"] = list(map(_formula, step.get("values", ())))
    # 92.00 is 92, however the KB now writes it.
    fields["working"] = [_TRAILING_ZEROS.sub(r"\1\2", line) for line in step.get("working", ())]
    return fields


def kb_statement(text: str, world: World) -> Statement | None:
    """Return the KB's statement that says the same as the text, wherever it now is."""
    written = world.kb.definitions.resolve(parse_statement(text), None)
    if len(facts := ground_facts(written)) == 1:
        return world.kb.fact(*facts[0])
    return world.kb.contents.get(world.kb.definitions.resolve(written, world.kb.names).content)


def _step(saved: Json, world: World, citable: Mapping[tuple[str, str], Statement]) -> Step:
    kind, text = saved["kind"], saved["conclusion"]
    # In a total, ?c is the total's own variable and not a question.
    conclusion = parse_formula(text) if kind == "total" else _formula(text)
    conclusion = _in_kb(conclusion, world, is_derived=kind in ("fact", "rule", "assumption"))
    statement = None
    if "statement" in saved:
        origin, cited = saved["origin"], saved["statement"]
        require((origin == "assumption") == (kind == "assumption"), f"step {saved['id']} mislabels an assumption")
        statement = kb_statement(cited, world) if origin == "kb" else citable.get((origin, cited))
        if statement is None:
            what = "an unlisted assumption" if origin == "assumption" else "a statement that is not there"
            raise ProofError(f"step {saved['id']} cites {what}: {cited}")
        if kind == "assumption":
            kind = "fact" if statement.content == conclusion else "rule"
    require(kind in get_args(Kind), f"step {saved['id']} is of no known kind")
    return Step(
        kind,
        with_types_of(
            saved["sentence"], Absent(conclusion, "besides_defaults" in saved) if kind == "absent" else conclusion
        ),
        statement,
        tuple(used - 1 for used in saved["uses"]),
        _binding(saved.get("binding", []), world),
        tuple(
            (with_types_of(each["sentence"], _in_kb(_formula(each["clause"]), world)), _binding(each["binding"], world))
            for each in saved.get("supposed", ())
        ),
    )


def _formula(text: str) -> Formula:
    """Parse a printed formula. Users cannot write a witness's name, so each goes through the parser as a variable."""
    witnesses: dict[str, str] = {}
    masked = _WITNESS.sub(lambda found: witnesses.setdefault(found[1], f"?witness{len(witnesses)}"), text)
    return substitute(parse_query(masked), {Var(mask): name for name, mask in witnesses.items()})


def _in_kb(formula: Formula, world: World, *, is_derived: bool = True) -> Formula:
    """Resolve the functions of a printed formula. In a derived fact, a path stands for that very record."""
    resolved = world.kb.definitions.resolve(Statement(formula, "", "the proof", origin="premise", is_record=True), None)

    def with_values(node: Any) -> Any:
        if isinstance(node, Applied):
            return node.atom.with_args(_value(arg, world) for arg in node.args)
        return rebuild(node, with_values) if isinstance(node, Not | Or) else node

    return cast(Formula, with_values(resolved.content) if is_derived else resolved.content)


def _value(expression: Expression, world: World) -> Value:
    try:
        return evaluate(expression, {}, Bounds.of(world))
    except (BadValue, Undetermined) as problem:
        raise ProofError(f"the proof has the value {show(expression)}, but {problem}") from None


def values_of(query: Formula, conclusion: Formula, world: World) -> dict[Var, Value] | None:
    """Return the values for which a saved conclusion is an instance of the query, if there are any.

    A record or a duration is saved as the expression that gives it, such as `orders["#W1"]` or `90 minutes`.
    """
    written: dict[Var, Any] = {}
    asked, pairs = free_variables(query), [(cast(Node, query), cast(Node, conclusion))]
    while pairs:
        own, found = pairs.pop()
        if own in asked:
            written.setdefault(cast(Var, own), found)
        else:
            pairs += zip(children(own), children(found), strict=False)
    if len(written) < len(asked) or any(isinstance(each, Formula) or free_variables(each) for each in written.values()):
        return None
    try:
        values = {variable: _value(each, world) for variable, each in written.items()}
    except ProofError:
        return None
    instance = substitute(query, values)
    return values if instance == conclusion or show(instance) == show(conclusion) else None


def _binding(saved: list[list[str]], world: World) -> Binding:
    values = (cast(Atom, _in_kb(_formula(f"value({text})"), world)).args for _, text in saved)
    return tuple((name, cast(Value, value)) for (name, _), (value,) in zip(saved, values, strict=True))


def with_types_of(sentence: str, formula: Formula) -> Formula:
    """Mark as types the atoms that the sentence words as types: "Ann is a person" and not "Ann is person".

    A printed formula does not record this, and it changes only the wording.
    """
    best, types = formula, set[int]()
    for place in range(len(list(atoms(formula)))):
        if (said := say(best)) == sentence:
            break
        trial = _with_types(formula, types | {place})
        if Prefix.similarity(say(trial), sentence) > Prefix.similarity(said, sentence):
            best, types = trial, types | {place}
    return best


def _with_types(formula: Formula, places: Collection[int]) -> Formula:
    numbers = count()

    def marked(node: Any) -> Any:
        if isinstance(node, Atom):
            return Atom(node.predicate, node.args, node.spelling, next(numbers) in places and len(node.args) == 1)
        return rebuild(node, marked)

    return cast(Formula, marked(formula))
