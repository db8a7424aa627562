"""A question as text, read against one KB."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.kb.names import Names, path_names
from whyso.kb.rulebook import require_bound_values
from whyso.kb.what_ifs import as_flat_fact, field_assignment, refuse_unread_path
from whyso.logic.clauses import ways_to_prove
from whyso.logic.formulas import Formula, as_literal, ground_literals, substitute, walk
from whyso.logic.parser import formula_of, parse_statement
from whyso.logic.statements import Origin, Statement
from whyso.logic.times import Clock


@dataclass(frozen=True)
class Question:
    text: str
    query: Formula
    comment: str
    premises: tuple[Statement, ...]
    clock: Clock
    # What no model may assume for this question, beside the KB's own forbidden bridges.
    rejected: tuple[Formula, ...] = ()

    @property
    def trusted(self) -> tuple[Statement, ...]:
        return tuple(premise for premise in self.premises if premise.origin == "premise")


def _parsed(texts: Sequence[str], origin: Origin) -> list[Statement]:
    listed = [texts] if isinstance(texts, str) else list(texts or ())
    if not all(isinstance(text, str) for text in listed):
        raise WhysoError('each premise must be one statement as text, such as "bird(Tweety)"')
    return [parse_statement(text, source=f"premise {number}", origin=origin) for number, text in enumerate(listed, 1)]


def _resolved(statement: Statement, names: Names, kb: KnowledgeBase, clock: Clock) -> Statement:
    """The statement with its constants, functions and names as the KB means them."""
    formula = formula_of(statement)
    if "today" in statement.text and kb.takes_today_for_a_date(formula):
        statement = replace(statement, content=substitute(formula, {"today": clock.today}))
    if statement.is_record and ground_literals(formula):
        # The host's names are data. The user root must not be respelt as the admin Root.
        return statement
    statement = kb.definitions.resolve(
        statement, None if statement.is_record else names, is_query=statement.file == "query"
    )
    fact = as_flat_fact(kb, statement, clock) if kb.records and statement.file != "query" else None
    return replace(statement, content=fact, sets_a_field=True) if fact else statement


def read_premises(
    kb: KnowledgeBase, clock: Clock, facts: Sequence[str], given: Sequence[str] = (), assumed: Sequence[str] = ()
) -> tuple[tuple[Statement, ...], Names]:
    """Return the premises, and the KB's names with theirs."""
    names, premises = kb.names, []
    trusted = [replace(each, is_record=True) for each in _parsed(facts, "premise")] + _parsed(given, "premise")
    # The trusted ones first, or a model's premise could change what a name in one of them means.
    for group in filter(None, (trusted, _parsed(assumed, "assumption"))):
        known = names
        # Facts first, so that a rule among the premises can refer to a name that they introduce.
        are_facts = [bool(ground_literals(formula_of(premise))) for premise in group]
        for facts_turn in (True, False):
            group = [
                _resolved(each, names, kb, clock) if is_fact == facts_turn else each
                for each, is_fact in zip(group, are_facts, strict=True)
            ]
            names = known.including(each for each in group if not facts_turn or ground_literals(formula_of(each)))
        premises += group
    return tuple(premises), names


def _refuse_unread_paths(kb: KnowledgeBase, premises: Sequence[Statement], query: Formula, clock: Clock) -> None:
    """Refuse a what-if on a misspelt field. The host's facts are exempt, as they may hold more than the rules need."""
    setting = [each for each in premises if not each.is_record and field_assignment(each, clock)]
    if setting:
        readers = [query, *(formula_of(each) for each in premises if each not in setting)]
        read = kb.fields_read | path_names(node for formula in readers for node in walk(formula))
        for premise in setting:
            refuse_unread_path(kb, premise, clock, read)


def read_question(
    kb: KnowledgeBase,
    query: str,
    given: Sequence[str],
    assumed: Sequence[str],
    clock: Clock,
    rejected: Sequence[str] = (),
    facts: Sequence[str] = (),
) -> Question:
    """`given` premises and the host's `facts` are trusted. `assumed` ones come from a model."""

    if not isinstance(query, str):
        raise WhysoError('the query must be text, such as "bird(Tweety)"')
    asked = parse_statement(query, source="query", origin="premise", query=True)
    premises, names = read_premises(kb, clock, facts, given, assumed)
    formula = formula_of(_resolved(asked, names, kb, clock))
    for way in () if as_literal(formula) else ways_to_prove(formula, kb.rulebook.closed):
        require_bound_values(way, kb.rulebook.closed)
    _refuse_unread_paths(kb, premises, formula, clock)
    refused = tuple(formula_of(_resolved(each, names, kb, clock)) for each in _parsed(rejected, "premise"))
    return Question(query, formula, asked.comment, premises, clock, refused)
