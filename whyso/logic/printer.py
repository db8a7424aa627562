"""Formulas as text that parses back to the same formula."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from json.encoder import encode_basestring
from typing import Any

from whyso.logic.formulas import (
    Absent,
    Aggregate,
    And,
    Applied,
    Arithmetic,
    Atom,
    Call,
    Compare,
    Duration,
    Exists,
    Field,
    Forall,
    Formula,
    Iff,
    Implies,
    Index,
    Misplaced,
    Node,
    Not,
    Or,
    Record,
    Rival,
    SetOf,
    TableName,
    Today,
    Truth,
    Value,
    ValueOf,
    Var,
    Xor,
    conjoin,
    conjuncts,
    free_variables,
    walk,
)
from whyso.logic.money import currency_of
from whyso.logic.statements import EVERY_TOOL, ActionRule, Constant, Declaration, Directive, EmptyCell, ForbiddenBridge
from whyso.logic.tokens import KEYWORDS, number

_RESERVED = KEYWORDS | {"true", "false", "today"}
# These are ordinary names, except before another word at the start of a statement.
_OPENS_A_DIRECTIVE = frozenset({"closed", "unique", "exact", "column", "empty", "default", "const"})
_BARE_WORD = re.compile(r"[^\W\d_]\w*")
FUNCTION_NAMES = frozenset("min max abs floor ceil mod round lower size keys now date year month day weekday".split())  # noqa: SIM905
# The records that an action check supplies.
INPUTS = ("args", "context", "history")
_QUALIFIED, _IFF, _IMPLIES, _XOR, _OR, _AND, _UNARY, _COMPARE, _SUM, _PRODUCT, _FACTOR, _ATOM = range(12)


def quote(name: str) -> str:
    """Line breaks, terminal escapes and other unseen characters become JSON escapes."""
    quoted = encode_basestring(name)
    return quoted if name.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in quoted)


def visible(line: str) -> str:
    """Escape line breaks, terminal codes and invisible characters, so that any text prints as one safe line."""
    return line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def show_predicate(atom: Atom) -> str:
    return _predicate_name(atom.spelling or atom.predicate)


@lru_cache(maxsize=4096)
def _predicate_name(name: str) -> str:
    return name if _BARE_WORD.fullmatch(name) and name.lower() not in _RESERVED else quote(name)


def show_value(value: Value) -> str:
    if isinstance(value, str):
        is_bare = len(value) > 1 and _BARE_WORD.fullmatch(value) and value not in _RESERVED
        return value if is_bare else quote(value)
    if isinstance(value, Decimal | Fraction):
        return _show_number(value)
    if isinstance(value, datetime):
        return value.isoformat(timespec="auto" if value.second or value.microsecond else "minutes")
    if isinstance(value, Record):
        return show_path(value.path)
    return _show_duration(value) if isinstance(value, Duration) else str(value)


def plain_text(value: Value) -> str:
    """The value as it stands in a sentence: a name has no quotes."""
    return str(value) if isinstance(value, str) else show_value(value)


def _show_number(value: Decimal | Fraction) -> str:
    digits, slash, divisor = (f"{value:f}" if isinstance(value, Decimal) else str(value)).partition("/")
    if (currency := currency_of(value)) is not None:
        sign, unsigned = "-" * digits.startswith("-"), digits.lstrip("-")
        digits = f"{digits} {currency}" if currency.isalpha() else f"{sign}{currency}{unsigned}"
    return digits + slash + divisor


def _show_duration(duration: Duration) -> str:
    seconds = duration.seconds
    clock = next((each for each in ((3600, "hour"), (60, "minute")) if not seconds % each[0]), (1, "second"))
    months = (duration.months, "month") if duration.months % 12 else (duration.months // 12, "year")
    parts = [
        (number(Fraction(amount)), unit)
        for amount, unit in (months, (duration.days, "day"), (seconds / clock[0], clock[1]))
    ]
    return " + ".join(_in_units(show_value(amount), f"{unit}s") for amount, unit in parts if amount) or "0 days"


def _in_units(amount: str, unit: str) -> str:
    return (
        f"1 {unit[:-1]}"
        if amount == "1"
        else f"({amount}) {unit}"
        if "/" in amount and "(" not in amount
        else f"{amount} {unit}"
    )


def show_path(path: Sequence[Any]) -> str:
    """A place in a table as an expression that reads it, such as `orders["#W1"].items[0]`."""
    root, *keys = path
    text = f"keys({show_value(root)})" if isinstance(root, Record) else show_value(root)
    for depth, key in enumerate(keys):
        is_field = (depth or root in INPUTS) and isinstance(key, str) and _BARE_WORD.fullmatch(key)
        text += f".{key}" if is_field else f"[{show_value(key)}]"
    return text


def show(node: Node | Directive) -> str:
    match node:
        case Atom() if node.args and Var not in map(type, node.args):
            return f"{show_predicate(node)}({', '.join(map(show_value, node.args))})"  # type: ignore[arg-type]
        case Declaration():
            return f"{node.kind} {show_predicate(node.atom)}/{len(node.atom.args)}"
        case ForbiddenBridge():
            return f"forbid bridge {show(node.rule)}"
        case EmptyCell():
            return f"empty {show(node.atom)}{'' if node.atom.args else '()'}"
        case Constant():
            return f"const {node.name} = {show(node.value)}"
        case ActionRule():
            tools = ", ".join(
                tool if tool == EVERY_TOOL or _BARE_WORD.fullmatch(tool) else quote(tool) for tool in node.tools
            )
            condition, qualifiers = _Printer(frozenset(), list(walk(node.condition))).conditions(node.condition)
            return f"{node.effect} call {tools}{'' if condition in ('', 'true') else f' if {condition}'}{qualifiers}"
    inner = list(walk(node))
    binders = [each for each in inner if isinstance(each, Forall | Exists | Aggregate)]
    printer = _Printer(frozenset(variable.name for binder in binders for variable in binder.variables), inner)
    if isinstance(node, Forall) and (_is_default(node.body) or _can_be_implicit(node, inner, binders)):
        node = node.body
    return printer.show(node, _QUALIFIED)


def _is_default(rule: Node) -> bool:
    return isinstance(rule, Implies) and any(isinstance(c, Absent) and c.besides_defaults for c in conjuncts(rule.left))


def _can_be_implicit(rule: Forall, inner: list[Node], binders: list[Forall | Exists | Aggregate]) -> bool:
    """Whether the rule parses back the same without its outer `forall`."""
    bound = Counter(variable for binder in binders for variable in binder.variables)
    return (
        isinstance(rule.body, Implies | Iff)
        and not any(isinstance(node, Absent | Aggregate) for node in inner)
        and list(rule.variables) == free_variables(rule.body)
        and all(len(each.name) == 1 and each.name.islower() and bound[each] == 1 for each in rule.variables)
    )


class _Printer:
    def __init__(self, variable_names: frozenset[str], nodes: list[Node]) -> None:
        # Without quotes, these names would be read as variables: `kind = orders & orders[k].open` binds `orders`.
        self._variable_names = variable_names | {node.spelling for node in nodes if type(node) is TableName}
        self._uses = Counter(node for node in nodes if isinstance(node, Var))

    def show(self, node: Node, context: int) -> str:
        text, precedence = self._text(node)
        return f"({text})" if precedence < context else text

    def _listed(self, nodes: Iterable[Node]) -> str:
        return ", ".join(self._text(node)[0] for node in nodes)

    def _base(self, path: Field | Index) -> str:
        return f"({text})" if (text := self.show(path.base, _ATOM)).startswith("-") else text

    def _text(self, node: Node) -> tuple[str, int]:
        """Return the node's text and the precedence of its outermost operator."""
        match node:
            case str():
                return quote(node) if node in self._variable_names else show_value(node), _ATOM
            case Decimal() | date() | Record():
                return show_value(node), _ATOM
            case Fraction():
                return show_value(node), _PRODUCT
            case Duration():
                return (text := show_value(node)), _SUM if "+" in text else _FACTOR
            case Var():
                return node.name, _ATOM
            case Atom():
                return show_predicate(node) + (f"({self._listed(node.args)})" if node.args else ""), _ATOM
            case Applied() | ValueOf():
                name = show_predicate(node.atom)
                is_taken = name == "has" if isinstance(node, Applied) else name in FUNCTION_NAMES
                return f"{quote(name) if is_taken else name}({self._listed(node.args)})", _ATOM
            case Call(mark="unit"):
                return _in_units(self.show(node.args[0], _ATOM), node.name), _FACTOR
            case Call():
                name = quote(node.name) if node.mark == '"' else node.mark + node.name
                # In `size(orders)`, a bare name is that of a table.
                if node.name == "size" and len(node.args) == 1 and isinstance(node.args[0], str):
                    return f"{name}({quote(node.args[0])})", _ATOM
                if node.name == "size" and len(node.args) == 1 and isinstance(table := node.args[0], TableName):
                    return f"{name}({(table.spelling or table.name).replace(' ', '_')})", _ATOM
                return f"{name}({self._listed(node.args)})", _ATOM
            case TableName():
                return show_value(node.spelling or node.name), _ATOM
            case Field():
                name = node.name if _BARE_WORD.fullmatch(node.name) else quote(node.name)
                return f"{self._base(node)}.{name}", _ATOM
            case Index():
                return f"{self._base(node)}[{self._text(node.key)[0]}]", _ATOM
            case SetOf():
                return f"{{{self._listed(node.items)}}}", _ATOM
            case Rival():
                return self._text(node.atom.args[-1])
            case Truth():
                return str(node.value).lower(), _ATOM
            case Misplaced():
                return node.name, _ATOM
            case Today():
                return "today", _ATOM
            case Not():
                return "~" + self.show(node.body, _ATOM if isinstance(node.body, Compare) else _UNARY), _UNARY
            case And():
                return " & ".join(self.show(part, _UNARY) for part in node.parts), _AND
            case Or():
                return " | ".join(self.show(part, _AND) for part in node.parts), _OR
            case Xor():
                return f"{self.show(node.left, _OR)} xor {self.show(node.right, _OR)}", _XOR
            case Iff():
                return f"{self.show(node.left, _IMPLIES)} <-> {self.show(node.right, _IMPLIES)}", _IFF
            case Implies():
                return self._rule(node)
            case Forall() | Exists():
                names = ", ".join(variable.name for variable in node.variables)
                keyword = "forall" if isinstance(node, Forall) else "exists"
                return f"{keyword} {names} ({self.show(node.body, _QUALIFIED)})", _UNARY
            case Absent():
                return f"unless {self.show(node.body, _IFF)}", _ATOM
            case Compare("is"):
                return self._text(node.left)
            case Compare() if node.operator.startswith("not ") and node.operator != "not in":
                return self._text(Not(Compare(node.operator.removeprefix("not "), node.left, node.right)))
            case Compare(operator, str(name)) if operator[0].isalpha() and name in _OPENS_A_DIRECTIVE:
                return f"{quote(name)} {operator} {self.show(node.right, _SUM)}", _COMPARE
            case Compare():
                return f"{self.show(node.left, _SUM)} {node.operator} {self.show(node.right, _SUM)}", _COMPARE
            case Arithmetic():
                level = _SUM if node.operator in "+-" else _PRODUCT
                return (
                    f"{self.show(node.left, level)} {node.operator} {self.show(node.right, level + 1)}",
                    level,
                )
            case Aggregate():
                term = quote(node.term) if isinstance(node.term, str) else self.show(node.term, _SUM)
                return f"{node.operator}({term} : {self.show(node.body, _IFF)})", _ATOM

    def conditions(self, formula: Formula) -> tuple[str, str]:
        """A rule's plain conditions, and the `unless` and `where` parts that follow its conclusion."""
        conditions = list(conjuncts(formula))
        types: list[Atom] = []
        while len(conditions) > 1 and self._is_typing(last := conditions[-1]):
            assert isinstance(last, Atom)
            types.insert(0, last)
            conditions.pop()
        exceptions = [each for each in conditions if isinstance(each, Absent) and not each.besides_defaults]
        conditions = [each for each in conditions if not isinstance(each, Absent)]
        qualifiers = "".join(f" {self.show(exception, _ATOM)}" for exception in exceptions)
        if types:
            qualifiers += " where " + ", ".join(f"{self.show(t.args[0], _ATOM)}: {show_predicate(t)}" for t in types)
        return self.show(conjoin(conditions), _XOR) if conditions else "", qualifiers

    def _rule(self, rule: Implies) -> tuple[str, int]:
        conditions, qualifiers = self.conditions(rule.left)
        text = f"{conditions} -> {self.show(rule.right, _IMPLIES)}" if conditions else self.show(rule.right, _XOR)
        return "default " * _is_default(rule) + text + qualifiers, _QUALIFIED if qualifiers else _IMPLIES

    def _is_typing(self, condition: Formula) -> bool:
        """Whether the condition can be printed after `where`, which needs a variable that is used elsewhere."""
        subject = condition.args[0] if isinstance(condition, Atom) and condition.is_type else None
        return isinstance(subject, Var) and self._uses[subject] > 1
