"""Random programs, answered by SWI-Prolog or clingo and by Whyso. WHYSO_PROGRAMS sets how many."""

import itertools
import os
import random
import re
import shutil
import subprocess

import clingo
import pytest

from whyso import KnowledgeBase, Reasoner
from whyso.kb.files import read_together
from whyso.kb.importers import Options, Source

PROGRAMS = int(os.environ.get("WHYSO_PROGRAMS", "25"))
VALUES = ["1", "2", "3"]
ARITIES = {"e": 2, "f": 1, "p": 1, "q": 2, "r": 1, "s": 2}
GROUND = [
    f"{name}({', '.join(row)})" for name, arity in ARITIES.items() for row in itertools.product(VALUES, repeat=arity)
]


def facts(rng):
    return [f"{each}." for each in GROUND if each[0] in "ef" and rng.random() < 0.45]


def atom(rng, names, terms):
    name = rng.choice(names)
    return f"{name}({', '.join(rng.choice(terms) for _ in range(ARITIES[name]))})"


def prolog_goal(rng, names, depth=0):
    terms = ["X", "X", "X", "Y", "Y", "Z", "_", *rng.sample(VALUES, 1)]
    left, right = rng.sample(["X", "Y", "Z", rng.choice(VALUES)], 2)

    def inner():
        return ", ".join(prolog_goal(rng, names, depth + 1) for _ in range(rng.choice([1, 1, 2])))

    simple = [
        (8, lambda: atom(rng, names, terms)),
        (2, lambda: f"{left} {rng.choice(['=', '=', '<', '=<', '==', '=:='])} {right}"),
        (1, lambda: f"{left} \\= {right}"),
        (0.4, lambda: f"dif({left}, {right})"),
        (0.4, lambda: f"{left} is {right} + 1"),
        (0.4, lambda: f"member({left}, [1, 3])"),
        (0.3, lambda: f"integer({left})"),
    ]
    nested = [
        (3, lambda: f"\\+ ({inner()})"),
        (1, lambda: f"({inner()} ; {inner()})"),
        (1, lambda: f"({inner()} -> {inner()} ; {inner()})"),
        (0.5, lambda: f"forall(({inner()}), ({inner()}))"),
    ]
    weights, makers = zip(*(simple + nested * (depth < 2)), strict=True)
    return rng.choices(makers, weights)[0]()


def prolog_program(rng):
    clauses = [":- dynamic e/2, f/1.", *facts(rng)]
    for level, name in enumerate("pqrs", 2):
        for _ in range(rng.randint(1, 3)):
            body = [prolog_goal(rng, list(ARITIES)[:level]) for _ in range(rng.randint(0, 3))]
            if rng.random() < 0.25:
                body.insert(rng.randint(0, len(body)), rng.choice(["!", "!", "!, fail"]))
            head = atom(rng, [name], ["X", "X", "Y", "Y", "_", rng.choice(VALUES)])
            clauses.append(f"{head} :- {', '.join(body)}." if body else f"{head}.")
    return "\n".join(clauses)


def verdicts(text, format):
    """Under --closed, so that a wrong denial shows too."""
    documents = read_together([Source("program", text.encode(), format)], Options(closed=True))
    reasoner = Reasoner(KnowledgeBase(documents), mode="strict")
    return {each: reasoner.ask(each, explain=False).verdict for each in GROUND}, documents[0].left_out


@pytest.mark.skipif(not shutil.which("swipl"), reason="needs SWI-Prolog, which .ci/run installs")
def test_no_verdict_contradicts_prolog(tmp_path):
    programs = [prolog_program(random.Random(seed)) for seed in range(PROGRAMS)]
    for seed, program in enumerate(programs):
        (tmp_path / f"m{seed}.pl").write_text(f":- module(m{seed}, []).\n:- style_check(-singleton).\n{program}\n")
    (tmp_path / "main.pl").write_text(
        f"main :- forall(between(0, {PROGRAMS - 1}, N), (atom_concat(m, N, M), use_module(M),"
        f"forall(member(G, [{', '.join(GROUND)}]),"
        "(catch((M:G -> R = proved ; R = refuted), _, R = error), writeln(R)))))."
    )
    command = ["swipl", "-q", "-g", "main", "-t", "halt", "main.pl"]
    expected = iter(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.split())
    decided = 0
    for program in programs:
        found, left_out = verdicts(program, "prolog")
        for query, wanted in zip(GROUND, expected, strict=False):
            # A value that the KB never mentions is no ground for absence.
            allowed = {wanted} if not left_out and not re.search(r"\bis\b", program) else {wanted, "unknown"}
            assert wanted == "error" or found[query] in allowed, f"{query}\n{program}"
            decided += found[query] == wanted and query[0] not in "ef"
    assert decided > 8 * PROGRAMS


def datalog_program(rng):
    """Safe and stratified, with recursion, and with its goals in any order."""
    clauses = facts(rng)
    for level, name in enumerate("pqrs", 2):
        for _ in range(rng.randint(1, 3)):
            body = [atom(rng, list(ARITIES)[: level + 1], "XXYYZ") for _ in range(rng.randint(1, 2))]
            bound = re.findall("[XYZ]", "".join(body)) + rng.sample(VALUES, 1)
            body += [f"not {atom(rng, list(ARITIES)[:level], [*bound, '_'])}" for _ in range(rng.randint(0, 1))]
            body += [f"{bound[0]} {rng.choice(['!=', '<', '<=', '='])} {rng.choice(bound)}"] * rng.randint(0, 1)
            rng.shuffle(body)
            clauses.append(f"{atom(rng, [name], bound)} :- {', '.join(body)}.")
    return "\n".join(clauses)


def as_souffle(program):
    lowered = re.sub("[XYZ]", lambda found: found[0].lower(), program).replace("not ", "!")
    columns = {name: ", ".join(f"c{place}: number" for place in range(arity)) for name, arity in ARITIES.items()}
    return "".join(f".decl {name}({each})\n" for name, each in columns.items()) + lowered


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_datalog_means_what_it_does_to_clingo(seed):
    program = datalog_program(random.Random(seed))
    control = clingo.Control(["--warn=none"])
    control.add(program)
    control.ground()
    with control.solve(yield_=True) as models:
        true = {str(symbol).replace(",", ", ") for symbol in next(iter(models)).symbols(atoms=True)}
    found, left_out = verdicts(as_souffle(program) if seed % 2 else program, "datalog")
    assert not left_out
    assert {query for query, verdict in found.items() if verdict == "proved"} == true, program
