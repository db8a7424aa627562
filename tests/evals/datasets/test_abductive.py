import json

import pytest
import z3

from whyso.errors import WhysoError
from whyso.evals.datasets.loading import load_cases
from whyso.logic import formulas as f
from whyso.logic.parser import parse_formula

STORIES = [
    {
        "All beagles are dogs.": "∀x (Beagle(x) → Dog(x))",
        "A dog is never a stone.": "∀x (Dog(x) → ¬Stone(x))",
        "All dogs pant.": "∀x (Dog(x) → Pants(x))",
        "Pip is a beagle.": "Beagle(pip)",
    },
    {
        "A big car is never light.": "∀x (BigCar(x) → ¬Light(x))",
        "A big car needs fuel.": "∀x (BigCar(x) → NeedsFuel(x))",
        "Bess is a big car.": "BigCar(bess)",
    },
    {"Rex is a dog.": "Dog(rex)", "Rex is no dog.": "¬Dog(rex)", "Dogs bark.": "∀x (Dog(x) → Barks(x))"},
    {"Cats purr.": "∀x (Cat(x) → Purrs(x)", "Tib is a cat.": "Cat(tib)"},
]


@pytest.fixture
def folio(tmp_path):
    rows = [
        {
            "story_id": n,
            "premises": [*story],
            "premises-FOL": [*story.values()],
            "conclusion": "So.",
            "label": "Unknown",
        }
        for n, story in enumerate(STORIES)
    ]
    rows[0] |= {"conclusion": "Pip pants.", "conclusion-FOL": "Pants(pip)", "label": "False"}
    (path := tmp_path / "folio.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


THING = z3.DeclareSort("Thing")


def to_z3(node):
    match node:
        case f.Atom():
            args = [z3.Const(getattr(arg, "name", arg), THING) for arg in node.args]
            return z3.Function(node.predicate, *[THING] * len(args), z3.BoolSort())(*args)
        case f.Forall() | f.Exists():
            bind = z3.ForAll if isinstance(node, f.Forall) else z3.Exists
            return bind([z3.Const(each.name, THING) for each in node.variables], to_z3(node.body))
    gates = {f.Not: z3.Not, f.And: z3.And, f.Or: z3.Or, f.Implies: z3.Implies, f.Xor: z3.Xor}
    return gates.get(type(node), lambda a, b: a == b)(*map(to_z3, f.children(node)))


def possible_answers(statements, query):
    solver, goal = z3.Solver(), to_z3(parse_formula(query))
    solver.add(*(to_z3(parse_formula(text)) for text in statements))
    return {side for side, it in (("true", goal), ("false", z3.Not(goal))) if solver.check(it) == z3.sat}


@pytest.mark.parametrize("seed", range(6))
def test_z3_finds_each_problem_open_without_the_link_and_settled_with_it(folio, seed):
    cases = load_cases(folio, abductive=True, split="all", seed=seed)
    assert sorted((case.group, case.expected) for case in cases) == [
        (story, side) for story in "01" for side in ("false", "true")
    ]
    for case in cases:
        link = case.note.partition("model-written synonym: ")[2]
        assert possible_answers(case.premises, case.query) == {"true", "false"}
        assert possible_answers([*case.premises, link], case.query) == {case.expected}


def test_english_and_logic_are_renamed_together(folio):
    seen = set()
    for seed in range(12):
        for case in load_cases(folio, abductive=True, split="all", seed=seed):
            for statement in (*case.premises, case.query):
                logic, english = statement.lower().split("#")
                for word in ("dog", "canine", "big", "large", "automobile"):
                    assert (word in logic) == (word in english)
                seen.add(english.strip())
    assert {"all beagles are canines.", "a big automobile needs fuel."} <= seen


def test_plain_folio_falls_back_to_english_without_good_formulas(folio):
    cases = {case.group: case for case in load_cases(folio, split="all")}
    assert cases["0"].query == "Pants(pip)  # Pip pants."
    assert (cases["3"].premises, cases["3"].context) == ((), "Cats purr. Tib is a cat.")
    assert cases["3"].expected == "unknown"


def test_abductive_needs_folio(tmp_path):
    (path := tmp_path / "own.jsonl").write_text('{"query": "p", "expected": true}')
    with pytest.raises(WhysoError, match="rewords FOLIO"):
        load_cases(path, abductive=True)
