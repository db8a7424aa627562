"""The notation that the model writes, rewritten in the language.

The language has no function symbols, but small models lose track of the variables that replace them.
So the model writes `amount(c) > 25`, and this gives `amount(c, n) & n > 25`.
"""

import re
from collections.abc import Iterator
from itertools import chain, count
from string import ascii_lowercase
from typing import TypeAlias

from whyso import limits
from whyso.logic.tokens import DATE, KEYWORDS, NUMBER, STRING, WORD

# A token, or what a pair of brackets holds.
Piece: TypeAlias = "str | list[Piece]"

_TOKEN = re.compile(rf"{STRING}|{DATE}|{NUMBER}|\??{WORD}|<->|->|=>|[<>!=]=|\S")
_NAME = re.compile(rf"{STRING}|{WORD}")
_ARROWS = ("->", "=>", "→")
_CONNECTIVES = (*_ARROWS, "<->", "↔", "&", "∧", "and", "|", "∨", "or", "xor", "⊕", "unless", "where")
_NEGATIONS = ("~", "¬", "not")
_COMPARISONS = ("<", "<=", "≤", "=", "==", "!=", "≠", ">=", "≥", ">")


def expand(text: str) -> str:
    """Rewrite function terms and `A if B` in Whyso's language.

    Text with no shorthand keeps its meaning, and text that makes no sense is left for the parser to refuse.
    """
    tokens = _TOKEN.findall(text)
    open_brackets: list[list[Piece]] = [[]]
    for token in tokens:
        if token == "(":
            inner: list[Piece] = []
            open_brackets[-1].append(inner)
            open_brackets.append(inner)
        elif token == ")":
            open_brackets.pop()
        else:
            open_brackets[-1].append(token)
        if not 0 < len(open_brackets) <= limits.NESTING:
            return text
    if len(open_brackets) > 1 or ":-" in text or re.search(r"\d,\d", text):
        return text
    letters = chain(dict.fromkeys("nmkvw" + ascii_lowercase[::-1]), (f"?v{number}" for number in count()))
    return _Scope(letter for letter in letters if letter not in tokens).formula(_conditions_first(open_brackets[0]))


def _conditions_first(pieces: list[Piece]) -> list[Piece]:
    """Reorder `A if B unless C` as `B -> A unless C`."""
    if "if" not in pieces[1:]:
        return pieces
    start = pieces.index("if", 1)
    end = pieces.index("unless", start) if "unless" in pieces[start:] else len(pieces)
    return [*pieces[start + 1 : end], "->", *pieces[:start], *pieces[end:]]


def _separated(pieces: list[Piece], separators: tuple[str, ...]) -> Iterator[tuple[str, list[Piece]]]:
    """Split the pieces at these separators. Yield each stretch with the separator before it."""
    before, start = "", 0
    for index, piece in enumerate(pieces):
        if isinstance(piece, str) and piece in separators:
            yield before, pieces[start:index]
            before, start = piece, index + 1
    yield before, pieces[start:]


def _application(pieces: list[Piece]) -> tuple[str, list[Piece]] | None:
    """Return the name and the bracket's contents if the pieces are exactly `name(...)`, and otherwise None."""
    match pieces:
        case [str() as name, list() as inner] if _NAME.fullmatch(name) and name not in KEYWORDS:
            return name, inner
    return None


