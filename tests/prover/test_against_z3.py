"""Random first-order problems. Z3 says what follows."""

import os
import random

import pytest
import z3

from tests.support import ask, reasoner
from whyso.logic import formulas as f
from whyso.logic.parser import parse_formula

SEEDS = range(int(os.environ.get("WHYSO_SEEDS", "60")))
NAMES = ["Ann", "Bob", "Cy"]
PREDICATES = {"rain": 0, "red": 1, "big": 1, "old": 1, "likes": 2, "knows": 2}
THING = z3.DeclareSort("Thing")


def random_atom(rng, variables):
    name = rng.choice(list(PREDICATES))
    args = [rng.choice(variables * 3 + NAMES) for _ in range(PREDICATES[name])]
    return rng.choice(["", "", "~"]) + (f"{name}({', '.join(args)})" if args else name)


def random_formula(rng, depth, variables, quantifiers):
    if depth == 0 or rng.random() < 0.15:
        return random_atom(rng, variables)
    if quantifiers and rng.random() < 0.4:
        variable = rng.choice("xyz")
        return f"{rng.choice('∀∃')}{variable} ({random_formula(rng, depth - 1, [*variables, variable], True)})"
    left, right = (random_formula(rng, depth - 1, variables, quantifiers) for _ in range(2))
    return f"{rng.choice(['', '', '', '~'])}({left} {rng.choice(['&', '|', '|', '->', '->', 'xor', '<->'])} {right})"


def random_statement(rng, nested):
    if rng.random() < 0.3:
        return random_atom(rng, [])
    if nested:
        return random_formula(rng, 3, [], True)
    variables = rng.choice([[], ["x"], ["x"], ["x", "y"]])
    return "".join(f"∀{each} " for each in variables) + f"({random_formula(rng, 2, variables, False)})"


def to_z3(node):
    match node:
        case f.Atom():
            args = [z3.Const(arg.name if isinstance(arg, f.Var) else arg, THING) for arg in node.args]
            return z3.Function(node.predicate, *[THING] * len(args), z3.BoolSort())(*args)
        case f.Truth():
            return z3.BoolVal(node.value)
        case f.Forall() | f.Exists():
            quantify = z3.ForAll if isinstance(node, f.Forall) else z3.Exists
            return quantify([z3.Const(each.name, THING) for each in node.variables], to_z3(node.body))
    connective = {f.Not: z3.Not, f.And: z3.And, f.Or: z3.Or, f.Implies: z3.Implies, f.Xor: z3.Xor}
    return connective.get(type(node), lambda a, b: a == b)(*map(to_z3, f.children(node)))


def satisfiable(*texts):
    solver = z3.Solver()
    solver.set("rlimit", 300_000)
    solver.add([to_z3(parse_formula(text)) for text in texts])
    return {"sat": True, "unsat": False}.get(str(solver.check()))


def consistent_statements(rng, nested):
    statements = []
    for _ in range(rng.randint(3, 9)):
        if satisfiable(*statements, candidate := random_statement(rng, nested)):
            statements.append(candidate)
    return statements


def test_verdicts_agree_in_any_order_and_as_premises(count_case):
    for seed in SEEDS:
        rng = random.Random(seed)
        nested = seed % 3 == 0
        statements = consistent_statements(rng, nested)
        for _ in range(4):
            query = random_formula(rng, rng.choice([0, 0, 1, 2]), [], True)
            can_fail, can_hold = satisfiable(*statements, f"~({query})"), satisfiable(*statements, query)
            if None in (can_fail, can_hold):
                continue
            expected = "proved" if not can_fail else "refuted" if not can_hold else "unknown"
            rng.shuffle(statements)
            split = rng.choice([0, 2, len(statements)])
            answer = ask("\n".join(statements[split:]), query, given=statements[:split], explain=False)
            gave_up = nested and answer.verdict == "unknown" and any("bound" in note for note in answer.notes)
            assert answer.verdict == expected or gave_up, (statements, split, query)
            if not gave_up:
                count_case(least=3 * len(SEEDS))


@pytest.mark.parametrize("seed", SEEDS)
def test_contradictory_premises_give_a_minimal_conflict(seed):
    rng = random.Random(seed)
    statements = []
    while satisfiable(*statements) is not False:
        statements.append(random_statement(rng, nested=False))
    split = rng.choice([0, len(statements) - 1, len(statements) // 2])
    answer = ask("\n".join(statements[:split]), "unrelated(Ann)", given=statements[split:])
    assert answer.verdict == "inconsistent", (statements, split)
    conflict = [each["statement"] for each in answer.conflict]
    assert satisfiable(*conflict) is False
    assert all(satisfiable(*conflict[:at], *conflict[at + 1 :]) for at in range(len(conflict))), conflict


def test_open_queries_find_every_name_and_missing_facts_prove_the_query(count_case):
    for seed in SEEDS:
        rng = random.Random(seed)
        statements = [*consistent_statements(rng, nested=False), *(f"person({name})" for name in NAMES)]
        asked = reasoner("\n".join(statements))
        for query in ("red(?x)", "~big(?x)", "likes(Ann, ?x) | old(?x)"):
            expected = [name for name in NAMES if satisfiable(*statements, f"~({query.replace('?x', name)})") is False]
            assert [each["x"] for each in asked.ask(query).bindings] == expected, (statements, query)
        query = random_atom(rng, [])
        if missing := asked.ask(query).missing:
            assert query not in missing
            count_case(least=len(SEEDS) // 20)
            assert satisfiable(*statements, *missing), (statements, query, missing)
            assert satisfiable(*statements, *missing, f"~({query})") is False


def test_a_verified_answer_from_a_contradictory_kb_rests_on_statements_that_agree(count_case):
    for seed in SEEDS:
        rng = random.Random(seed)
        statements = [random_statement(rng, nested=False) for _ in range(12)]
        for _ in range(3):
            query = random_atom(rng, [])
            answer = ask("\n".join(statements), query, explain=False)
            if answer.verified:
                cited = [step["statement"] for step in answer.proof if "statement" in step]
                assert satisfiable(*cited), (statements, query)
                opposite = reasoner("\n".join(statements)).ask(f"~({query})", explain=False)
                assert opposite.verified and opposite.verdict != answer.verdict
                count_case(least=len(SEEDS) // 4)
