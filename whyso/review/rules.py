"""A rule taken apart for review: its conclusion, each way to meet its conditions, and what those read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, product

from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    And,
    Applied,
    Atom,
    Call,
    Compare,
    Exists,
    Field,
    Forall,
    Formula,
    Iff,
    Implies,
    Index,
    Node,
    Not,
    Or,
    TableName,
    Truth,
    ValueOf,
    Var,
    atoms,
    conjuncts,
    free_variables,
    negate,
    substitute,
    walk,
)
from whyso.logic.names import canonical
from whyso.logic.printer import INPUTS
from whyso.logic.statements import ActionRule, Declaration, Statement
from whyso.logic.values import ORDERINGS

# Stands for the thing that a case is about.
SUBJECT = Var("?subject")
MOST_WAYS = 8

Way = tuple[Formula, ...]


@dataclass(frozen=True, eq=False)
class Rule:
    """A statement with its `or`s multiplied out, so that each of its `ways` is a list of conditions that suffice."""

    statement: Statement
    ways: tuple[Way, ...]
    head: Atom | None = None
    """What it concludes, or denies if it is not `positive`. None for an action rule."""
    positive: bool = True
    key: Var | None = None
    """The variable that `SUBJECT` has replaced."""

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for way in self.ways for condition in way for node in walk(condition)]

    @cached_property
    def predicates(self) -> list[Atom]:
        return [atom for way in self.ways for condition in way for atom in atoms(condition)]

    @cached_property
    def thresholds(self) -> list[Formula]:
        """The conditions that compare sizes or dates, with those of its exceptions."""
        ways = chain(self.ways, *map(with_exceptions_on, self.ways))
        return list(dict.fromkeys(filter(is_threshold, chain(*ways))))


def rule_of(statement: Statement) -> Rule | None:
    """Return the statement as a rule, or None for a declaration or a formula that has no literal to ask about."""
    if isinstance(statement.content, ActionRule):
        return Rule(statement, _ways(statement.content.condition))
    if isinstance(statement.content, Declaration) or (head := statement.formula) is None:
        return None
    conditions: list[Formula] = []
    while isinstance(head, Forall | Implies | Iff):
        if isinstance(head, Forall):
            head = head.body
        else:
            is_definition = isinstance(head, Iff) and isinstance(head.left, Atom)
            condition, head = (head.right, head.left) if is_definition else (head.left, head.right)
            conditions.append(condition)
    literal = conjuncts(head)[0]
    concluded = literal.body if isinstance(literal, Not) else literal
    if isinstance(concluded, Applied):
        names = [Var(f"?{at}") for at in range(len(concluded.args))]
        conditions += (Compare("=", *pair) for pair in zip(names, concluded.args, strict=True))
        concluded = concluded.atom.with_args(names)
    if not conditions or not isinstance(concluded, Atom):
        return None
    return _about_the_subject(Rule(statement, _ways(And(tuple(conditions))), concluded, not isinstance(literal, Not)))


def _ways(formula: Formula) -> tuple[Way, ...]:
    def is_filter(each: Formula) -> bool:
        return isinstance(each, Not | Absent) or (isinstance(each, Compare) and each.operator not in ("=", "in"))

    # Conditions that bind variables come first, so that each leading part of a way can be evaluated.
    return tuple(tuple(sorted(way, key=is_filter)) for way in islice(_alternatives(formula), MOST_WAYS))


def _alternatives(formula: Formula) -> Iterator[Way]:
    match formula:
        case Truth(True):
            yield ()
        case And(parts):
            yield from (tuple(chain(*each)) for each in product(*map(_ways, parts)))
        case Or(parts):
            yield from chain.from_iterable(map(_alternatives, parts))
        case Exists(_, body):
            yield from _alternatives(body)
        case Absent(Or(parts), False):
            yield from _alternatives(And(tuple(map(Absent, parts))))
        case Not(Or(parts)):
            yield from _alternatives(And(tuple(map(negate, parts))))
        case _:
            yield (formula,)


def arguments_in(rule: Rule) -> Iterator[tuple[Atom, int, Node]]:
    """Yield each argument of the predicates in the rule's conditions, after its predicate and position."""
    for node in rule.nodes:
        if isinstance(node, Atom | Applied | ValueOf):
            yield from ((node if isinstance(node, Atom) else node.atom, *each) for each in enumerate(node.args))


