"""Builds formulas from the parse tree. Bare words stay tokens until `variables.py` decides which are variables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, cast

from lark import Lark, Token, Transformer, v_args

from whyso.logic import tokens
from whyso.logic.formulas import (
    TRUE,
    YES,
    Absent,
    Aggregate,
    And,
    Arithmetic,
    Atom,
    Call,
    Compare,
    Exists,
    Expression,
    Field,
    Forall,
    Formula,
    Iff,
    Implies,
    Index,
    Not,
    Or,
    SetOf,
    Today,
    Truth,
    Value,
    Var,
    Xor,
    applied,
    conjoin,
    conjuncts,
    shaped_like,
)
from whyso.logic.money import currency_of, in_currency
from whyso.logic.names import SLOT, atom
from whyso.logic.statements import (
    ActionRule,
    Constant,
    Declaration,
    DeclarationKind,
    Directive,
    Effect,
    EmptyCell,
    ForbiddenBridge,
)

TOTALS = ("sum", "count", "min", "max", "avg")
_READERS: dict[str, Callable[[str], Value]] = {"MONEY": tokens.read_money, "TIME": tokens.read_time}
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


@dataclass(frozen=True, slots=True)
class _Unspaced(Arithmetic):
    """`EXP-1003` or `555-1234`: as an argument, more likely a name that lacks its quotes than a subtraction."""


shaped_like(SpeltNot, Not)
shaped_like(Listed, And)


class Explained(NamedTuple):
    """A statement and its `because` text, which is still a token."""

    statement: Any
    text: Token


class _Application(NamedTuple):
    """`name(args)`. Where it stands tells whether it is a predicate or a function."""

    name: Token
    args: tuple[Any, ...]


def _predicate(token: Token, args: list[Any]) -> Any:
    try:
        return applied(atom(tokens.read_predicate(str(token), len(args)), args), args)
    except tokens.BadToken as problem:
        raise Misread(str(problem), token) from None


def _formula(node: Any) -> Formula:
    """Read a parsed node where a formula is expected, so that `p(a)` is an atom."""
    if isinstance(node, Token) and node.type in ("WORD", "STRING"):
        if node.lower() in ("true", "false"):
            return Truth(node.lower() == "true")
        if node.type == "WORD" and node.isdigit():
            raise Misread("a number has no separator between its thousands. Write 200000", node)
        return cast(Formula, _predicate(node, []))
    if isinstance(node, _Application) and node.name.type != "BUILT_IN":
        if node.name == "has" and len(node.args) == 1 and isinstance(node.args[0], Field | Index):
            return Compare("is", Call("has", node.args), YES)
        return cast(Formula, _predicate(node.name, [_argument(arg) for arg in node.args]))
    if isinstance(node, Field | Index):
        return Compare("is", node, YES)
    if not isinstance(node, Formula):
        raise Misread(
            "a value or a sum stands where a statement should. "
            'Compare it (n + 1 > 75), or quote a name that has punctuation ("well-known"(Ann))',
            node,
        )
    return node


def _expression(node: Any) -> Expression:
    """Read a parsed node where a value is expected, so that `p(a)` is a function."""
    if isinstance(node, Formula):
        raise Misread("a condition cannot stand for a value. Join it to the others with &: adult(p) & age(p) > 17")
    try:
        if isinstance(node, _Application):
            mark = "@" if node.name.type == "BUILT_IN" else '"' if node.name.type == "STRING" else ""
            name = tokens.read_name(node.name[1:] if mark == "@" else str(node.name))
            return Call(name, tuple(_operand(_checked_argument(arg)) for arg in node.args), mark)
        if isinstance(node, _Unspaced):
            return Arithmetic(node.operator, node.left, node.right)
        if not isinstance(node, Token) or node.type in ("WORD", "QUERY_VARIABLE"):
            return cast(Expression, node)
        return _READERS.get(node.type, tokens.read_value)(str(node))
    except tokens.BadToken as problem:
        raise Misread(str(problem), node) from None


def _operand(node: Any) -> Expression:
    return Today() if isinstance(node, Token) and node == "today" else _expression(node)


def _checked_argument(node: Any) -> Any:
    if isinstance(node, _Unspaced) and not isinstance(node.left, Decimal):
        raise Misread(_UNQUOTED)
    return node


_UNQUOTED = 'this could be a name or arithmetic. Quote a name that has punctuation ("EXP-1003"), or write spaces: n - 1'


def _argument(node: Any) -> Expression:
    if isinstance(node, Arithmetic) and (quotient := _repeating_quotient(node)) is not None:
        return quotient
    if isinstance(node, _Unspaced):
        raise Misread(_UNQUOTED)
    return _expression(node)


def _repeating_quotient(term: Arithmetic) -> Fraction | None:
    """Return a quotient such as 10/3 as one number, if it has no finite decimal form."""
    if term.operator == "/" and isinstance(term.left, Decimal) and type(term.right) is Decimal and term.right:
        quotient = tokens.number(Fraction(term.left) / Fraction(term.right))
        if isinstance(quotient, Fraction):
            return cast(Fraction, in_currency(quotient, currency_of(term.left)))
    return None


def _is_unspaced(left: Any, operator: Token, right: Any) -> bool:
    if operator not in "-/" or not (isinstance(right, Token) and right.start_pos == operator.end_pos):
        return False
    if not isinstance(left, Token):
        return isinstance(left, _Unspaced)
    is_variable = left.type == "QUERY_VARIABLE" or left == "today" or (len(left) == 1 and left.islower())
    return left.end_pos == operator.start_pos and not is_variable


def _add_conditions(formula: Formula, conditions: list[Formula]) -> Formula:
    """Add `where` and `unless` conditions to a rule's body, beneath its quantifiers."""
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
    """Lark's callbacks. Each method builds the node for the rule of `grammar.lark` that has its name."""

    def qualified(self, formula: Any, *qualifiers: list[Formula]) -> Any:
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
        return replace(cast(Atom, _predicate(kind, [variable])), is_type=True)

    def prolog_rule(self, head: Any, _operator: Token, body: Any, *qualifiers: list[Formula]) -> PrologRule:
        return PrologRule(self.qualified(Implies(_formula(body), _formula(head)), *qualifiers))

    def type_fact(self, subject: Any, kind: Token) -> Atom:
        if not isinstance(fact := _predicate(kind, [_argument(subject)]), Atom):
            raise Misread("only a name can be given a type: Tabriz: city", kind)
        return replace(fact, is_type=True)

    def explained(self, statement: Any, _keyword: Token, text: Token) -> Explained:
        return Explained(_statement(statement), text)

    def constant(self, _keyword: Token, name: Token, sign: Token, value: Any) -> Constant:
        if sign != "=" or name[0].isdigit() or tokens.is_lone_letter(name) or name in ("today", "true", "false", "_"):
            raise Misread("a constant has a name of two letters or more, and a value: const LIMIT = 75", name)
        return Constant(tokens.read_name(str(name)), _operand(value))

    def default(self, keyword: Token, fact: _Application, *qualifiers: list[Formula]) -> Formula:
        if not fact.args:
            raise Misread("a default gives a predicate's last argument: default fee(b, 0) where b: bag", keyword)
        any_value = fact._replace(args=(*fact.args[:-1], Token("WORD", "_", keyword.start_pos)))
        return cast(Formula, self.qualified(fact, [Absent(_formula(any_value), besides_defaults=True)], *qualifiers))

    def tools(self, *names: Token) -> tuple[str, ...]:
        try:
            return tuple(dict.fromkeys(tokens.read_name(str(name)) for name in names))
        except tokens.BadToken as problem:
            raise Misread(str(problem), names[0]) from None

    def action_rule(self, keyword: Token, tools: tuple[str, ...], *rest: Any) -> ActionRule:
        has_condition = bool(rest) and isinstance(rest[0], Token)
        rule = Implies(_formula(rest[1]) if has_condition else TRUE, TRUE)
        rule = self.qualified(rule, *rest[2 if has_condition else 0 :])
        return ActionRule(cast(Effect, keyword.split()[0]), tools, rule.left)

    def declaration(self, kind: Token, name: Token, arity: Token) -> Declaration:
        least = 2 if kind == "unique" else 0
        if not arity.isdigit() or not least <= Decimal(arity) <= _MOST_DECLARED_PLACES:
            raise Misread(f"{kind} takes an arity from {least} to {_MOST_DECLARED_PLACES}: {kind} amount/2", arity)
        places = [Var(f"?{index + 1}") for index in range(int(arity))]
        return Declaration(cast(DeclarationKind, str(kind)), _predicate(name, places))

    def forbidden(self, _keyword: Token, rule: Any) -> ForbiddenBridge:
        return ForbiddenBridge(_formula(rule))

    def empty_cell(self, keyword: Token, cell: _Application) -> EmptyCell:
        if not isinstance(fact := _formula(cell), Atom):
            raise Misread("an empty cell is named by plain values: empty amount(C7, _)", keyword)
        return EmptyCell(fact)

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

    def comparison(self, *chain: Any) -> Formula:
        if chain[1].type == "WORD_TEST" and isinstance(chain[2], Formula):
            raise Misread(
                'quote a name that has spaces: "is located in"(Tabriz, Iran). A set has braces: x in {a, b}', chain[1]
            )
        sides = [_operand(side) for side in chain[::2]]
        symbols = [_COMPARISONS.get(each, " ".join(each.split())) for each in chain[1::2]]
        for symbol, left, right in zip(symbols, sides, sides[1:], strict=False):
            if isinstance(left, SetOf) or (isinstance(right, SetOf) and not symbol.endswith("in")):
                raise Misread("a set stands only after `in`, as in: x in {Gold, Silver}", chain[1])
        if len(symbols) > 1 and not (set(symbols) <= {"<", "<="} or set(symbols) <= {">", ">="}):
            raise Misread("a range runs one way, as in 1 < n <= 5. Join other comparisons with &", chain[3])
        return conjoin(map(Compare, symbols, sides, sides[1:]))

    def arithmetic(self, left: Any, operator: Token, right: Any) -> Expression:
        kind = _Unspaced if _is_unspaced(left, operator, right) else Arithmetic
        term = kind(str(operator), _operand(left), _operand(right))
        quotient = _repeating_quotient(term)
        # Only in lowest terms, as the printer writes it. Any other quotient is shown as its author wrote it.
        return quotient if quotient and str(quotient) == f"{term.left}/{term.right}" else term

    def minus(self, _operator: Token, node: Any) -> Expression:
        if isinstance(operand := _operand(node), Decimal):
            return in_currency(operand.copy_negate(), currency_of(operand))
        if isinstance(operand, Call) and operand.mark == "unit":
            return replace(operand, args=(self.minus(_operator, operand.args[0]),))
        return Arithmetic("-", Decimal(0), operand)

    def duration(self, amount: Any, unit: Token) -> Call:
        return Call(unit.removesuffix("s") + "s", (_operand(amount),), "unit")

    def field(self, base: Any, name: Token) -> Field:
        try:
            return Field(_expression(base), tokens.read_name(name[1:]))
        except tokens.BadToken as problem:
            raise Misread(str(problem), name) from None

    def index(self, base: Any, key: Any) -> Index:
        return Index(_expression(base), Today() if key == "today" and isinstance(key, Token) else _argument(key))

    def set_of(self, *items: Any) -> SetOf:
        return SetOf(
            tuple(Today() if isinstance(each, Token) and each == "today" else _argument(each) for each in items)
        )

    def truth(self, symbol: Token) -> Formula:
        return Truth(symbol == "⊤")

    def aggregate(self, operator: Token, term: Any, body: Any) -> Expression:
        if operator not in TOTALS:
            raise Misread(
                f"the totals are {', '.join(TOTALS)}: sum(n : amount(c, n)). For any or all, write exists or forall",
                operator,
            )
        if isinstance(term, Token) and term.type in ("WORD", "QUERY_VARIABLE"):
            return Aggregate(str(operator), (variable := _variable(term),), _formula(body), variable)
        return Aggregate(str(operator), (), _formula(body), _operand(term))

    def application(self, name: Token, *args: Any) -> _Application:
        return _Application(name, args)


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
        "TIME.3": tokens.TIME,
        "MONEY.3": tokens.MONEY,
        "FIELD.1": rf"(?<=\S)\.(?:(?!\d){tokens.WORD}|{tokens.STRING})",
    }
    slash = "\\/"
    grammar = files("whyso.logic").joinpath("grammar.lark").read_text("utf-8")
    grammar = grammar.replace("_WORD_END", f"/{tokens.WORD_END}/").replace("_ANY_WORD", f"/{tokens.WORD}/")
    grammar = grammar.replace("_BEFORE_A_NAME", r'/(?=\s+(?!(and|or|xor|where|unless)\b)[\w"“”„])/')
    grammar += "".join(f"{name}: /{pattern.replace('/', slash)}/\n" for name, pattern in terminals.items())
    return Lark(grammar, parser="lalr", transformer=_Builder(), maybe_placeholders=False)


def _statement(tree: Any) -> Any:
    return tree if isinstance(tree, PrologRule | Explained | Directive) else _formula(tree)


def read_syntax(text: str) -> Formula | PrologRule | Explained | Directive:
    return _statement(_parser().parse(text))  # type: ignore[no-any-return]


def read_expression(text: str) -> Expression:
    return _operand(_parser().parse(text))
