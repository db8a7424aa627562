"""Finds the rules of a policy that bear on a topic. It returns no facts, since those may be other users' records."""

from collections import Counter

from whyso.actions.rules import action_of, with_related_rules
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import ground_literals
from whyso.logic.statements import EVERY_TOOL, ActionRule, Constant, Directive, Statement
from whyso.words import subject_matter


def rules_about(kb: KnowledgeBase, topic: str) -> list[Statement]:
    """The rules that share words with the topic, best first, then the others on their tools, then what those rest on.

    Drafts are left out: an agent would take them for the policy.
    """
    drafts = {each.place for each in kb.drafts}
    rules = [each for each in kb.statements if _is_a_rule(each) and each.place not in drafts]
    wanted = subject_matter(topic)
    shared = {each: wanted & subject_matter(f"{each.text} {each.comment}") for each in rules}
    # A word that few rules have says more about the topic.
    uses = Counter(word for words in shared.values() for word in words)
    found = sorted(filter(shared.get, rules), key=lambda each: -sum(1 / uses[word] for word in shared[each]))
    actions = {each: action_of(each).tools for each in rules if isinstance(each.content, ActionRule)}
    tools = {
        tool
        for each in found
        for tool in actions.get(each, ())
        if len(actions[each]) == 1 or wanted & subject_matter(tool)
    }
    found += [each for each, named in actions.items() if tools and not {*tools, EVERY_TOOL}.isdisjoint(named)]
    found = [each for each in with_related_rules(kb, found) if each in shared]
    names = {name for each in found for name in each.bare_names}
    constants = [each for each in rules if isinstance(each.content, Constant) and each.content.name in names]
    return list(dict.fromkeys(found + constants))


def _is_a_rule(statement: Statement) -> bool:
    content = statement.content
    return (
        isinstance(content, ActionRule | Constant) if isinstance(content, Directive) else not ground_literals(content)
    )
