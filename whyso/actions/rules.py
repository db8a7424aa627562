"""The action rules that bear on one tool, and what they read of a call. Worked out once for each tool."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import (
    Absent,
    Atom,
    Call,
    Compare,
    Exists,
    Field,
    Formula,
    Index,
    Node,
    Not,
    TableName,
    Var,
    atoms,
    conjoin,
    conjuncts,
    free_variables,
    walk,
)
from whyso.logic.lookalikes import look_alike
from whyso.logic.names import canonical
from whyso.logic.printer import INPUTS
from whyso.logic.statements import EVERY_TOOL, ActionRule, Effect, Statement
from whyso.logic.values import ORDERINGS
from whyso.prover.strict import StrictProver


@dataclass(frozen=True, slots=True)
class Restriction:
    """A `forbid` or `confirm` statement, ready to evaluate."""

    statement: Statement
    condition: Formula
    as_exception: Absent
    shown: tuple[Var, ...]
    """The variables that its `because` text shows."""
    selection: Formula | None
    """The conditions that pick those out of a table. None if they are reached from the call's own values."""
    lookalike: str | None
    """The tool that the rule names, if the call's name only looks like it."""


@dataclass(frozen=True, slots=True)
class ToolRules:
    permits: tuple[Statement, ...]
    goals: tuple[Atom, ...]
    """What the permits conclude: that this tool may be called, or that every tool may."""
    forbids: tuple[Restriction, ...]
    confirms: tuple[Restriction, ...]
    inputs: frozenset[str]
    """Which of `args`, `context` and `history` the rules may read, directly or through other rules."""
    context_fields: frozenset[str] | None
    """The fields of `context` that they name. None if they use it as a whole."""
    reads_results: bool


def rules_for(prover: StrictProver, tool: str) -> ToolRules:
    return prover.theory.remembered(("call", tool), lambda: _rules_for(prover.kb, tool))


def action_of(statement: Statement) -> ActionRule:
    return cast(ActionRule, statement.content)


def _rules_for(kb: KnowledgeBase, tool: str) -> ToolRules:
    permits: list[Statement] = []
    goals: dict[Atom, None] = {}
    restrictions: dict[Effect, list[Restriction]] = {"forbid": [], "confirm": []}
    for statement in kb.statements:
        if not isinstance(rule := statement.content, ActionRule):
            continue
        named = next((each for each in (tool, EVERY_TOOL) if each in rule.tools), None)
        if rule.effect == "permit":
            if named is not None:
                permits.append(statement)
                goals[rule.conclusion(named)] = None
        elif named is not None:
            restrictions[rule.effect].append(_restriction(statement, None))
        elif lookalike := next((each for each in rule.tools if look_alike(tool, each)), None):
            restrictions[rule.effect].append(_restriction(statement, lookalike))
    forbids, confirms = map(tuple, restrictions.values())
    own = [*permits, *(each.statement for each in forbids + confirms)]
    nodes = [node for statement in with_related_rules(kb, own) for node in _nodes(statement)]
    inputs = frozenset(node.name for node in nodes if type(node) is TableName and node.name in INPUTS)
    fields = [node.name for node in nodes if type(node) is Field]
    # A computed key, as in c[k], could be "result" too.
    reads_results = any(canonical(name, 1) == "result" for name in fields) or any(
        type(node) is Index and (type(node.base) is not TableName) for node in nodes
    )
    return ToolRules(tuple(permits), tuple(goals), forbids, confirms, inputs, _context_fields(nodes), reads_results)


def _nodes(statement: Statement) -> Iterator[Node]:
    content = statement.content
    formula = content.condition if isinstance(content, ActionRule) else statement.formula
    for root in (*([formula] if formula else ()), *statement.because):
        yield from walk(root)


def predicates_of(statement: Statement) -> set[str]:
    """The predicates that a rule mentions. An action rule's own conclusion is not one of them."""
    content = statement.content
    formula = content.condition if isinstance(content, ActionRule) else statement.formula
    return {atom.predicate for atom in atoms(formula)} if formula else set()


def with_related_rules(kb: KnowledgeBase, statements: Iterable[Statement]) -> list[Statement]:
    """Add the ordinary rules that share a predicate with these, at any remove: a rule can also run backwards."""
    found = dict.fromkeys(statements)
    rules_with: dict[str, list[Statement]] = {}
    for statement in (each for each in kb.statements if not isinstance(each.content, ActionRule)):
        for predicate in predicates_of(statement):
            rules_with.setdefault(predicate, []).append(statement)
    pending = [predicate for each in found for predicate in predicates_of(each)]
    while pending:
        for statement in rules_with.pop(pending.pop(), ()):
            if statement not in found:
                found[statement] = None
                pending += predicates_of(statement)
    return list(found)


def _context_fields(nodes: list[Node]) -> frozenset[str] | None:
    def is_context(node: Node) -> bool:
        return type(node) is TableName and node.name == "context"

    named = Counter(node.name for node in nodes if type(node) is Field and is_context(node.base))
    return frozenset(named) if named.total() == sum(map(is_context, nodes)) else None


def _restriction(statement: Statement, lookalike: str | None) -> Restriction:
    condition = action_of(statement).condition
    variables = tuple(free_variables(condition))
    in_text = {variable for piece in statement.because for variable in free_variables(piece)}
    shown = tuple(each for each in variables if each in in_text)
    parts, selection = conjuncts(condition), None
    if not _reached_from_the_call(parts).issuperset(shown):
        selection = conjoin(part for part in parts if not _only_filters(part))
    return Restriction(statement, condition, Absent(applies(statement)), shown, selection, lookalike)


def applies(statement: Statement) -> Formula:
    """The claim that some values satisfy an action rule's condition."""
    condition = action_of(statement).condition
    return Exists(variables, condition) if (variables := tuple(free_variables(condition))) else condition


def _only_filters(condition: Formula) -> bool:
    return isinstance(condition, Not | Absent) or (isinstance(condition, Compare) and condition.operator in ORDERINGS)


def _reached_from_the_call(conditions: tuple[Formula, ...]) -> set[Var]:
    """The variables that paths and keys give a value, as in `r = orders[args.id] & i in r.items`, with no search."""
    reached: set[Var] = set()
    links = [each for each in conditions if isinstance(each, Compare) and each.operator in ("=", "in")]
    for link in links * len(links):
        source = link.right.args[0] if isinstance(link.right, Call) and link.right.name == "keys" else link.right
        is_whole_table = isinstance(source, TableName) and source.name not in INPUTS
        if isinstance(link.left, Var) and not is_whole_table and reached.issuperset(free_variables(source)):
            reached.add(link.left)
    return reached
