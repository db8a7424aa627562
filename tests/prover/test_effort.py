"""A question reads only the part of a large KB that bears on it."""

import pytest

from whyso import KnowledgeBase, Reasoner

NODES = 3_000
RECURSIVE_RULES = [
    "above(a, b) & above(b, c) -> above(a, c)",
    "link(a, b) & above(b, c) -> above(a, c)",
    "above(a, b) & link(b, c) -> above(a, c)",
]


@pytest.mark.parametrize("root_first", [True, False])
@pytest.mark.parametrize("rule", RECURSIVE_RULES)
def test_the_search_follows_one_branch_of_a_tree(rule, root_first):
    def pair(upper, lower):
        return f"N{upper}, N{lower}" if root_first else f"N{lower}, N{upper}"

    links = [f"link({pair(node // 5, node)})" for node in range(1, NODES)]
    reasoner = Reasoner(KnowledgeBase.from_text("\n".join([*links, "link(a, b) -> above(a, b)", rule])), mode="strict")
    proved = reasoner.ask(f"above({pair(0, NODES - 1)})")
    unknown = reasoner.ask(f"above({pair(1, NODES - 1)})", explain=False)
    assert (proved.verdict, unknown.verdict) == ("proved", "unknown")
    assert max(proved.steps_searched, unknown.steps_searched) < 100
    assert reasoner.audit(proved.to_json()) == []


def test_checking_a_new_link_reads_only_what_hangs_from_it():
    links = [f"link(N{node}, N{node // 5})" for node in range(1, NODES)]
    rules = [
        "link(a, b) -> above(a, b)",
        RECURSIVE_RULES[1],
        "above(x, N7) -> odd(x)",
        "above(x, N8) -> ~odd(x)",
        "above(x, N9) -> rare(x)",
        "above(x, N10) -> ~rare(x)",
    ]
    reasoner = Reasoner(KnowledgeBase.from_text("\n".join(links + rules)), mode="strict")
    answer = reasoner.ask(f"odd(N{NODES - 1})")
    assert answer.verdict == "unknown" and answer.missing
    assert answer.steps_searched < NODES // 10


def test_why_not_reads_only_the_rules_about_the_name_asked():
    rules = [f"trained(x, Course{at}) -> operates(x, Machine{at})" for at in range(500)]
    reasoner = Reasoner(KnowledgeBase.from_text("\n".join(["trained(Ann, Course1)", *rules])), mode="strict")
    answer = reasoner.ask("operates(Ann, Machine7)")
    assert answer.missing == ["trained(Ann, Course7)"] and answer.steps_searched < 100
