"""Let one sentence override another, by adding it to the other's rule as an `unless`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, product
from string import ascii_lowercase
from typing import Any

from whyso.drafting.rules import DraftRule, as_rule, parsed, rule_text
from whyso.drafting.splitting import EXCEPTION, REFERS_BACK
from whyso.drafting.state import Entry
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    Atom,
    Compare,
    Exists,
    Forall,
    Formula,
    Implies,
    Not,
    Term,
    Var,
    conjoin,
    free_variables,
    negate,
    rebuild,
    walk,
)
from whyso.logic.parser import parse_formula
from whyso.logic.statements import Directive, Statement
from whyso.logic.values import OPPOSITE


@dataclass
class Drafted:
    """A statement of the draft, with the positions of its sentence and of those that gave it an exception."""

    entry: int
    text: str
    rule: DraftRule | None
    amended_by: list[int] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    _exceptions: list[Formula] = field(default_factory=list)

    def add_exception(self, other: DraftRule, entry: int) -> None:
        """Rewrite this rule so that it does not apply where `other`, from the sentence at `entry`, does."""
        assert self.rule is not None
        self._exceptions.append(Absent(_in_terms_of(self.rule, other)))
        self.amended_by.append(entry)
        conclusion = self.rule.head if self.rule.positive else Not(self.rule.head)
        amended = Implies(conjoin([*self.rule.conditions, *self._exceptions]), conclusion)
        variables = tuple(free_variables(amended))
        self.text = rule_text(Forall(variables, amended) if variables else amended)


def assemble(entries: Sequence[Entry], kb: KnowledgeBase, *, classical: bool) -> list[Drafted]:
    """Return the draft's statements, with exceptions added to the rules that they override.

    The KB's rules help to tell which of two sentences is the more specific. With `classical`, nothing is overridden.
    """
    drafted = [
        Drafted(position, text, _rule_of(parsed(text)))
        for position, entry in enumerate(entries)
        for text in entry["statements"]
        if not entry["is_claim"]
    ]
    if classical:
        return drafted
    supertypes = _supertypes(filter(None, chain(map(_rule_of, kb.statements), (each.rule for each in drafted))))
    concluding: dict[tuple[str, int], list[Drafted]] = {}
    for later in drafted:
        if later.rule:
            rivals = concluding.setdefault(later.rule.head.signature()[:2], [])
            for earlier in (each for each in rivals if not _exclude_each_other(each.rule, later.rule, kb)):
                _resolve_rivalry(earlier, later, supertypes, bool(EXCEPTION.search(entries[later.entry]["text"])))
            rivals.append(later)
    for position, entry in enumerate(entries):
        for text in entry["exceptions"]:
            exception = as_rule(parse_formula(text))
            assert exception is not None
            rules = concluding.get(exception.head.signature()[:2], [])
            rules = [each for each in rules if each.entry <= position and _is_limited_by(each.rule, exception)]
            for rule in rules:
                if rule.entry == rules[-1].entry or not REFERS_BACK.match(entry["text"]):
                    rule.add_exception(exception, position)
    return drafted


def _rule_of(statement: Statement) -> DraftRule | None:
    return None if isinstance(statement.content, Directive) or not statement.formula else as_rule(statement.formula)


def _is_limited_by(rule: DraftRule | None, exception: DraftRule) -> bool:
    """Tell whether an exception can apply to this rule: it has conditions, and concludes with the same sign."""
    return bool(rule and rule.conditions and rule.positive == exception.positive)


def _exclude_each_other(first: DraftRule | None, second: DraftRule, kb: KnowledgeBase) -> bool:
    """Tell whether two rules can never both apply, since they need different values in one of the KB's columns."""
    assert first is not None
    subject = dict(zip(second.head.args, first.head.args, strict=True))
    return any(
        one.signature() == other.signature() in kb.rulebook.unique
        and one.args[:-1] == tuple(subject.get(arg) for arg in other.args[:-1])
        and one.args[-1] != other.args[-1]
        for one, other in product(_with_values(first), _with_values(second))
    )


def _with_values(rule: DraftRule) -> list[Atom]:
    """Return the rule's conditions whose last argument is a constant."""
    return [each for each in rule.conditions if isinstance(each, Atom) and each.args and type(each.args[-1]) is not Var]


def _resolve_rivalry(earlier: Drafted, later: Drafted, supertypes: dict[str, set[str]], is_marked: bool) -> None:
    """If two rules conflict, make the winner an exception to the loser.

    The more specific rule wins. Failing that the later one does, if it is a denial or is worded as an exception
    (`is_marked`).
    """
    first, second = earlier.rule, later.rule
    assert first is not None and second is not None
    if earlier.entry == later.entry or not _are_rivals(first, second, is_marked):
        return
    first_is_narrower, second_is_narrower = _implies(first, second, supertypes), _implies(second, first, supertypes)
    if first_is_narrower and second_is_narrower:
        return
    if first_is_narrower or second_is_narrower or is_marked or not second.positive:
        loser, rule, entry = (later, first, earlier.entry) if first_is_narrower else (earlier, second, later.entry)
        loser.add_exception(rule, entry)
        if first.positive == second.positive and not is_marked:
            loser.doubts.append("Another sentence's value is taken to replace this one. If both hold, remove `unless`.")


