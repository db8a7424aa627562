"""Random Horn programs against pyDatalog, and random stratified policies against clingo."""

import itertools
import os
import random

import clingo
import pytest
from pyDatalog import pyDatalog

from tests.support import TODAY, ask, reasoner
from whyso.deadline import Budget, Deadline
from whyso.errors import ProofError
from whyso.logic.formulas import Absent
from whyso.logic.parser import parse_formula
from whyso.logic.times import Clock
from whyso.proof.checker import check_proof
from whyso.proof.steps import Step
from whyso.prover.search.theory import Theory
from whyso.prover.search.world import World

SEEDS = range(int(os.environ.get("WHYSO_SEEDS", "60")))
NAMES = ["ann", "bob", "cy", "dee", "eve"]
# The shapes that the prover rewrites, so that they come up often.
RECURSIVE_SHAPES = [
    ("XZ", [("self", "XY"), ("self", "YZ")]),
    ("XZ", [("other", "XY"), ("self", "YZ")]),
    ("XZ", [("self", "XY"), ("other", "YZ")]),
    ("YX", [("self", "XY")]),
    ("XY", [("other", "XY")]),
]


def written(name, args):
    return f"{name}({', '.join(args)})"


def random_horn_rule(rng, unary, binary):
    head = rng.choice(binary)
    if rng.random() < 0.7:
        head_args, shape = rng.choice(RECURSIVE_SHAPES)
        body = [(head if which == "self" else rng.choice(binary), list(args)) for which, args in shape]
        variables = sorted({arg for _, args in body for arg in args})
        typed = rng.choice([[], variables, rng.sample(variables, 1)])
        return (head, list(head_args)), body + [(unary[0], [variable]) for variable in typed]
    terms = ["X", "Y", "Z", "X", "Y", rng.choice(NAMES)]
    body = [(rng.choice(binary), rng.choices(terms, k=2)) for _ in range(rng.randint(1, 4))]
    bound = [arg for _, args in body for arg in args]
    return rng.choice([(head, rng.choices(bound, k=2)), (rng.choice(unary), rng.choices(bound, k=1))]), body


def pydatalog_truth(facts, rules, binary):
    def quoted(atom):
        return written(atom[0], [repr(arg) if arg in NAMES else arg for arg in atom[1]])

    # pyDatalog does not finish on some cyclic programs, so it applies the rules one round at a time.
    pyDatalog.clear()
    for number, ((_, args), body) in enumerate(rules):
        pyDatalog.load(f"{quoted((f'rule{number}', args))} <= {' & '.join(map(quoted, body))}")
    known, new = set(), {(name, tuple(args)) for name, args in facts}
    while new:
        known |= new
        for name, args in new:
            pyDatalog.assert_fact(name, *args)
        for number, ((name, args), _) in enumerate(rules):
            found = pyDatalog.ask(written(f"rule{number}", "XY"[: len(args)]))
            new |= {(name, row) for row in (found.answers if found else ())}
        new -= known
    return {name: {args for each, args in known if each == name} for name in binary}


def clingo_model(program):
    control = clingo.Control(["--warn=none"])
    control.add(program)
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        return list(next(iter(models)).symbols(atoms=True))


def clingo_truth(facts, rules, binary):
    program = "".join(f"{written(*fact)}." for fact in facts)
    program += "".join(f"{written(*head)} :- {', '.join(written(*each) for each in body)}." for head, body in rules)
    model = clingo_model(program)
    return {name: {tuple(map(str, each.arguments)) for each in model if each.name == name} for name in binary}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("oracle", [pydatalog_truth, clingo_truth])
