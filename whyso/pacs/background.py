"""The part of a KB that bears on a query, small enough for a chat model to read and a solver to count."""

from collections.abc import Iterator
from itertools import islice
from typing import cast

from whyso.kb.base import KnowledgeBase
from whyso.logic.clauses import Clause
from whyso.logic.formulas import Absent, Applied, Compare, Formula, Row, Signature, Var, atoms, constants, walk
from whyso.logic.printer import show
from whyso.logic.statements import Directive, Statement
from whyso.prover.question import Question
from whyso.prover.search.tabling import Search
from whyso.prover.search.world import World

_SMALL_KB = 60
_MOST_FACTS, _MOST_FACTS_OF_A_KIND, _MOST_RULES, _MOST_VARIABLES, _RULE_DISTANCE = 30, 4, 12, 2, 2


def as_premise(formula: Formula, comment: str) -> str:
    """Show a formula as a premise for PACS, with any English as a trailing comment."""
    return f"{show(formula)}  # {comment}" if comment else show(formula)


def _is_first_order(statement: Statement) -> bool:
    """Whether PACS can use the statement: it is no directive, and has no `unless`, comparison or function."""
    formula = statement.formula
    if formula is None or isinstance(statement.content, Directive):
        return False
    return not any(isinstance(node, Absent | Applied | Compare) for node in walk(formula))


def background(world: World, question: Question) -> list[str]:
    """Return the premises for PACS: the question's own, then all of a small KB or the nearby part of a large one.

    Statements with comparisons or exceptions are left out, because only the prover can evaluate them.
    """
    kb = world.kb
    size = len(kb.statements) + sum(len(relation.rows) for relation in kb.relations.values())
    if size <= _SMALL_KB and not kb.is_live:
        facts = [(signature, row) for signature, relation in kb.relations.items() for row in relation.rows]
        rules, derived = kb.statements, []
    else:
        facts = list(islice(_facts_about(world, question), _MOST_FACTS))
        rules = list(islice(_rules_near(kb, question.query), _MOST_RULES))
        derived = [show(world.literal(*each)) for each in islice(_derived(world, question), _MOST_FACTS)]
    statements = [*question.premises, *filter(None, (world.fact(*fact) for fact in facts)), *rules]
    texts = [as_premise(each.formula, each.comment) for each in statements if each.formula and _is_first_order(each)]
    return list(dict.fromkeys([*texts, *derived]))


def _facts_about(world: World, question: Question) -> Iterator[tuple[Signature, Row]]:
    """Yield a few stored facts of each predicate about each constant in the question."""
    formulas = [question.query, *filter(None, (premise.formula for premise in question.premises))]
    for name in dict.fromkeys(value for formula in formulas for value in constants(formula)):
        for signature in world.kb.relations:
            for place in range(signature.arity):
                pattern = tuple(name if each == place else None for each in range(signature.arity))
                yield from ((signature, row) for row in islice(world.match(signature, pattern), _MOST_FACTS_OF_A_KIND))


def _derived(world: World, question: Question) -> Iterator[tuple[Signature, Row]]:
    """Yield the facts that the rules conclude about the query's own names, which saves passing on those rules."""
    search, theory = Search(world, splits_cases=False), world.theory
    rows = (row for atom in atoms(question.query) for row in (atom.args, *((arg,) for arg in atom.args)))
    heads = (
        clause.conclusion
        for clause in world.kb.rulebook.own_clauses
        if not isinstance(clause.statement.content, Directive)
    )
    concluded = dict.fromkeys(head.signature for head in heads if head and head.signature in theory.derivable)
    for row in dict.fromkeys(cast(Row, row) for row in rows if Var not in map(type, row)):
        for signature in concluded:
            if signature.arity == len(row) and search.solve(theory.procedure(signature), row).is_settled:
                yield signature, row


def _rules_near(kb: KnowledgeBase, query: Formula) -> Iterator[Statement]:
    """Yield the rules within two steps of the query's predicates, if they have few variables to ground."""
    seen: set[Clause] = set()
    frontier = [atom.signature() for atom in atoms(query)]
    for _ in range(_RULE_DISTANCE):
        signed = [each for signature in frontier for each in (signature, signature.opposite())]
        clauses = [clause for each in signed for clause in kb.rulebook.clauses_with(each) if clause not in seen]
        seen.update(clauses)
        yield from (each.statement for each in clauses if len(each.variables()) <= _MOST_VARIABLES)
        frontier = [each.signature for clause in clauses for each in clause.literals if not each.atom.is_type]
