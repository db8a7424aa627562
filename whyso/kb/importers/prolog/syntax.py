"""One clause as a term, by operator precedence. Lark cannot do this: a file may declare its own operators."""

import re
from decimal import Decimal
from itertools import count
from typing import NamedTuple

from whyso.kb.importers.prolog.dialects import PrologDialect, read_constant
from whyso.kb.importers.prolog.terms import LIST, Compound, Term
from whyso.logic.formulas import Var
from whyso.logic.tokens import BadToken

_ARGUMENT, _CLAUSE = 999, 1200
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ADVICE = "End each clause with a full stop, and put a name with spaces or punctuation in quotes"


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    is_spaced: bool


class BadSyntax(Exception):
    def __init__(self, problem: str, position: int) -> None:
        self.problem, self.position = problem, position


def clause_tokens(text: str, position: int, token: re.Pattern[str]) -> list[Token]:
    """Read the tokens of one Prolog clause, including its full stop."""
    tokens: list[Token] = []
    while not tokens or tokens[-1].kind != "end":
        found = token.match(text, position)
        assert found and found.lastgroup
        kind, start = found.lastgroup, found.end("layout")
        if kind == "other":
            if not found[kind]:
                raise BadSyntax("this clause has no end. Put a full stop after it", tokens[0].start)
            is_open = found[kind] in "'\"`/"
            problem = "this quote or comment is never closed" if is_open else f"{found[kind]} is not expected here"
            raise BadSyntax(f"{problem}. {_ADVICE}", start)
        tokens.append(Token(kind, found[kind], start, start > position))
        position = found.end()
    return tokens


class TermReader:
    def __init__(self, dialect: PrologDialect) -> None:
        self._dialect = dialect.name
        self.strings_are_atoms = dialect.name == "souffle"
        self._operators: dict[str, dict[str, tuple[int, str]]] = {"prefix": {}, "infix": {}, "postfix": {}}
        for priority, kind, names in dialect.operators:
            for name in names.split():
                self.declare(priority, kind, name)
        self._fresh = count(1)
        self._tokens: list[Token] = []
        self._at = 0

    def declare(self, priority: int, kind: str, name: str) -> None:
        table = self._operators["infix" if len(kind) == 3 else "prefix" if kind[:1] == "f" else "postfix"]
        table[name] = priority, kind
        if not priority:
            del table[name]

    def read(self, tokens: list[Token]) -> Term:
        self._tokens, self._at = tokens, 0
        try:
            term = self._term(_CLAUSE)
        except RecursionError:
            raise BadSyntax("this clause is too long or nests too deep. Split it", tokens[0].start) from None
        except BadToken as problem:
            raise BadSyntax(str(problem), tokens[self._at - 1].start) from None
        if self._next.kind != "end":
            raise self._unexpected(self._next)
        return Compound("?-", (term,)) if self._next.text == "?" else term

    @property
    def _next(self) -> Token:
        return self._tokens[self._at]

    def _take(self, mark: str) -> bool:
        self._at += (is_there := self._next[:2] == ("mark", mark))
        return is_there

    def _unexpected(self, token: Token) -> BadSyntax:
        return BadSyntax(f"{token.text[:40]} is not expected here. {_ADVICE}", token.start)

    def _operator(self, place: str, token: Token) -> tuple[int, str] | None:
        return self._operators[place].get(token.text) if token.kind != "quoted" else None

    def _term(self, most: int, *, in_arguments: bool = False) -> Term:
        left, priority = self._operand(most, in_arguments)
        while not (in_arguments and self._next.text in (",", "|")):
            token = self._next
            level, kind = self._operator("infix", token) or self._operator("postfix", token) or (most + 1, "")
            if level > most or priority > level - (kind[0] == "x"):
                break
            self._at += 1
            right = [self._term(level - (kind[2] == "x"), in_arguments=in_arguments)] if len(kind) == 3 else []
            left, priority = Compound(";" if token.text == "|" else token.text, (left, *right)), level
        return left

    def _operand(self, most: int, in_arguments: bool) -> tuple[Term, int]:
        token = self._next
        if token.kind == "end" or (token.kind == "mark" and token.text not in _CLOSERS):
            raise self._unexpected(token)
        self._at += 1
        if token.kind == "mark":
            return self._bracketed(token.text), 0
        if token.text == "-" and self._next.kind == "number" and not self._next.is_spaced:
            number, _ = self._operand(0, False)
            assert isinstance(number, Decimal)
            return number.copy_negate(), 0
        value = read_constant(token.text, strings_are_atoms=self.strings_are_atoms) if token.kind != "symbol" else None
        name = token.text if value is None else value
        if not isinstance(name, str):
            return name, 0
        prefix = self._operator("prefix", token)
        is_datalog = self._dialect != "prolog"
        is_variable = token.kind == "word" and not prefix and self._is_variable(name)
        # In Datalog a predicate may have a capital, and a space before its bracket.
        is_applied = not (prefix and self._next.is_spaced) if is_datalog else not (is_variable or self._next.is_spaced)
        if is_applied and not (is_datalog and prefix) and self._take("("):
            args = () if is_datalog and self._take(")") else self._arguments(")")
            return Compound(name, args), 0
        if is_variable and name == "nil":
            return Compound(LIST, ()), 0
        if is_variable:
            return Var(f"_{next(self._fresh)}#" if name == "_" else name), 0
        if prefix and self._starts_a_term():
            level = min(prefix[0], most)
            return Compound(name, (self._term(level - (prefix[1] == "fx"), in_arguments=in_arguments),)), level
        return name, 0

    def _is_variable(self, word: str) -> bool:
        return word not in ("true", "false") if self._dialect == "souffle" else word[0] == "_" or word[0].isupper()

    def _starts_a_term(self) -> bool:
        token = self._next
        if token.kind in ("end", "mark"):
            return token.text in _CLOSERS
        return not self._operator("infix", token) or bool(self._operator("prefix", token))

    def _arguments(self, closer: str) -> tuple[Term, ...]:
        args = [self._term(_CLAUSE, in_arguments=True)]
        while self._take(","):
            args.append(self._term(_CLAUSE, in_arguments=True))
        if closer == "]" and self._take("|"):
            args = [Compound("[|]", (*args, self._term(_ARGUMENT)))]
        if not self._take(closer):
            raise self._unexpected(self._next)
        return tuple(args)

    def _bracketed(self, opener: str) -> Term:
        if opener != "(" and self._take(_CLOSERS[opener]):
            return Compound(opener + _CLOSERS[opener], ())
        if opener == "[":
            return Compound(LIST, self._arguments("]"))
        term = self._term(_CLAUSE)
        if not self._take(_CLOSERS[opener]):
            raise self._unexpected(self._next)
        return term if opener == "(" else Compound("{}", (term,))