def test_horn_programs_agree(oracle, seed):
    rng = random.Random(seed)
    unary, binary = ["kind", "mark"], ["link", "path", "tie"]
    facts = [(name, rng.choices(NAMES, k=2)) for name in binary for _ in range(rng.randint(1, 4))]
    facts += [(name, [value]) for name in unary for value in rng.sample(NAMES, 4)]
    rules = [random_horn_rule(rng, unary, binary) for _ in range(rng.randint(2, 7))]
    truths = oracle(facts, rules, binary)

    def ours(atom):
        return written(atom[0], [arg.lower() for arg in atom[1]])

    lines = [ours(fact) for fact in facts]
    lines += [f"{' & '.join(map(ours, rng.sample(body, len(body))))} -> {ours(head)}" for head, body in rules]
    rng.shuffle(lines)
    asked = reasoner("\n".join(lines))
    for name, truth in truths.items():
        assert {(each["a"], each["b"]) for each in asked.ask(f"{name}(?a, ?b)").bindings} == truth
        for one, other in rng.sample(list(itertools.product(NAMES, NAMES)), 4):
            assert asked.ask(f"{name}({one}, {other})").verdict == ("proved" if (one, other) in truth else "unknown")
            after = {each["b"] for each in asked.ask(f"{name}({one}, ?b)", explain=False).bindings}
            before = {each["a"] for each in asked.ask(f"{name}(?a, {other})", explain=False).bindings}
            assert after == {b for a, b in truth if a == one}
            assert before == {a for a, b in truth if b == other}


def checker_finds(asked, text):
    """Whether the checker, which has a search of its own, rejects the claim that this cannot be derived."""
    world = World(Theory.of(asked.kb), (), Clock(TODAY), Budget(Deadline()))
    try:
        check_proof([Step("absent", Absent(parse_formula(text)))], world, Deadline())
    except ProofError:
        return True
    return False


def random_policy_rule(rng, level, closed):
    """One rule that concludes `level<level>`, as Whyso's conditions, its exceptions, and clingo's conditions."""
    lower = [f"level{each}" for each in range(level)]
    ours, exceptions, theirs = ["item(x)"], [], ["item(X)"]
    for number in range(rng.randint(1, 3)):
        other, limit, sign = rng.choice(lower), rng.randint(0, 12), rng.choice(["<", "<=", "=", "!=", ">=", ">"])
        mine, its = f"?v{number}", f"V{number}"
        match rng.choice(["positive", "recursive", "value", "unless", "unless any", "closed", "sum", "count"]):
            case "positive":
                ours.append(f"{other}(x)")
                theirs.append(f"{other}(X)")
            case "recursive":
                ours += [f"link(x, {mine})", f"level{level}({mine})"]
                theirs += [f"link(X, {its})", f"level{level}({its})"]
            case "value":
                ours += [f"cost(x, {mine})", f"2 * {mine} - 1 {sign} {limit}"]
                theirs += [f"cost(X, {its})", f"2 * {its} - 1 {sign} {limit}"]
            case "closed" if other in closed:
                ours.append(f"~{other}(x)")
                theirs.append(f"not {other}(X)")
            case "unless" | "closed":
                exceptions.append(f"{other}(x)")
                theirs.append(f"not {other}(X)")
            case "unless any":
                exceptions.append(f"link(x, y) & {other}(y)")
                theirs.append(f"#count {{ Y : link(X, Y), {other}(Y) }} = 0")
            case "sum":
                ours.append(f"sum(n : link(x, z) & {other}(z) & cost(z, n)) {sign} {limit}")
                theirs.append(f"#sum {{ N, Z : link(X, Z), {other}(Z), cost(Z, N) }} {sign} {limit}")
            case "count":
                ours.append(f"count(w : link(w, x) & {other}(w) & cost(w, _)) {sign} {limit % 3}")
                theirs.append(f"#count {{ W : link(W, X), {other}(W), cost(W, _) }} {sign} {limit % 3}")
    rng.shuffle(ours)
    rule = f"{' & '.join(ours)} -> level{level}(x)" + "".join(f" unless {each}" for each in exceptions)
    return rule, f"level{level}(X) :- {', '.join(theirs)}."


