import itertools
import os
import random

import pytest

from tests.support import ask, reasoner


@pytest.mark.parametrize(
    ("text", "query", "missing"),
    [
        ("a(Ann)\nd(Ann)\na(x) & b(x) -> c(x)\nc(x) & d(x) -> q(x)", "q(Ann)", ["b(Ann)"]),
        ("z(x) -> a(x)\nz(x) -> b(x)\na(x) & b(x) -> q(x)", "q(Ann)", ["z(Ann)"]),
        ("a(x) & b(x) & c(x) -> q(x)\nd(x) & e(x) -> q(x)", "q(Ann)", ["d(Ann)", "e(Ann)"]),
        ("~a(Ann)\na(x) -> q(x)\nb(x) & c(x) -> q(x)", "q(Ann)", ["b(Ann)", "c(Ann)"]),
        ("a(x) -> bad(x)\n~bad(Ann)\na(x) -> q(x)\nb(x) & c(x) -> q(x)", "q(Ann)", ["b(Ann)", "c(Ann)"]),
        ("boss(Ann, Bob)\nboss(e, m) & senior(m) -> q(e)", "q(Ann)", ["senior(Bob)"]),
        ("meal(Tea)\nmeal(c) & amount(c, n) & n < 75 -> q(c)", "q(Tea)", ["amount(Tea, 74)"]),
        ("meal(Tea)\nmeal(c) & on(c, d) & today - d <= 30 -> q(c)", "q(Tea)", ["on(Tea, 2027-01-01)"]),
        ("bird(x) -> winged(x)", "~bird(Rex)", ["~winged(Rex)"]),
        ("a(Ann)\nb(Bob)", "a(Ann) & b(Ann)", ["b(Ann)"]),
        ("a(Bob)", "a(Ann)", []),
        ("amount(c, n) & n > 10 & n < 11 -> q(c)", "q(Tea)", ["amount(Tea, 10.5)"]),
        ("amount(c, n) & m = n * 2 & m > 10 -> q(c)", "q(Tea)", ["amount(Tea, 6)"]),
        ("amount(c, n) & cap(c, m) & n <= m -> q(c)", "q(Tea)", ["amount(Tea, 1)", "cap(Tea, 1)"]),
        (
            "\n".join([*(f"friend(Ann, F{n})" for n in range(60)), *(f"~kind(F{n})" for n in range(59))])
            + "\nfriend(x, y) & kind(y) -> q(x)",
            "q(Ann)",
            ["kind(F59)"],
        ),
        ("near(a, b) -> near(b, a)", "near(Ann, Bob)", []),
    ],
)
def test_the_fewest_missing_facts(text, query, missing):
    answer = ask(text, query)
    assert (answer.verdict, sorted(answer.missing)) == ("unknown", missing)


def test_the_gap_is_found_at_any_depth():
    rules = "\n".join(f"p{at}(x) & ok(x) -> p{at + 1}(x)" for at in range(1000))
    assert reasoner(f"ok(Ann)\n{rules}").ask("p1000(Ann)").missing == ["p0(Ann)"]


def test_other_near_proofs_name_their_rules():
    near = ask("a(x) -> q(x)\nb(x) -> q(x)", "q(Ann)").near_proofs
    assert [(each["missing"], each["rules"][0]["line"]) for each in near] == [(["a(Ann)"], 1), (["b(Ann)"], 2)]


def test_no_smaller_set_of_facts_would_do():
    seeds = range(int(os.environ.get("WHYSO_SEEDS", "60")))
    assert sum(map(missing_facts_are_fewest, seeds)) >= len(seeds) // 4


def missing_facts_are_fewest(seed):
    """Asserts so for one random KB. Returns whether there were missing facts to check."""
    rng = random.Random(seed)
    names = [f"p{at}" for at in range(9)]
    rules = [(rng.choice(names[:5]), rng.sample(names[1:], rng.randint(2, 3))) for _ in range(8)]
    facts, denied = [rng.choice(names[3::2])], rng.choice(names[2::2])

    def closure(known):
        known = set(known)
        for _ in names:
            known |= {head for head, body in rules if known.issuperset(body)}
        return known

    def explains(added):
        return "p0" in closure([*facts, *added]) and denied not in closure([*facts, *added])

    text = "\n".join([*facts, f"~{denied}", *(f"{' & '.join(body)} -> {head}" for head, body in rules)])
    answer = reasoner(text).ask("p0")
    if answer.verdict == "unknown":
        sizes = [size for size in range(9) if any(map(explains, itertools.combinations(names[1:], size)))]
        assert len(answer.missing) == min(sizes, default=0), text
        assert not answer.missing or explains(answer.missing)
    return answer.verdict == "unknown" and bool(answer.missing)
