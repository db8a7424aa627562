"""The prover on generated KBs: a million facts beside a tenth of that, and shapes that strain a search.

    python benchmarks/prover_scale.py

Each KB is written to a file, then loaded and asked in a fresh process with an empty cache.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from whyso import Reasoner

REACH = ["edge(a, b) -> reach(a, b)", "reach(a, b) & reach(b, c) -> reach(a, c)"]


def large(facts, rules):
    """A taxonomy, links and types, with rules in chains of five. One rule in fifty is a denial."""
    rng, things, traits = random.Random(0), facts // 3, rules // 5
    lines = ['"is a"(a, b) -> under(a, b)', '"is a"(a, b) & under(b, c) -> under(a, c)']
    for at in range(1, things + 1):
        lines += [
            f"T{at}: kind{at % 50}",
            f'"is a"(T{at}, T{at // 8})',
            f"link{at % 200}(T{at}, T{rng.randrange(things)})",
        ]
    queries = []
    for trait in range(traits):
        group = rng.randrange(things // 64, things // 8)
        member = group * 8 + rng.randrange(8)
        lines += [
            f"under(x, T{group}) -> trait{trait}_0(x)",
            f"trait{trait}_0(x) -> trait{trait}_1(x) where x: kind{member % 50}",
            f"trait{trait}_1(x) & link{member % 200}(x, y) -> trait{trait}_2(x)",
            f"trait{trait}_2(x) -> trait{trait}_3(x)",
            f"trait{trait}_3(x) -> trait{trait}_4(x)"
            if trait % 10
            else f"under(x, T{group + 1}) -> ~trait{trait}_3(x)",
        ]
        queries += [(f"trait{trait}_3(T{member})", "proved"), (f"trait{trait}_3(T{group // 8})", "unknown")]
    return lines, rng.sample(queries, 200)


def chain():
    lines = [f"edge(N{at}, N{at + 1})" for at in range(5_000)]
    return lines + REACH, [("reach(N0, N5000)", "proved"), ("reach(N5000, N0)", "unknown"), ("reach(N0, ?x)", "proved")]


def chain_of_rules():
    lines = ["p0(Ann)", "thing(Bob)", *(f"p{at}(x) -> p{at + 1}(x)" for at in range(5_000))]
    return lines, [("p5000(Ann)", "proved"), ("p5000(Bob)", "unknown")]


def hub():
    lines = [f"edge(Hub, N{at})" for at in range(100_000)] + [
        "edge(Start, Hub)",
        "edge(N99999, End)",
        "edge(Away, Start)",
    ]
    return lines + REACH, [
        ("reach(Start, End)", "proved"),
        ("reach(Start, N7)", "proved"),
        ("reach(Start, Away)", "unknown"),
    ]


def eight_conditions():
    rng = random.Random(0)
    lines = [f"edge(N{at}, N{rng.randrange(2_000)})" for at in range(2_000) for _ in range(10)] + ["edge(Away, N0)"]
    lines.append(" & ".join(f"edge(?v{at}, ?v{at + 1})" for at in range(8)) + " -> walk(?v0, ?v8)")
    return lines, [("walk(N0, N1)", "proved"), ("walk(N0, Away)", "unknown"), ("walk(N1, N2)", "proved")]


def dense_cycles():
    lines = [f"edge(N{a}, N{b})" for a in range(300) for b in range(300) if a != b and (a + b) % 3] + [
        "edge(Off, Away)"
    ]
    queries = [("reach(N0, N3)", "proved"), ("reach(N0, Away)", "unknown"), ("reach(N0, ?x)", "proved")]
    return [*lines, *REACH, "reach(a, b) -> reach(b, a)"], queries


SHAPES = {
    "a chain of 5,000 facts": chain,
    "a chain of 5,000 rules": chain_of_rules,
    "a hub with 100,000 edges": hub,
    "a rule with eight conditions": eight_conditions,
    "dense cycles, 60,000 edges": dense_cycles,
    # Last, because a child process inherits the peak memory of its parent.
    "100,000 facts, 3,000 rules": lambda: large(100_000, 3_000),
    "1,000,000 facts, 30,000 rules": lambda: large(1_000_000, 30_000),
}


def measure(folder):
    started = time.perf_counter()
    reasoner = Reasoner(folder / "generated.kb", mode="strict")
    load, seconds = time.perf_counter() - started, []
    for query, expected in json.loads((folder / "queries.json").read_text()):
        answer = reasoner.ask(query)
        if answer.verdict != expected:
            sys.exit(f"{query} is {answer.verdict}, not {expected}")
        seconds.append(answer.seconds)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        f"{load:.2f} s | {statistics.median(seconds) * 1000:.2f} ms | {max(seconds) * 1000:.0f} ms | {megabytes} MB |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the shapes whose name has this text")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(arguments.measure)
        return
    print("| KB | first load | median query | slowest query | peak memory |\n| --- | --- | --- | --- | --- |")
    for name, generate in SHAPES.items():
        if arguments.only in name:
            with tempfile.TemporaryDirectory() as scratch:
                lines, queries = generate()
                Path(scratch, "generated.kb").write_text("\n".join(lines))
                Path(scratch, "queries.json").write_text(json.dumps(queries))
                del lines
                print(f"| {name} | ", end="", flush=True)
                command = [sys.executable, __file__, "--measure", scratch]
                subprocess.run(command, env=os.environ | {"WHYSO_CACHE": scratch}, check=True)


if __name__ == "__main__":
    main()
