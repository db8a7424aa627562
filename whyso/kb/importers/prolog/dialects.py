"""The tokens and operators of Prolog, of textbook Datalog and of Souffle."""

import re
from decimal import Decimal
from typing import NamedTuple

from whyso import limits
from whyso.kb.importers.prolog.terms import Constant, PrologString
from whyso.logic.tokens import WORD, BadToken

_NUMBER = r"0x[0-9a-fA-F]+|0o[0-7]+|0b[01]+|[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
_ESCAPE = r"\\(?:x[0-9a-fA-F]+\\?|[0-7]+\\?|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|z|c\s*|[\s\S])"
_QUOTED = "|".join(rf"{mark}(?:[^{mark}\\]++|{mark}{mark}|{_ESCAPE})*+{mark}" for mark in "'\"`")
_BLOCK_COMMENT = r"/\*[\s\S]*?\*/"
_DATALOG_SYMBOL = r":-|<-(?![0-9])|\?-|\\\+|\\==?|=[:\\]=|=<|[<>!=]=|<>|\*\*|[-+*/%^<>=!~:@$;\\]"
_ESCAPED = dict(zip("abfnrtves\n\\'\"`", [*"\a\b\f\n\r\t\v\x1b ", "", *"\\'\"`"], strict=True))

# As the arguments of op/3.
_COMPARISONS = r"= \= == \== < > =< >= =:= =\= is"
_PROLOG_OPERATORS = (
    (1200, "xfx", ":- --> =>"),
    (1200, "fx", ":- ?-"),
    (1150, "fx", "dynamic discontiguous initialization meta_predicate module_transparent multifile public"),
    (1150, "fx", "table thread_local volatile"),
    (1100, "xfy", "; |"),
    (1050, "xfy", "-> *->"),
    (1000, "xfy", ","),
    (990, "xfx", ":="),
    (900, "fy", r"\+ not tnot"),
    (700, "xfx", rf"{_COMPARISONS} @< @> @=< @>= =.. =@= \=@= as #= #\= #< #> #=< #>= in ins"),
    (500, "yfx", r"+ - /\ \/ xor"),
    (450, "xfx", ".."),
    (400, "yfx", "* / // mod rem div rdiv << >>"),
    (200, "xfx", "**"),
    (200, "xfy", "^ :"),
    (200, "fy", "- + \\"),
)
_DATALOG_OPERATORS = (
    (1200, "xfx", ":- <-"),
    (1200, "fx", ":- ?-"),
    (1100, "xfy", "; |"),
    (1000, "xfy", ","),
    (900, "fy", r"\+ not ! ~"),
    (700, "xfx", f"{_COMPARISONS} != <> <="),
    (500, "yfx", "+ - band bor bxor bshl bshr land lor lxor"),
    (400, "yfx", "* / % \\ mod"),
    (200, "xfy", "^ **"),
    (200, "fy", "- @ $ bnot lnot"),
)


class PrologDialect(NamedTuple):
    name: str
    layout: re.Pattern[str]
    token: re.Pattern[str]
    # A ground fact on one line, with what precedes it: name, arguments and comment. It is many times as fast.
    plain_fact: re.Pattern[str]
    plain_argument: re.Pattern[str]
    comment: re.Pattern[str]
    operators: tuple[tuple[int, str, str], ...]


def _dialect(
    name: str, marks: str, word: str, symbol: str, end: str, bare: str, number: str = _NUMBER
) -> PrologDialect:
    layout = rf"(?:\s++|(?:{marks}).*+|{_BLOCK_COMMENT})*+"
    comment = rf"[ \t]*+(?:{marks})(.*+)"
    argument = rf"""{bare}'[^'\\\n]*+'|"[^"\\\n]*+"|-?[0-9]++(?:\.[0-9]++)?"""
    predicate = r"[a-z]\w*+" if name == "prolog" else r"[A-Za-z]\w*+"
    fact = rf"\s*+({predicate})\(\s*+((?:{argument})(?:\s*+,\s*+(?:{argument}))*+)\s*+\)(?=\.)(?:{end})(?:{comment})?"
    token = (
        rf"(?P<layout>{layout})(?:(?P<number>{number})|(?P<word>{word})|(?P<quoted>{_QUOTED})|(?P<end>{end})"
        rf"|(?P<symbol>(?!/\*)(?:{symbol}))|(?P<mark>[][(){{}},|])|(?P<other>[\s\S]?))"
    )
    operators = _PROLOG_OPERATORS if name == "prolog" else _DATALOG_OPERATORS
    layout_, token_, fact_, argument_, comment_ = map(re.compile, (layout, token, fact, argument, comment))
    return PrologDialect(name, layout_, token_, fact_, argument_, comment_, operators)


def dialect_named(name: str) -> PrologDialect:
    atom = r"[a-z]\w*+|"
    if name == "prolog":
        character = rf"0'(?:{_ESCAPE}|''|[^\n'])|{_NUMBER}"
        return _dialect(name, r"%|\A#!", WORD, r"[-+*/\\^<>=~:.?@#&$]+|[!;]", r"\.(?=\s|%|\Z)", atom, character)
    if name == "souffle":
        return _dialect(name, "//", rf"\??{WORD}(?:\.(?<=\w\.){WORD}(?=[.(]))*", _DATALOG_SYMBOL, r"\.", "")
    return _dialect(name, r"%|//|#(?![a-z])", WORD, _DATALOG_SYMBOL, r"\.(?!\.)|\?(?!-)", atom)


def read_constant(token: str, *, strings_are_atoms: bool) -> Constant:
    if token[0] in "'\"`":
        text = _unescaped(token[1:-1], token[0])
        return text if token[0] == "'" or strings_are_atoms else PrologString(text)
    if token[0] not in "-0123456789":
        return token
    if len(token) > limits.NUMBER_DIGITS:
        raise BadToken(f"a number has at most {limits.NUMBER_DIGITS} digits")
    if token.startswith("0'"):
        return Decimal(ord(_unescaped(token[2:], "'") or "\n"))
    number = Decimal(int(token, 0)) if token[:2] in ("0x", "0o", "0b") else Decimal(token)
    if abs(number.adjusted()) > limits.NUMBER_DIGITS // 2:
        raise BadToken(f"a number has at most {limits.NUMBER_DIGITS // 2} digits before or after its point")
    return number


def _unescaped(text: str, mark: str) -> str:
    def replacement(found: re.Match[str]) -> str:
        code = found[0][1:]
        if found[0] == mark * 2 or code in _ESCAPED:
            return _ESCAPED[code]
        if code[0] in "zc":
            return ""
        try:
            digits = code.rstrip("\\")
            character = chr(int(digits, 8) if digits.isdigit() else int(digits[1:], 16))
            character.encode()
        except (ValueError, OverflowError):
            raise BadToken(f"{found[0]} is no escape. Write a backslash twice") from None
        return character

    return re.sub(f"{mark}{mark}|{_ESCAPE}", replacement, text) if "\\" in text or mark in text else text