class _Scope:
    """Rewrites one formula or total, in which each distinct function term gets one fresh variable.

    The methods append to `lookups` the conditions that give those variables their values.
    """

    def __init__(self, fresh: Iterator[str]) -> None:
        self._fresh = fresh
        self._variables: dict[str, str] = {}

    def formula(self, pieces: list[Piece]) -> str:
        """Rewrite a formula, with each lookup before the condition that uses it."""
        written: list[str] = []
        # A value that the conclusion uses is looked up among the conditions.
        hoisted: list[str] = []
        arrow, concluding = None, False
        for connective, stretch in _separated(pieces, _CONNECTIVES):
            if connective in _ARROWS:
                arrow, concluding = len(written), True
            concluding &= connective not in ("unless", "where")
            lookups = hoisted if concluding else []
            condition = self._condition(stretch, lookups)
            written += [connective, condition if concluding else " & ".join([*lookups, condition])]
        if hoisted:
            written[:arrow] = [" & ".join([f"({' '.join(written[:arrow])})", *hoisted])]
        return " ".join(written).strip()

    def _condition(self, pieces: list[Piece], lookups: list[str]) -> str:
        """Rewrite one comparison, atom or bracketed formula, with any negations before it."""
        signs = next((index for index, piece in enumerate(pieces) if piece not in _NEGATIONS), 0)
        negation, pieces = "~" * signs, pieces[signs:]
        match list(_separated(pieces, _COMPARISONS)):
            case [(_, left), (operator, right)]:
                comparison = self._comparison(left, operator, right, lookups)
                return f"{negation}({comparison})" if signs else comparison
        if applied := _application(pieces):
            return f"{negation}{applied[0]}({self._arguments(applied[1], lookups)})"
        return negation + " ".join(each if isinstance(each, str) else f"({self.formula(each)})" for each in pieces)

    def _comparison(self, left: list[Piece], operator: str, right: list[Piece], lookups: list[str]) -> str:
        """Rewrite a comparison. `f(x) = v` becomes `f(x, v)`, and `f(x) = false` becomes `~f(x)`."""
        for function, value in ((left, right), (right, left)) if operator in ("=", "==") else ():
            if (applied := _application(function)) and ":" not in applied[1]:
                start = f"{applied[0]}({self._arguments(applied[1], lookups)}"
                if value in (["true"], ["yes"], ["false"], ["no"]):
                    return f"{'~' * (value[0] in ('false', 'no'))}{start})"
                return f"{start}, {self._arguments(value, lookups)})"
        return f"{self._value(left, lookups)} {operator} {self._value(right, lookups)}"

    def _arguments(self, pieces: list[Piece], lookups: list[str]) -> str:
        """Rewrite a list of arguments, with a variable in place of `today` and of any arithmetic."""
        arguments = []
        for _, argument in _separated(pieces, (",",)):
            value = self._value(argument, lookups)
            if argument == ["today"] or any(operator in argument[1:] for operator in "+-*/"):
                lookups.append(f"{(variable := next(self._fresh))} = {value}")
                value = variable
            arguments.append(value)
        return ", ".join(arguments)

    def _value(self, pieces: list[Piece], lookups: list[str]) -> str:
        """Rewrite an expression, with a variable in place of each function term."""
        written = []
        index = 0
        while index < len(pieces):
            applied, piece = _application(pieces[index : index + 2]), pieces[index]
            index += 2 if applied else 1
            if not applied:
                written.append(piece if isinstance(piece, str) else f"({self._value(piece, lookups)})")
            elif ":" in applied[1]:
                written.append(_Scope(self._fresh).total(*applied))
            else:
                start = f"{applied[0]}({self._arguments(applied[1], lookups)}"
                variable = self._variables[start] = self._variables.get(start) or next(self._fresh)
                lookups.append(f"{start}, {variable})")
                written.append(variable)
        return " ".join(written)

    def total(self, operator: str, pieces: list[Piece]) -> str:
        """Rewrite `sum(f(x) : condition)` or a `count`, with the lookups inside its condition."""
        colon = pieces.index(":")
        lookups: list[str] = []
        if operator == "count" and (kind := _application(pieces[:colon])):
            lookups.append(self._condition(pieces[:colon], lookups))
            target = self._arguments(kind[1], lookups)
        else:
            target = self._arguments(pieces[:colon], lookups)
        return f"{operator}({target} : {' & '.join([f'({self.formula(pieces[colon + 1 :])})', *lookups])})"
