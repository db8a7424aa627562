"""Refuses statements that parse but cannot mean what their author meant, and says what to write."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from whyso.errors import WhysoError
from whyso.logic.formulas import (
    Aggregate,
    Arithmetic,
    Atom,
    Compare,
    Field,
    Index,
    Misplaced,
    Node,
    Or,
    SetOf,
    TableName,
    ValueOf,
    Var,
    applied,
    atoms,
    children,
    free_variables,
    rebuild,
    walk,
)
from whyso.logic.hints import DURATION_FORMS, TEXT_TEST_FORMS
from whyso.logic.lookalikes import is_typo, look_alike
from whyso.logic.printer import INPUTS, show, show_value
from whyso.logic.statements import ActionRule, Statement
from whyso.logic.tokens import is_lone_letter
from whyso.logic.values import ORDERINGS, TEXT_TESTS, is_number

_EQUALITIES = ("=", "!=", "in", "not in")
# What other languages call our functions.
_OUR_SPELLING = {
    **dict.fromkeys(("len", "length", "count"), "size(o.items), or count(c : claim(c))"),
    **dict.fromkeys(("sum", "avg", "average", "mean"), "sum(i.price : i in o.items), and likewise avg"),
    **dict.fromkeys(("if", "iif", "ifs", "coalesce", "ifnull"), "one rule for each case, and `default` for the rest"),
    **dict.fromkeys(("upper", "lowercase", "tolower"), "lower(s)"),
    **dict.fromkeys(("int", "trunc", "ceiling"), "floor(n) or ceil(n)"),
    **dict.fromkeys(("datediff", "timedelta", "days", "hours"), "now() - t <= 24 hours, or d + 3 days"),
    **dict.fromkeys(("startswith", "endswith", "contains"), TEXT_TEST_FORMS),
    "has": "has(o.note), as a condition on a field",
    "today": "today, with no brackets",
}


def our_spelling(name: str) -> str | None:
    """Return how to write a function of another language, such as `len`, or None if we have no advice."""
    return _OUR_SPELLING.get(name.lower().replace(" ", "").replace("_", ""))


def refusal(statement: Statement, problem: str) -> WhysoError:
    """Return an error that gives the statement's place, the problem and the statement's text."""
    return WhysoError(f"{statement.place}: {problem}" + (f"\n    {statement.text}" if statement.text else ""))


def likely_meant(word: str) -> str:
    """Return advice on a bare word that stands where a number, date or duration should."""
    if word == "now":
        return "Write now() for the time. "
    if word[0].isdigit():
        return f"Write a number with no separators, a time as 2027-01-31T15:00, and a duration as in {DURATION_FORMS}. "
    return f"Write ?{word} for a variable, or declare `const {word} = 5` for a constant. "


def mark_names_for_numbers(formula: Node, statement: Statement, ask: Callable[..., bool], *, is_query: bool) -> Node:
    """Mark as `Misplaced` each bare name where a number belongs: usually an undeclared constant or a mistyped variable.

    Otherwise `n != LIMIT` would silently hold for every n, and `owes(c, amount)` for nobody. `ask` is
    `Definitions._ask`.
    """
    uses = list(atoms(formula))

    def holds_numbers(use: Atom, place: int) -> bool:
        return ask("numbers", use.signature(), place)

    def is_numeric(node: Node) -> bool:
        if isinstance(node, Var):
            return any(holds_numbers(each, each.args.index(node)) for each in uses if node in each.args)
        if isinstance(node, ValueOf):
            return holds_numbers(node.atom, len(node.args))
        return (
            is_number(node)
            or isinstance(node, Arithmetic)
            or (isinstance(node, Aggregate) and node.operator in ("sum", "count", "avg"))
        )

    suspects = [
        word
        for use in ([] if is_query else uses)
        for place, word in enumerate(use.args)
        if word in statement.bare_names and holds_numbers(use, place)
    ]
    for test in (node for node in walk(formula) if isinstance(node, Compare) and node.operator not in TEXT_TESTS):
        for word, other in ((test.left, test.right), (test.right, test.left)):
            if isinstance(word, str) and word in statement.bare_names:
                if (
                    word.lower() in ("null", "none", "nil")
                    and isinstance(other, Field | Index)
                    and not ask("name", word)
                ):
                    raise refusal(statement, f"test for a missing value with has({show(other)}), or ~has(...)")
                if test.operator in ORDERINGS or is_numeric(other):
                    suspects.append(word)

    def marked(node: Any) -> Any:
        if isinstance(node, str) and node in suspects:
            advice = f'{likely_meant(node)}Write "{node}" in quotes if the name is meant'
            return Misplaced(node, f"{node} is a name, and stands where a number should. {advice}")
        return applied(node, map(marked, node.args)) if type(node) is Atom else rebuild(node, marked)

    return marked(formula) if suspects else formula


def misplaced_names(formula: Node) -> list[Misplaced]:
    return list(dict.fromkeys(node for node in walk(formula) if type(node) is Misplaced))


def refuse_misspelt_tools(statements: Sequence[Statement]) -> None:
    """Refuse a tool's name that no permit has, if it is nearly one that a permit does have.

    `forbid call freez` would never apply to `freeze`, and a cap on `c.name = freez` would count nothing. Names that
    differ in their first letter, such as `get_price` and `set_price`, are both taken to be meant.
    """
    rules = [each.content for each in statements if isinstance(each.content, ActionRule)]
    permitted = dict.fromkeys(tool for rule in rules if rule.effect == "permit" for tool in rule.tools)
    for statement in statements if permitted else ():
        for tool in (each for each in _tools_named(statement) if each not in permitted):
            near = [each for each in permitted if is_typo(tool, each) and tool[:1].lower() == each[:1].lower()]
            # A rule applies to a lookalike of its tool's name anyway.
            if near and not any(look_alike(tool, each) for each in near):
                raise refusal(
                    statement,
                    f"no permit names the tool {show_value(tool)}. Write {show_value(near[0])}. If it is another "
                    "tool, name it in a permit too: a forbid still wins",
                )


def _tools_named(statement: Statement) -> Iterator[str]:
    """Yield the tools that a statement is about, and those that it compares the name of an earlier call with."""
    root = statement.formula
    if isinstance(rule := statement.content, ActionRule):
        yield from rule.tools
        root = rule.condition
    tests = [node for node in walk(root) if isinstance(node, Compare)] if root else []

    def is_history(node: Node) -> bool:
        return (node.base if isinstance(node, Index) else node) == TableName("history")

    calls = {each.left for each in tests if is_history(each.right)}
    for test in tests:
        for path, other in ((test.left, test.right), (test.right, test.left)) if test.operator in _EQUALITIES else ():
            if isinstance(path, Field) and path.name == "name" and (path.base in calls or is_history(path.base)):
                yield from (
                    each for each in (other.items if isinstance(other, SetOf) else [other]) if type(each) is str
                )


def refuse_idle_equations(statement: Statement, *, has_action_rules: bool) -> None:
    """Refuse a test such as `args.tier = a`, where `a` is a variable, because it would permit every call.

    In a KB with no rules on calls, only a test of a record's field is refused, and `whyso check` reports the others.
    """
    if type(statement.content) is Atom:
        return
    for variable, other in idle_equations(statement):
        if has_action_rules or isinstance(other, Field | Index):
            presence = f", or has({show(other)}) to test for a value" * isinstance(other, Field | Index)
            raise refusal(
                statement,
                f"{variable.name} is a variable that nothing else uses, so {show(other)} equals it whatever its "
                f'value. Write "{variable.name}" for the name{presence}',
            )


def idle_equations(statement: Statement) -> Iterator[tuple[Var, Node]]:
    """Yield each single letter that stands alone on one side of `=` and is used nowhere else, with the other side.

    In `tier(x, t) & t = a -> ok(x)`, `a` is a variable, so the rule holds for every tier.
    """
    root = statement.content.condition if isinstance(statement.content, ActionRule) else statement.formula
    if root is not None:
        yield from _idle_equations(root, {each for piece in statement.because for each in free_variables(piece)})


def _idle_equations(node: Node, used_outside: set[Var]) -> Iterator[tuple[Var, Node]]:
    """Search one node. `used_outside` has the variables that the rest of the statement constrains."""
    parts = children(node)
    for at, part in enumerate(parts):
        if not isinstance(part, Var) and not children(part):
            continue
        # A use in another branch of a disjunction does not constrain this one.
        others = () if isinstance(node, Or) else parts[:at] + parts[at + 1 :]
        used = used_outside.union(*map(free_variables, others))
        if not isinstance(part, Var):
            yield from _idle_equations(part, used)
        elif isinstance(node, Compare) and node.operator == "=" and part not in used and is_lone_letter(part.name):
            # `o = orders[args.id]` does test something: that there is such a record.
            table = node.right.base if isinstance(node.right, Index) else None
            if not isinstance(table, TableName) or table.name in INPUTS:
                yield part, others[0]
