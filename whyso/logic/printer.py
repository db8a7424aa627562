"""Formulas as text that parses back to the same formula."""

import json
import re
from collections import Counter
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from json.encoder import encode_basestring

from whyso.logic.formulas import (
    Absent,
    Aggregate,
    And,
    Arithmetic,
    Atom,
    Compare,
    Exists,
    Forall,
    Formula,
    Iff,
    Implies,
    Node,
    Not,
    Or,
    Today,
    Truth,
    Value,
    Var,
    Xor,
    conjoin,
    conjuncts,
    free_variables,
    walk,
)
from whyso.logic.statements import Declaration, EmptyCell, ForbiddenBridge
from whyso.logic.tokens import KEYWORDS

_RESERVED = KEYWORDS | {"true", "false", "today"}
_BARE_WORD = re.compile(r"[^\W\d_]\w*")
_QUALIFIED, _IFF, _IMPLIES, _XOR, _OR, _AND, _UNARY, _COMPARE, _SUM, _PRODUCT, _ATOM = range(11)


def quote(name: str) -> str:
    """Line breaks, terminal escapes and other unseen characters become JSON escapes."""
    quoted = encode_basestring(name)
    return quoted if name.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in quoted)


def visible(line: str) -> str:
    """Any text as one line, with nothing in it that a terminal would act on or a reader could miss."""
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
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def show(node: Node | Declaration | ForbiddenBridge | EmptyCell) -> str:
    match node:
        case Atom() if node.args and Var not in map(type, node.args):
            return f"{show_predicate(node)}({', '.join(map(show_value, node.args))})"  # type: ignore[arg-type]
        case Declaration():
            return f"{node.kind} {show_predicate(node.atom)}/{len(node.atom.args)}"
        case ForbiddenBridge():
            return f"forbid bridge {show(node.rule)}"
        case EmptyCell():
            return f"empty {show(node.atom)}{'' if node.atom.args else '()'}"
    inner = list(walk(node))
    binders = [each for each in inner if isinstance(each, Forall | Exists | Aggregate)]
    printer = _Printer(frozenset(variable.name for binder in binders for variable in binder.variables), inner)
    if isinstance(node, Forall) and _can_be_implicit(node, inner, binders):
        node = node.body
    return printer.show(node, _QUALIFIED)


def _can_be_implicit(rule: Forall, inner: list[Node], binders: list[Forall | Exists | Aggregate]) -> bool:
    bound = Counter(variable for binder in binders for variable in binder.variables)
    return (
        isinstance(rule.body, Implies | Iff)
        and not any(isinstance(node, Absent | Aggregate) for node in inner)
        and list(rule.variables) == free_variables(rule.body)
        and all(len(each.name) == 1 and each.name.islower() and bound[each] == 1 for each in rule.variables)
    )


class _Printer:
    def __init__(self, variable_names: frozenset[str], nodes: list[Node]) -> None:
        self._variable_names = variable_names
        self._uses = Counter(node for node in nodes if isinstance(node, Var))

    def show(self, node: Node, context: int) -> str:
        text, precedence = self._text(node)
        return f"({text})" if precedence < context else text

    def atom(self, atom: Atom) -> str:
        name = show_predicate(atom)
        return f"{name}({', '.join(self._text(arg)[0] for arg in atom.args)})" if atom.args else name

    def _text(self, node: Node) -> tuple[str, int]:
        match node:
            case str():
                return quote(node) if node in self._variable_names else show_value(node), _ATOM
            case Decimal() | date():
                return show_value(node), _ATOM
            case Fraction():
                return show_value(node), _PRODUCT
            case Var():
                return node.name, _ATOM
            case Atom():
                return self.atom(node), _ATOM
            case Truth():
                return str(node.value).lower(), _ATOM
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
            case Compare():
                return f"{self.show(node.left, _SUM)} {node.operator} {self.show(node.right, _SUM)}", _COMPARE
            case Arithmetic():
                level = _SUM if node.operator in "+-" else _PRODUCT
                return (
                    f"{self.show(node.left, level)} {node.operator} {self.show(node.right, level + 1)}",
                    level,
                )
            case Aggregate():
                return f"{node.operator}({node.variables[0].name} : {self.show(node.body, _IFF)})", _ATOM

    def _rule(self, rule: Implies) -> tuple[str, int]:
        conditions = list(conjuncts(rule.left))
        types: list[Atom] = []
        while len(conditions) > 1 and self._is_typing(last := conditions[-1]):
            assert isinstance(last, Atom)
            types.insert(0, last)
            conditions.pop()
        exceptions = [condition for condition in conditions if isinstance(condition, Absent)]
        conditions = [condition for condition in conditions if not isinstance(condition, Absent)]
        text = self.show(rule.right, _IMPLIES if conditions else _XOR)
        if conditions:
            text = f"{self.show(conjoin(conditions), _XOR)} -> {text}"
        text += "".join(f" {self.show(exception, _ATOM)}" for exception in exceptions)
        if types:
            text += " where " + ", ".join(f"{self.show(t.args[0], _ATOM)}: {show_predicate(t)}" for t in types)
        return text, _QUALIFIED if types or exceptions else _IMPLIES

    def _is_typing(self, condition: Formula) -> bool:
        """After `where`, the parser takes only a variable that the statement uses elsewhere."""
        subject = condition.args[0] if isinstance(condition, Atom) and condition.is_type else None
        return isinstance(subject, Var) and self._uses[subject] > 1
