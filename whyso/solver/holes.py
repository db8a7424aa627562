"""Finds the holes in a policy with no data: rules that can never apply, overlaps and gaps."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from whyso.deadline import Deadline, OutOfTime
from whyso.kb.base import KnowledgeBase
from whyso.kb.lint.findings import Finding
from whyso.logic.formulas import Signature
from whyso.logic.statements import Statement
from whyso.logic.times import Clock
from whyso.solver.dead_rules import blocked_tool, dead_rule, restricted_tools
from whyso.solver.encoding import Rules, Undecided
from whyso.solver.gaps import gap
from whyso.solver.overlaps import overlaps

MOST_SECONDS = 20.0
_MOST_CITED = 5


def holes(kb: KnowledgeBase, clock: Clock, deadline: Deadline, inputs: Collection[str] = ()) -> Iterator[Finding]:
    """Yield the findings, and then one note for each reason why the solver left some questions open.

    It takes at most `MOST_SECONDS`, and half of the time that is left, so that a large KB can still pass its check.
    """
    deadline.check()
    rules = Rules(kb, clock, Deadline(min(MOST_SECONDS, deadline.remaining() / 2)), inputs)
    open_questions: dict[str, list[tuple[str, Statement]]] = {}
    for question, statement, search in _questions(rules):
        try:
            yield from search()
        except (Undecided, OutOfTime) as error:
            open_questions.setdefault(str(error) or "its share of the time ran out", []).append((question, statement))
    for reason, questions in open_questions.items():
        shown = dict.fromkeys(question for question, _ in questions[:_MOST_CITED])
        more = f", and {len(questions) - _MOST_CITED:,} more" if len(questions) > _MOST_CITED else ""
        message = f"The solver could not decide {', or '.join(shown)}{more}: {reason}."
        cited = list(dict.fromkeys(statement for _, statement in questions[:_MOST_CITED]))
        yield Finding("undecided", "note", message, "Test these rules with cases of your own, using --expected.", cited)


def _questions(rules: Rules) -> Iterator[tuple[str, Statement, Callable[[], Iterator[Finding]]]]:
    """Yield each question in words, with a statement that it is about and the search that answers it."""
    for statement in rules.clauses:
        yield "whether a rule can ever apply", statement, partial(dead_rule, rules, statement)
    decisions = [each for each in rules.concluding if _is_decision(rules, each)]
    for words, search in (("whether the rules for {} overlap", overlaps), ("whether {} has a gap", gap)):
        for each in decisions:
            yield words.format(rules.name(each)), rules.concluding[each][0].statement, partial(search, rules, each)
    for tool, statement in restricted_tools(rules).items():
        yield f"whether {tool} can ever run", statement, partial(blocked_tool, rules, tool)


def _is_decision(rules: Rules, signature: Signature) -> bool:
    return signature.positive and (rules.is_unique(signature) or signature.opposite() in rules.concluding)
