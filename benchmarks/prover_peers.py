"""Whyso beside pyDatalog and tabled SWI-Prolog, on the `complete` queries of the geo and things KBs.

    python benchmarks/prover_peers.py DATA_FOLDER

Each measurement is a fresh process with an empty cache, and the median of several is reported. Whyso decides
both sides of each query and builds and checks a proof. The peers only test whether the query follows.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from whyso import KnowledgeBase, Reasoner
from whyso.logic.formulas import Var
from whyso.logic.parser import parse_query

SECONDS_FOR_A_PEER = 60


def cases(folder):
    return [json.loads(line) for line in (folder / "complete.jsonl").read_text("utf-8").splitlines()]


def run_whyso(folder, explain):
    started = time.perf_counter()
    reasoner = Reasoner(folder / "kb", mode="strict")
    loaded, asked = time.perf_counter(), cases(folder)
    begun = time.perf_counter()
    verdicts = [reasoner.ask(case["query"], explain=explain).verdict for case in asked]
    seconds = time.perf_counter() - begun
    return loaded - started, seconds, sum(v == case["expected"] for v, case in zip(verdicts, asked, strict=True))


class Program:
    """The KB as definite clauses, with each negative literal as a predicate of its own."""

    def __init__(self, folder):
        kb, self._names = KnowledgeBase.load(folder / "kb"), {}
        self.facts = [(self.name(each), row) for each, relation in kb.relations.items() for row in relation.rows]
        self.rules = [
            (
                (self.name(clause.conclusion.signature), clause.conclusion.atom.args),
                [(self.name(signature), atom.args) for signature, atom in clause.conditions(clause.conclusion)],
            )
            for clause in kb.rulebook.own_clauses
        ]
        self.cases = cases(folder)
        atoms = [parse_query(case["query"]) for case in self.cases]
        self.queries = [(self.name(atom.signature()), atom.args) for atom in atoms]
        self.arities = {name: signature.arity for signature, name in self._names.items()}

    def name(self, signature):
        return self._names.setdefault(signature, f"p{len(self._names)}")

    def right(self, follows):
        return sum(found == (case["expected"] == "proved") for found, case in zip(follows, self.cases, strict=True))


def written(literal, quote):
    name, args = literal
    return f"{name}({', '.join(arg.name.upper() if isinstance(arg, Var) else quote(arg) for arg in args)})"


def run_pydatalog(folder):
    from pyDatalog import pyDatalog

    program = Program(folder)
    rules = [
        f"{written(head, repr)} <= {' & '.join(written(each, repr) for each in body)}" for head, body in program.rules
    ]
    queries = [written(query, repr) for query in program.queries]
    started = time.perf_counter()
    for name, row in program.facts:
        pyDatalog.assert_fact(name, *row)
    for name, arity in program.arities.items():  # It raises on a predicate that has no clause.
        pyDatalog.assert_fact(name, *["(nothing)"] * arity)
    pyDatalog.load("\n".join(rules))
    loaded = time.perf_counter()
    if folder.name == "geo":  # It does not finish these queries in minutes.
        return loaded - started, None, None
    follows = [pyDatalog.ask(query) is not None for query in queries]
    return loaded - started, time.perf_counter() - loaded, program.right(follows)


def run_prolog(folder):
    def quote(name):
        return "'" + name.replace("\\", "\\\\").replace("'", "\\'") + "'"

    program = Program(folder)
    derived = {head[0] for head, _ in program.rules}
    lines = [":- encoding(utf8)."]
    for name, arity in program.arities.items():
        lines += [f":- table {name}/{arity}."] if name in derived else []
        lines.append(f":- discontiguous {name}/{arity}.")
    lines += [f"{written(fact, quote)}." for fact in program.facts]
    lines += [
        f"{written(head, quote)} :- {', '.join(written(each, quote) for each in body)}." for head, body in program.rules
    ]
    lines += [f"query({written(query, quote)})." for query in program.queries]
    with tempfile.TemporaryDirectory() as scratch:
        (source := Path(scratch, "kb.pl")).write_text("\n".join(lines) + "\n", "utf-8")
        goal = (
            f"get_time(A), consult({quote(str(source))}), get_time(B), "
            "findall(R, (query(Q), (call(Q) -> R = true ; R = false)), Rs), get_time(C), "
            "Load is B - A, Ask is C - B, print([Load, Ask, Rs])"
        )
        done = subprocess.run(["swipl", "-q", "-g", goal, "-t", "halt"], capture_output=True, text=True, check=True)
    load, seconds, follows = json.loads(done.stdout)
    return load, seconds, program.right(follows)


ENGINES = {
    "Whyso": lambda folder: run_whyso(folder, explain=False),
    "Whyso, with why-not": lambda folder: run_whyso(folder, explain=True),
    "pyDatalog": run_pydatalog,
    "SWI-Prolog": run_prolog,
}


def in_a_new_process(engine, folder):
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, __file__, folder, "--engine", engine]
        output = subprocess.check_output(command, env=os.environ | {"WHYSO_CACHE": cache}, timeout=SECONDS_FOR_A_PEER)
    return json.loads(output.splitlines()[-1])


def process_seconds(command, runs):
    def once():
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    once()
    return statistics.median(once() for _ in range(runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--engine", choices=ENGINES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.engine:
        print(json.dumps(ENGINES[arguments.engine](arguments.data)))
        return
    if not shutil.which("swipl"):
        sys.exit("This needs SWI-Prolog: apt-get install swi-prolog-nox")
    print("| KB | engine | first load | 400 queries | right |\n| --- | --- | --- | --- | --- |")
    for name in ("things", "geo"):
        for engine in ENGINES:
            loads, times, right = zip(
                *(in_a_new_process(engine, arguments.data / name) for _ in range(arguments.runs)), strict=True
            )
            queries = f"{statistics.median(times):.3f} s | {min(right)}" if times[0] else "not run | "
            print(f"| {name} | {engine} | {statistics.median(loads):.3f} s | {queries} |", flush=True)
    query = cases(arguments.data / "geo")[0]["query"]
    ask = [
        Path(sys.executable).with_name("whyso"),
        "ask",
        query,
        "--kb",
        arguments.data / "geo" / "kb",
        "--mode",
        "strict",
    ]
    ours, bare = process_seconds(ask, 15), process_seconds([sys.executable, "-c", "pass"], 15)
    print(f"\nwhyso ask, second run: {ours * 1000:.0f} ms; python -c pass: {bare * 1000:.1f} ms; {ours / bare:.1f}x")


if __name__ == "__main__":
    main()
