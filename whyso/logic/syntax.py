"""From the grammar to formulas. Bare words stay tokens, until `variables.py` says which are variables."""

from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import Any, cast

from lark import Lark, Token, Transformer, v_args

from whyso.logic import tokens
from whyso.logic.formulas import (
    Absent,
    Aggregate,
    And,
    Arithmetic,
    Atom,
    Compare,
    Exists,
    Expression,
    Forall,
    Formula,
    Iff,
    Implies,
    Not,
    Or,
    Today,
    Truth,
    Var,
    Xor,
    conjoin,
    conjuncts,
)
from whyso.logic.names import SLOT, atom
from whyso.logic.statements import Declaration, DeclarationKind, EmptyCell, ForbiddenBridge

_COMPARISONS = {"==": "=", "=<": "<=", "\\=": "!=", "≤": "<=", "≥": ">=", "≠": "!="}
_MOST_DECLARED_PLACES = 100


class Misread(Exception):
    """A problem at a token, or in the statement as a whole. The parser adds the file and line."""

    def __init__(self, problem: str, at: object = None) -> None:
        self.problem = problem
        self.position = at.start_pos or 0 if isinstance(at, Token) else at if isinstance(at, int) else 0


@dataclass(frozen=True)
class PrologRule:
    rule: Formula


@dataclass(frozen=True, slots=True)
class SpeltNot(Not):
    """`not` or `\\+`, which a `:-` body reads as "cannot be derived"."""

    token: Token


@dataclass(frozen=True, slots=True)
class Listed(And):
    """Conditions joined by commas or semicolons, which only a `:-` body or an aggregate may have."""


def _predicate(token: Token, args: list[Any]) -> Atom:
    try:
        return atom(tokens.read_predicate(str(token), len(args)), args)
    except tokens.BadToken as problem:
        raise Misread(str(problem), token) from None


def _formula(node: Any) -> Formula:
    if isinstance(node, Token) and node.type in ("WORD", "STRING"):
        if node.lower() in ("true", "false"):
            return Truth(node.lower() == "true")
        return _predicate(node, [])
    if not isinstance(node, Formula):
        raise Misread(
            "a value or a sum stands where a statement should. "
            'Compare it (n + 1 > 75), or quote a name that has punctuation ("well-known"(Ann))',
            node,
        )
    return node


def _expression(node: Any) -> Expression:
    if isinstance(node, Formula):
        raise Misread(
            "a predicate cannot stand for a value: there are no function symbols. "
            "Name the value with a variable: age(p, n) & n > 17"
        )
    if not isinstance(node, Token) or node.type in ("WORD", "QUERY_VARIABLE"):
        return cast(Expression, node)
    try:
        return tokens.read_value(str(node))
    except tokens.BadToken as problem:
        raise Misread(str(problem), node) from None


def _operand(node: Any) -> Expression:
    return Today() if isinstance(node, Token) and node == "today" else _expression(node)


def _argument(node: Any) -> Expression:
    term = _expression(node)
    if isinstance(term, Arithmetic | Aggregate):
        if isinstance(term, Arithmetic) and (quotient := _endless_quotient(term)) is not None:
            return quotient
        raise Misread(
            'an argument cannot hold arithmetic. Quote a name that has punctuation ("EXP-1003"), '
            "or name the result: m = n + 1 & total(c, m)"
        )
    return term


def _endless_quotient(term: Arithmetic) -> Fraction | None:
    """10/3 is how a number without a finite decimal form is written."""
    if term.operator == "/" and isinstance(term.left, Decimal) and isinstance(term.right, Decimal) and term.right:
        quotient = tokens.number(Fraction(term.left) / Fraction(term.right))
        if isinstance(quotient, Fraction):
            return quotient
    return None