def random_unbounded_rule(rng, level):
    """A rule whose variables may get no value from a condition, and so range over everything."""

    def pair():
        return rng.choices(["x", "y", "x", "y", "ann"], k=2)

    def capitals(terms):
        return [term.upper() if len(term) == 1 else term for term in terms]

    ours, exceptions, theirs = ["true"], "", ["thing(X)", "thing(Y)"]
    for kind in rng.choices(["positive", "differs", "unless", "count"], k=rng.randint(0, 2)):
        other, args, limit = f"level{rng.randrange(level)}", pair(), rng.randint(0, 2)
        (first, _) = its = capitals(args)
        match kind:
            case "positive":
                ours.append(written(other, args))
                theirs.append(written(other, its))
            case "differs":
                ours.append(f"x != {args[0]}")
                theirs.append(f"X != {first}")
            case "unless":
                exceptions += f" unless {other}(_, {args[0]})"
                theirs.append(f"not {other}(_, {first})")
            case "count":
                ours.append(f"count(w : {other}(w, _)) > {limit}")
                theirs.append(f"#count {{ W : {other}(W, _) }} > {limit}")
    head = pair()
    rule = f"forall x, y ({' & '.join(ours)} -> {written(f'level{level}', head)}{exceptions})"
    return rule, f"{written(f'level{level}', capitals(head))} :- {', '.join(theirs)}."


@pytest.mark.parametrize("seed", SEEDS)
def test_rules_about_everything_agree_with_clingo(seed):
    rng = random.Random(seed)
    facts = [f"thing({name})" for name in ("ann", "bob", 0, 1, 2)]
    facts += [written("level0", rng.choices(["ann", "bob"], k=2)) for _ in range(2)]
    rules = [random_unbounded_rule(rng, level) for level in range(1, 4) for _ in range(rng.randint(1, 2))]
    model = clingo_model("".join(f"{fact}." for fact in facts) + "".join(theirs for _, theirs in rules))
    text = "\n".join([*facts, *(ours for ours, _ in rules)])
    found = {f"level3({each['a']},{each['b']})" for each in ask(text, "level3(?a, ?b)", explain=False).bindings}
    assert found == {str(each) for each in model if each.name == "level3"}, text
    assert checker_finds(reasoner(text), "exists x, y. level3(x, y)") == bool(found), text


@pytest.mark.parametrize("seed", SEEDS)
def test_stratified_policies_agree_with_clingo(seed):
    rng = random.Random(seed)
    facts = [f"item({name})" for name in NAMES] + [f"level0({name})" for name in rng.sample(NAMES, 3)]
    facts += [f"link({rng.choice(NAMES)}, {rng.choice(NAMES)})" for _ in range(7)]
    facts += [f"cost({rng.choice(NAMES)}, {rng.randint(1, 4)})" for _ in range(7)]
    closed = {f"level{level}" for level in range(5) if rng.random() < 0.5}
    rules = [random_policy_rule(rng, level, closed) for level in range(1, 5) for _ in range(rng.randint(1, 2))]
    program = "".join(f"{fact}." for fact in facts) + "".join(theirs for _, theirs in rules)
    truth = set(map(str, clingo_model(program)))
    lines = [
        *facts,
        *(ours for ours, _ in rules),
        "closed cost/2",
        "closed link/2",
        *(f"closed {name}/1" for name in sorted(closed)),
    ]
    rng.shuffle(lines)
    text = "\n".join(lines)
    asked = reasoner(text)
    for level in range(1, 5):
        name = f"level{level}"
        found = [each["x"] for each in asked.ask(f"{name}(?x)", explain=False).bindings]
        assert found == [each for each in NAMES if f"{name}({each})" in truth], text
        assert found == [each for each in NAMES if checker_finds(asked, f"{name}({each})")], text
        query = f"{name}({rng.choice(NAMES)})"
        expected = "proved" if query in truth else "refuted" if name in closed else "unknown"
        assert ask(text, query).verdict == expected, text
