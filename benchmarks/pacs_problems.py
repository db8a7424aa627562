"""The problems on which PACS is measured: ProntoQA with rules deleted, generated chains, and passages.

    python benchmarks/pacs_problems.py [--count N] [--seed S] > chains.jsonl

writes generated chains as cases for `whyso eval`. In a chain, arbitrary house rules alternate with two to four gaps
that only common sense fills, so no one true thought can skip a step:

    "plays the cello"(Ada)                                      a gap: the cello is a string instrument
    "plays a string instrument"(x) -> "lives in Lisbon"(x)      a gap: Lisbon is in Portugal
    "lives in Portugal"(x) -> ~"gets a locker"(x)

A mirror chain, from wind instruments, leads to the other answer, and one fact leads nowhere. Coins choose the chain
that holds and the signs of its end and of the query, so the form of a problem tells nothing of its answer.
"""

import argparse
from collections import defaultdict
from itertools import chain, islice
from pathlib import Path
from random import Random

from whyso.deadline import Deadline
from whyso.evals.cases import Case, Split, digest, in_split
from whyso.evals.datasets.loading import load_cases, to_json_lines
from whyso.logic.parser import parse_formula
from whyso.pacs.scoring import GroundProblem

# Model-written. Each has a verb, and two classes with some members of each.
TAXONOMIES = {
    "tuning": [
        ("owns", {"a dog": ["a beagle", "a poodle"], "a bird": ["a canary", "a parrot"]}),
        ("was born in", {"Spain": ["Seville", "Madrid"], "Japan": ["Osaka", "Kyoto"]}),
        ("drinks", {"coffee": ["espresso", "cappuccino"], "wine": ["merlot", "champagne"]}),
        ("wears", {"a hat": ["a beret", "a fedora"], "shoes": ["loafers", "sneakers"]}),
        ("teaches", {"mathematics": ["algebra", "geometry"], "a language": ["French", "Latin"]}),
        ("sells", {"furniture": ["sofas", "wardrobes"], "jewellery": ["necklaces", "earrings"]}),
    ],
    "reported": [
        ("plays", {"a string instrument": ["the cello", "the harp"], "a wind instrument": ["the oboe", "the flute"]}),
        ("lives in", {"Portugal": ["Lisbon", "Porto"], "Norway": ["Oslo", "Bergen"]}),
        ("grows", {"flowers": ["tulips", "daffodils"], "vegetables": ["leeks", "carrots"]}),
        ("works as", {"a doctor": ["a surgeon", "a paediatrician"], "an artist": ["a sculptor", "an illustrator"]}),
        ("studies", {"insects": ["beetles", "moths"], "reptiles": ["lizards", "crocodiles"]}),
        ("cooks", {"pasta": ["spaghetti", "ravioli"], "fish": ["salmon", "trout"]}),
        ("collects", {"gemstones": ["rubies", "emeralds"], "tools": ["chisels", "hammers"]}),
        ("practises", {"a martial art": ["judo", "karate"], "a dance": ["the tango", "the waltz"]}),
        ("travels by", {"boat": ["ferry", "canoe"], "aircraft": ["helicopter", "jet"]}),
        ("takes leave in", {"winter": ["January", "February"], "summer": ["July", "August"]}),
        ("works with", {"metal": ["copper", "steel"], "wood": ["oak", "mahogany"]}),
        ("has been to", {"Africa": ["Kenya", "Ghana"], "South America": ["Peru", "Chile"]}),
    ],
}
OUTCOMES = ("gets a locker", "pays the fee", "is on the list", "has a key", "sits upstairs")
NAMES = ("Ada", "Ben", "Cy", "Dara", "Eli")


def chains(count: int, split: Split = "reported", seed: int = 0) -> list[Case]:
    """Generate problems with two, three and four gaps in turn. The two splits share no taxonomy."""
    return [_chain(index, split, Random(f"{split} {seed} {index}")) for index in range(count)]


def _chain(index: int, split: Split, rng: Random) -> Case:
    gaps, name, (outcome, idle_outcome) = 2 + index % 3, rng.choice(NAMES), rng.sample(OUTCOMES, 2)
    # For each taxonomy, the member and class of the chain that holds, and then those of its mirror.
    idle, *links = (
        [(f'"{verb} {rng.choice(members)}"', f'"{verb} {kind}"') for kind, members in rng.sample([*kinds.items()], 2)]
        for verb, kinds in rng.sample(TAXONOMIES[split], gaps + 1)
    )
    signs, expected = rng.sample(["", "~"], 2), bool(index // 3 % 2)
    rules = [f'{idle[0][1]}(x) -> "{idle_outcome}"(x)']
    for side, sign in enumerate(signs):
        conclusions = [*(link[side][0] for link in links[1:]), f'{sign}"{outcome}"']
        rules += [f"{link[side][1]}(x) -> {then}(x)" for link, then in zip(links, conclusions, strict=True)]
    facts = [f"{links[0][0][0]}({name})", f"{idle[0][0]}({name})"]
    return Case(
        id=f"chain-{index}",
        query=f'{signs[not expected]}"{outcome}"({name})',
        expected="true" if expected else "false",
        premises=(*rng.sample(rules, len(rules)), *rng.sample(facts, 2)),
        dataset="chains",
        note=f"{gaps} gaps",
    )


def pronto(path: Path, count: int, split: Split = "reported") -> list[Case]:
    """Return ProntoQA problems that do not follow as they stand, as many of each answer for each sign of the query.

    The last number of an id is the problem before its rules were deleted. Each is used once, and in one split.
    """
    cells: dict[tuple[bool, str], list[Case]] = defaultdict(list)
    used = set()
    for case in sorted(load_cases(path), key=lambda case: digest(case.id)):
        source = case.id.rpartition("-")[2]
        if source in used or not in_split(source, split):
            continue
        if (
            GroundProblem([*map(parse_formula, case.premises)], parse_formula(case.query), Deadline()).decision()
            is None
        ):
            used.add(source)
            cells[case.query.startswith("~"), case.expected].append(case)
    return list(islice(chain.from_iterable(zip(*cells.values(), strict=False)), count))


def passages(path: Path, count: int, each: int, split: Split = "reported") -> list[Case]:
    """Return `each` questions, half of them true, on each of `count` passages. A model reads a passage only once."""
    groups: dict[str, dict[str, list[Case]]] = defaultdict(lambda: {"true": [], "false": []})
    for case in load_cases(path, split=split):
        groups[case.group][case.expected].append(case)
    pairs = (list(zip(*sides.values(), strict=False))[: each // 2] for sides in groups.values())
    return [case for own in islice((own for own in pairs if len(own) == each // 2), count) for case in chain(*own)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(to_json_lines(chains(arguments.count, seed=arguments.seed)), end="")