def _are_rivals(first: DraftRule, second: DraftRule, is_marked: bool) -> bool:
    """Tell whether two rules could give one thing opposite conclusions, or two different values."""
    pairs = list(zip(first.head.args, second.head.args, strict=True))
    differing = [a != b and not isinstance(a, Var) and not isinstance(b, Var) for a, b in pairs]
    if first.positive == second.positive:
        # Two values for one thing. Two names need not exclude each other, as two deadlines do.
        is_other_value = len(pairs) > 1 and differing[-1] and not any(differing[:-1])
        return first.positive and is_other_value and (is_marked or not isinstance(pairs[-1][1], str))
    if any(differing):
        return False
    # The two sides of one threshold, or a denial that the rule already provides for.
    if not {(OPPOSITE[operator], bound) for operator, bound in _comparisons(first)}.isdisjoint(_comparisons(second)):
        return False
    condition = _in_terms_of(first, second)
    return Absent(condition) not in first.conditions and negate(condition) not in first.conditions


def _comparisons(rule: DraftRule) -> set[tuple[str, Any]]:
    """Return the rule's comparisons as pairs of operator and operands, with each variable named for its column."""
    lookups = {each.args[-1]: each.predicate for each in rule.conditions if isinstance(each, Atom) and each.args}
    comparisons = (each for each in rule.conditions if isinstance(each, Compare))
    return {
        (each.operator, _renamed(replace(each, operator=""), lambda variable: Var(lookups.get(variable, ""))))
        for each in comparisons
    }


def _supertypes(rules: Iterable[DraftRule]) -> dict[str, set[str]]:
    """Map each one-place predicate to those that follow from it by a single rule."""
    above: dict[str, set[str]] = {}
    for rule in rules:
        match rule.conditions:
            case [Atom(args=[_]) as kind] if rule.positive and kind.args == rule.head.args:
                above.setdefault(kind.predicate, set()).add(rule.head.predicate)
    return above


def _implies(narrow: DraftRule, wide: DraftRule, supertypes: dict[str, set[str]]) -> bool:
    """Tell whether the wide rule applies wherever the narrow one does, judging only by their conditions' wording."""
    if not narrow.conditions or not wide.conditions:
        return not narrow.conditions

    def outline(condition: Formula) -> Any:
        return _renamed(condition, lambda _: Var("x"))

    pending = [outline(each) for each in narrow.conditions]
    met = set(pending)
    while pending:
        if isinstance(kind := pending.pop(), Atom) and len(kind.args) == 1:
            above = {Atom(name, kind.args) for name in supertypes.get(kind.predicate, ())} - met
            met |= above
            pending += above
    return all(outline(each) in met for each in wide.conditions if not isinstance(each, Absent))


def _renamed(node: Any, new: Any) -> Any:
    """Replace every variable `v`, bound or free, with `new(v)`."""
    if isinstance(node, Var):
        return new(node)
    node = rebuild(node, lambda child: _renamed(child, new))
    is_binder = isinstance(node, Forall | Exists | Aggregate)
    return replace(node, variables=tuple(map(new, node.variables))) if is_binder else node


def _fresh_variables(rule: DraftRule) -> Iterator[Var]:
    """Yield variables that the rule does not use."""
    used = {node for part in (*rule.conditions, rule.head) for node in walk(part) if isinstance(node, Var)}
    names = chain(ascii_lowercase[::-1], (f"?v{number}" for number in count()))
    return (variable for variable in map(Var, names) if variable not in used)


def _in_terms_of(rule: DraftRule, other: DraftRule) -> Formula:
    """Return the condition under which `other` applies, written with the variables of `rule`."""
    conditions = other.conditions
    if len(conditions) == 1 and isinstance(conditions[0], Absent):
        conditions = (conditions[0].body,)
    elif any(isinstance(each, Absent) for each in conditions) and other.positive != rule.positive:
        return rule.head if other.positive else Not(rule.head)
    terms: dict[Var, Term] = {}
    equalities = []
    for own, theirs in zip(rule.head.args, other.head.args, strict=True):
        mapped = terms.setdefault(theirs, own) if isinstance(theirs, Var) else theirs
        if mapped != own and Var in (type(own), type(mapped)):
            equalities.append(Compare("=", own, mapped))
    shared, fresh = set(terms.values()), _fresh_variables(rule)

    def new(variable: Var) -> Term:
        return terms[variable] if variable in terms else terms.setdefault(variable, next(fresh))

    condition = conjoin([*equalities, *(_renamed(each, new) for each in conditions if not isinstance(each, Absent))])
    own_variables = tuple(each for each in free_variables(condition) if each not in shared | set(rule.head.args))
    return Exists(own_variables, condition) if own_variables else condition
