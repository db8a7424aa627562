"""Lines of text: which are plain ground facts, and where the other statements begin and end.

Most of a large KB is ground facts. One pattern reads those, some fifty times as fast as the grammar,
and declines whatever it is not sure of.
"""

import re

from whyso.logic.formulas import Atom, Formula, Not, Value
from whyso.logic.names import canonical
from whyso.logic.tokens import KEYWORDS, STRING, WORD, BadToken, is_lone_letter, read_predicate, read_value

# The bounds on a name and on the arguments leave any line near the limit on a statement's length to the parser.
_NAME = r'"[^"\\\n]{0,1000}+"|\w{1,1000}+'
_VALUE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}\b|-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?\b"
_TERM = f"{_VALUE}|{_NAME}"

# One match for each line: predicate, first, second and further arguments; or name and type; then the comment.
FACT_LINE = re.compile(
    rf"^(?: *+(?:(~?(?:{_NAME}))\(({_TERM})(?:, *+({_TERM})((?:, *+(?:{_TERM})){{0,90}}+))?\)"
    rf"|({_TERM}): *+({_NAME}))\.? *+(?:#(.*+))?$|.*+)",
    re.MULTILINE,
)
_FURTHER_ARGUMENTS = re.compile(_TERM)
_COMMA_IN_NUMBER = re.compile(r"(?<![\w.-])-?[0-9]+,[0-9]")
_ACTION_RULE = re.compile(r"\s*(?:permit|forbid|confirm)\s+call\s")
_NAMES_EVERY_TOOL = re.compile(rf"{_ACTION_RULE.pattern}(?:[^*]*,)?\s*\*\s*")
_DECLARES = re.compile(r"\s*(?:closed|unique|exact|column|empty)\s")
# These words are operators only after a value. After another operator, each is a name.
_ENDS_IN_A_WORD_OPERATOR = re.compile(
    rf"""(?:\b(?!(?:{"|".join(sorted(KEYWORDS))})\s)\w+|[\]}})"”]|call\s+\*)\s+(?:if|because|in|contains|with)$"""
)
_ENDS_IN_A_QUANTIFIED_NAME = re.compile(r"(?:[∀∃]|\b(?:forall|exists)\b)\s*\??\w+(?:\s*,\s*\??\w+)*+\s+\w+$")
_RUNS_ON = re.compile(r'(?:\s|#.*)*+(?:(?P<because>because\s+["“„])|if\s)')


def comma_in_number(text: str) -> int | None:
    """Find a comma that may be a thousands separator, as in `amount(C1, 1,000)`. Return its position or None."""
    if not _COMMA_IN_NUMBER.search(text):
        return None
    unquoted = re.sub(STRING, lambda name: "x" * len(name[0]), text)
    for arguments in re.finditer(r"\([^()]*\)", unquoted):
        if ", " in arguments[0] and (number := _COMMA_IN_NUMBER.search(arguments[0])):
            return arguments.start() + number.start()
    return None


def fact_tokens(line: str, first: str, second: str, further: str) -> list[str]:
    if further and comma_in_number(line) is not None:
        raise BadToken
    return [first, second, *_FURTHER_ARGUMENTS.findall(further)] if second else [first]


def fact_value(token: str) -> Value:
    if token in KEYWORDS or token == "_" or is_lone_letter(token):
        raise BadToken
    return read_value(token)


def fact_predicate(token: str, arity: int) -> tuple[str, bool]:
    """The predicate's spelling and its sign."""
    name = token.removeprefix("~")
    if name in KEYWORDS or name[0].isdigit():
        raise BadToken
    return read_predicate(name, arity), name == token


def plain_fact(text: str) -> Formula | None:
    """The ground fact that `text` is, or None where the grammar has to decide."""
    match = FACT_LINE.fullmatch(text)
    if match is None or match.lastindex is None or match[7] is not None:
        return None
    predicate, first, second, further, subject, kind, _ = match.groups("")
    try:
        tokens = [subject] if kind else fact_tokens(text, first, second, further)
        spelling, positive = fact_predicate(predicate or kind, len(tokens))
        fact = Atom(canonical(spelling, len(tokens)), tuple(map(fact_value, tokens)), spelling, bool(kind))
    except BadToken:
        return None
    return fact if positive else Not(fact)


class PendingStatement:
    """Collects lines until no bracket is open and the last line does not end in an operator."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.comments: list[str] = []
        self.deepest = self._open_brackets = 0
        self._ends_in_operator = False

    def add(self, line: str) -> None:
        code = line
        for piece in re.finditer(rf"{STRING}|[][{{}}()#]", line):
            if piece[0] == "#":
                code = line[: piece.start()]
                self.comments.append(line[piece.end() :].strip())
                break
            self._open_brackets += (piece[0] in "([{") - (piece[0] in ")]}")
            self.deepest = max(self.deepest, self._open_brackets)
        self.lines.append(code.rstrip())
        if tail := code.rstrip()[-40:]:
            last_word = re.search(rf"{WORD}$", tail)
            self._ends_in_operator = last_word[0] in KEYWORDS if last_word else tail[-1] in "~&|<>=-+*/,;:¬∧∨⊕→↔⟷≤≥≠"
            if _ENDS_IN_A_WORD_OPERATOR.search(tail):
                self._ends_in_operator = not (_DECLARES.match(self.lines[0]) or _ENDS_IN_A_QUANTIFIED_NAME.search(tail))
            elif tail[-1] == "*" and _NAMES_EVERY_TOOL.fullmatch(code):
                self._ends_in_operator = False

    def ends_before(self, text: str, position: int = 0) -> bool:
        """Whether the statement is whole, given the text that follows. `because` or `if` may start the next line."""
        if not self.complete:
            return False
        found = _RUNS_ON.match(text, position)
        return found is None or not (found["because"] or _ACTION_RULE.match(self.lines[0]))

    @property
    def complete(self) -> bool:
        return self._open_brackets <= 0 and not self._ends_in_operator