def is_threshold(condition: Formula) -> bool:
    test = condition.body if isinstance(condition, Not) else condition
    return isinstance(test, Compare) and test.operator in ORDERINGS


def with_exceptions_on(way: Way) -> Iterator[Way]:
    """Yield the way with each of its exceptions met in place of absent, to show where that exception starts."""
    for at, condition in enumerate(way):
        if isinstance(condition, Absent) and not condition.besides_defaults:
            yield from _ways(And((*way[:at], *way[at + 1 :], condition.body)))


def _about_the_subject(rule: Rule) -> Rule:
    """Put `SUBJECT` for the first variable that is a row's key, as in `amount(c, n)`, or else tie it to a record."""
    assert rule.head is not None
    keys: list[Node] = [atom.args[0] for atom in rule.predicates if atom.args]
    keys += (node.key for node in rule.nodes if isinstance(node, Index) and isinstance(node.base, TableName))
    variables = [*free_variables(rule.head), *(each for way in rule.ways for each in free_variables(And(way)))]
    changes: dict[Formula, Formula] = {}
    for each in chain(*rule.ways):
        match each:
            case Compare("in", Var() as record, TableName(name) as table) if name not in INPUTS and not changes:
                changes[each] = Compare("=", record, Index(table, SUBJECT))
    key = None if changes else next((each for each in variables if each in keys), None)
    ways = tuple(tuple(substitute(changes.get(each, each), {key: SUBJECT}) for each in way) for way in rule.ways)
    return Rule(rule.statement, ways, substitute(rule.head, {key: SUBJECT}), rule.positive, key)


class Reach:
    """Some rules with all those that can conclude their conditions, and what these read."""

    def __init__(self, first: Iterable[Rule], rules: list[Rule], kb: KnowledgeBase) -> None:
        self.rules = list(dict.fromkeys(first))
        for rule in self.rules:
            needed = {atom.predicate for atom in rule.predicates}
            self.rules += [
                each for each in rules if each.head and each.head.predicate in needed and each not in self.rules
            ]
        self.nodes = [node for rule in self.rules for node in rule.nodes]
        self.signatures = {atom.signature() for rule in self.rules for atom in rule.predicates}
        totals = [node for node in self.nodes if isinstance(node, Aggregate)]
        self.has_total = bool(totals) or any(isinstance(node, Call) and node.name == "size" for node in self.nodes)
        self._fields = _fields_in((each for rule in self.rules for each in chain(*rule.ways)), kb)
        self._totalled = _fields_in(totals, kb)
        named = [node.name for node in self.nodes if isinstance(node, TableName)]
        named += (atom.predicate for rule in self.rules for atom in rule.predicates)
        named += (name for name, table in kb.records.items() if self.signatures & table.flat_fields.keys())
        self.tables = [name for name in dict.fromkeys(named) if name in kb.records or name == "history"]

    def reads(self, field: object) -> bool:
        return isinstance(field, str) and not self._fields.isdisjoint(
            canonical(each, 1) for each in (field, field.rpartition(".")[2])
        )

    def totals_by(self, field: object) -> bool:
        return isinstance(field, str) and canonical(field, 1) in self._totalled


def _fields_in(formulas: Iterable[Node], kb: KnowledgeBase) -> set[str]:
    """The canonical names of the fields that these read, as `c.amount` or as `amount(c, n)`."""
    columns = {each: field for table in kb.records.values() for each, field in table.flat_fields.items()}
    names: list[str] = []
    for formula in formulas:
        names += (columns[atom.signature()] for atom in atoms(formula) if atom.signature() in columns)
        names += (node.name for node in walk(formula) if isinstance(node, Field))
    return {canonical(name, 1) for name in names}
