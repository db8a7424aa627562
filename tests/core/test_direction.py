"""A question about two given nodes walks up a hierarchy, however its rule and its links are written."""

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
