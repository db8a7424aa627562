"""Reads a saved proof back into steps, and confirms that its JSON says nothing that the steps do not."""

import re
from collections.abc import Collection, Mapping
from itertools import count
from typing import Any, cast, get_args

from rapidfuzz.distance import Prefix

from whyso.answers.report import json_steps
from whyso.errors import ProofError
from whyso.logic.formulas import Absent, Atom, Formula, Value, Var, atoms, rebuild, substitute
from whyso.logic.parser import parse_formula, parse_query, parse_statement
from whyso.logic.sentences import say
from whyso.logic.statements import Statement
from whyso.logic.tokens import WITNESS_MARK
from whyso.proof.steps import Binding, Kind, Step
from whyso.prover.search.world import World, ground_facts
from whyso.storage import Json

# An author may change these without changing what the KB says.
_CITATION = ("file", "line", "comment")
# The steps are built from these, so the proof checker has judged them.
_READ = ("conclusion", "clause", "binding", "statement")
_WITNESS = re.compile(rf'(?<!\\)"({WITNESS_MARK}[^" ]* [0-9a-f]+)"')


def require(condition: object, problem: str) -> None:
    if not condition:
        raise ProofError(problem)


def read_steps(saved: list[Json], world: World, citable: Mapping[tuple[str, str], Statement]) -> list[Step]:
    """Rebuild the steps. `citable` has the statements from outside the KB, by their origin and text."""
    return [_step(each, world, citable) for each in saved]


def require_same_json(saved: list[Json], steps: list[Step], world: World) -> None:
    """Write the steps as an answer would, and raise `ProofError` at the first field that was saved otherwise."""
    for number, (old, new) in enumerate(zip(saved, json_steps(steps, world.today), strict=True), 1):
        if old != new:
            old, new = _derived(old), _derived(new)
            for key in sorted(old.keys() | new.keys()):
                require(old.get(key) == new.get(key), f"step {number} has a false `{key}`")


def _derived(step: Json) -> Json:
    """Return the fields that a step's conclusion, statement and binding determine."""
    fields = {key: value for key, value in step.items() if key not in _READ + _CITATION}
    fields["supposed"] = list(map(_derived, step.get("supposed", ())))
    fields["values"] = list(map(_formula, step.get("values", ())))
    return fields


def kb_statement(text: str, world: World) -> Statement | None:
    """Return the KB's statement that says the same as the text, wherever it now is."""
    written = parse_statement(text)
    if len(facts := ground_facts(written)) == 1:
        return world.kb.fact(*facts[0])
    return world.kb.contents.get(world.kb.names.resolve_statement(written).content)


def _step(saved: Json, world: World, citable: Mapping[tuple[str, str], Statement]) -> Step:
    kind, text = saved["kind"], saved["conclusion"]
    # In a total, ?c is the total's own variable and not a question.
    conclusion = parse_formula(text) if kind == "total" else _formula(text)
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
        with_types_of(saved["sentence"], Absent(conclusion) if kind == "absent" else conclusion),
        statement,
        tuple(used - 1 for used in saved["uses"]),
        _binding(saved.get("binding", [])),
        tuple(
            (with_types_of(each["sentence"], _formula(each["clause"])), _binding(each["binding"]))
            for each in saved.get("supposed", ())
        ),
    )


def _formula(text: str) -> Formula:
    """Parse a printed formula. Users cannot write a witness's name, so each goes through the parser as a variable."""
    witnesses: dict[str, str] = {}
    masked = _WITNESS.sub(lambda found: witnesses.setdefault(found[1], f"?witness{len(witnesses)}"), text)
    return substitute(parse_query(masked), {Var(mask): name for name, mask in witnesses.items()})


def _binding(saved: list[list[str]]) -> Binding:
    values = (cast(Atom, _formula(f"value({text})")).args for _, text in saved)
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