def _add_conditions(formula: Formula, conditions: list[Formula]) -> Formula:
    quantifiers = []
    while isinstance(formula, Forall):
        quantifiers.append(formula.variables)
        formula = formula.body
    if isinstance(formula, Implies):
        left = formula.left
        written = (left,) if isinstance(left, Listed) else conjuncts(left)
        formula = Implies(And((*written, *conditions)), formula.right)
    else:
        formula = Implies(conjoin(conditions), formula)
    for variables in reversed(quantifiers):
        formula = Forall(variables, formula)
    return formula


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def clause(self, formula: Any, *qualifiers: list[Formula]) -> Any:
        if not qualifiers:
            return formula
        conditions = [condition for qualifier in qualifiers for condition in qualifier]
        # Exceptions before types, so that the order in which they were written does not matter.
        conditions.sort(key=lambda condition: not isinstance(condition, Absent))
        return _add_conditions(_formula(formula), conditions)

    def where(self, _keyword: Token, *types: Atom) -> list[Formula]:
        return list(types)

    def unless(self, _keyword: Token, exception: Any) -> list[Formula]:
        return [Absent(_formula(exception))]

    def typing(self, variable: Token, kind: Token) -> Atom:
        return replace(_predicate(kind, [variable]), is_type=True)

    def prolog_rule(self, head: Any, _operator: Token, body: Any, *qualifiers: list[Formula]) -> PrologRule:
        return PrologRule(self.clause(Implies(_formula(body), _formula(head)), *qualifiers))

    def type_fact(self, subject: Any, kind: Token) -> Atom:
        return replace(_predicate(kind, [_argument(subject)]), is_type=True)

    def declaration(self, kind: Token, name: Token, arity: Token) -> Declaration:
        least = 2 if kind == "unique" else 0
        if not arity.isdigit() or not least <= Decimal(arity) <= _MOST_DECLARED_PLACES:
            raise Misread(f"{kind} takes an arity from {least} to {_MOST_DECLARED_PLACES}: {kind} amount/2", arity)
        places = [Var(f"?{index + 1}") for index in range(int(arity))]
        return Declaration(cast(DeclarationKind, str(kind)), _predicate(name, places))

    def forbidden(self, _keyword: Token, rule: Any) -> ForbiddenBridge:
        return ForbiddenBridge(_formula(rule))

    def empty_cell(self, _keyword: Token, cell: Atom) -> EmptyCell:
        return EmptyCell(cell)

    def any_goal(self, *goals: Any) -> Any:
        return goals[0] if len(goals) == 1 else Listed((Or(tuple(map(_formula, goals))),))

    def all_goals(self, *goals: Any) -> Any:
        return goals[0] if len(goals) == 1 else Listed(tuple(map(_formula, goals)))

    def formula(self, left: Any, _operator: Token, right: Any, *chain: Any) -> Formula:
        if chain:
            raise Misread("a chain of <-> needs brackets: (a <-> b) & (b <-> c), or (a <-> b) <-> c", chain[0])
        return Iff(_formula(left), _formula(right))

    def implication(self, left: Any, _operator: Token, right: Any) -> Formula:
        return Implies(_formula(left), _formula(right))

    def exclusion(self, left: Any, _operator: Token, right: Any, *chain: Any) -> Formula:
        if chain:
            raise Misread(
                "a chain of xor needs brackets. An odd number of them: (a xor b) xor c. "
                "Exactly one: (a | b | c) & ~(a & b) & ~(a & c) & ~(b & c)",
                chain[0],
            )
        return Xor(_formula(left), _formula(right))

    def disjunction(self, *parts: Any) -> Formula:
        return Or(tuple(map(_formula, parts)))

    def conjunction(self, *parts: Any) -> Formula:
        return And(tuple(map(_formula, parts)))

    def negation(self, operator: Token, body: Any) -> Formula:
        return SpeltNot(_formula(body), operator) if operator in ("not", "\\+") else Not(_formula(body))

    def quantifier(self, *words: Token) -> tuple[Token, ...]:
        return words

    def quantified(self, quantifier: tuple[Token, ...], body: Any) -> Formula:
        kind = Forall if quantifier[0] in ("∀", "forall") else Exists
        return kind(tuple(dict.fromkeys(map(_variable, quantifier[1:]))), _formula(body))

    def comparison(self, left: Any, operator: Token, right: Any, *chain: Any) -> Formula:
        if chain:
            raise Misread("write a chain of comparisons as two: 1 < n & n < 5", chain[0])
        return Compare(_COMPARISONS.get(operator, str(operator)), _operand(left), _operand(right))

    def arithmetic(self, left: Any, operator: Token, right: Any) -> Expression:
        term = Arithmetic(str(operator), _operand(left), _operand(right))
        quotient = _endless_quotient(term)
        # Only in lowest terms, as the printer writes it. Any other quotient is shown as its author wrote it.
        return quotient if quotient and str(quotient) == f"{term.left}/{term.right}" else term

    def minus(self, _operator: Token, node: Any) -> Expression:
        operand = _operand(node)
        return operand.copy_negate() if isinstance(operand, Decimal) else Arithmetic("-", Decimal(0), operand)

    def truth(self, symbol: Token) -> Formula:
        return Truth(symbol == "⊤")

    def aggregate(self, operator: Token, variable: Token, body: Any) -> Expression:
        return Aggregate(str(operator), (_variable(variable),), _formula(body))

    def application(self, name: Token, *args: Any) -> Atom:
        return _predicate(name, [_argument(arg) for arg in args])


def _variable(token: Token) -> Var:
    if token[0].isdigit() or SLOT.fullmatch(token):
        raise Misread(f"{token} cannot name a variable. Write for example: forall x. bird(x) -> flies(x)", token)
    return Var(tokens.read_name(str(token)))


@cache
def _parser() -> Lark:
    terminals = {
        "WORD": f"(?!(?:{'|'.join(sorted(tokens.KEYWORDS))}){tokens.WORD_END}){tokens.WORD}",
        "STRING": tokens.STRING,
        "NUMBER.1": tokens.NUMBER,
        "DATE.2": tokens.DATE,
    }
    slash = "\\/"
    grammar = files("whyso.logic").joinpath("grammar.lark").read_text("utf-8")
    grammar = grammar.replace("_WORD_END", f"/{tokens.WORD_END}/").replace("_ANY_WORD", f"/{tokens.WORD}/")
    grammar += "".join(f"{name}: /{pattern.replace('/', slash)}/\n" for name, pattern in terminals.items())
    return Lark(grammar, parser="lalr", transformer=_Builder(), maybe_placeholders=False)


def read_syntax(text: str) -> Formula | PrologRule | Declaration | ForbiddenBridge | EmptyCell:
    tree = _parser().parse(text)
    return tree if isinstance(tree, PrologRule | Declaration | ForbiddenBridge | EmptyCell) else _formula(tree)
