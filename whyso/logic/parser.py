"""Text to statements and queries. The grammar is loaded only when a line is more than a plain fact."""

from whyso import limits
from whyso.errors import ParseError
from whyso.logic.formulas import (
    TRUE,
    Absent,
    Aggregate,
    Applied,
    Call,
    Compare,
    Field,
    Formula,
    Index,
    Node,
    SetOf,
    TableName,
    ValueOf,
    Var,
    walk,
)
from whyso.logic.lines import PendingStatement, plain_fact
from whyso.logic.statements import Directive, Origin, Statement


def parse_statement(
    text: str, *, source: str = "statement", line: int = 1, origin: Origin = "kb", query: bool = False
) -> Statement:
    """One statement, which may run over several lines and carry comments."""
    if len(text) > limits.STATEMENT_CHARACTERS:
        problem = (
            f"a statement has at most {limits.STATEMENT_CHARACTERS:,} characters. "
            "Split it, or close the bracket that keeps it open"
        )
        raise ParseError(problem, source=source, line=line, column=1, text=text[:200].partition("\n")[0])
    if (fact := plain_fact(text)) is not None:
        return Statement(fact, text.strip().removesuffix("."), source, line, origin=origin)
    pending = PendingStatement()
    for physical_line in text.split("\n"):
        pending.add(physical_line)
    from whyso.logic.reading import read_statement  # The grammar takes a tenth of a second to load.

    written = " ".join(filter(None, map(str.strip, pending.lines))).removesuffix(".").rstrip()
    heading = Statement(TRUE, written, source, line, " ".join(filter(None, pending.comments)), origin)
    return read_statement(heading, pending, query=query)


def parse_formula(text: str, *, source: str = "statement") -> Formula:
    """A closed formula: a fact, a rule, or anything built from them."""
    return formula_of(parse_statement(text, source=source))


def parse_query(text: str) -> Formula:
    """As `parse_formula`, but each `?x` stays free, to ask for its values."""
    return formula_of(parse_statement(text, source="query", query=True))


def formula_of(statement: Statement) -> Formula:
    """Return the statement's formula. Raises `ParseError` for a directive, which only a KB file may have."""
    if isinstance(statement.content, Directive):
        problem = "only a KB file can declare this. Here, write a fact or rule such as bird(Tweety)"
        raise ParseError(problem, source=statement.file, line=statement.line, column=1, text=statement.text)
    return statement.content


def is_basic(formula: Formula) -> bool:
    """Whether the formula has only what models are taught: predicates, comparisons, arithmetic, `sum` and `count`."""
    return all(map(_is_basic, walk(formula)))


def _is_basic(node: Node) -> bool:
    match node:
        case Compare():
            return not node.operator[0].isalpha()
        case Aggregate():
            return node.operator in ("sum", "count") and isinstance(node.term, Var)
        case Absent():
            return not node.besides_defaults
    return not isinstance(node, Applied | Call | Field | Index | SetOf | TableName | ValueOf)


def parse_reply(text: str, *, query: bool = False) -> Formula:
    """Parse a model's logic, which must be basic.

    A model that writes `loves(Ann, father(Bob))` or `Ann in Sales` means something else than the language does.
    """
    if not is_basic(formula := parse_query(text) if query else parse_formula(text)):
        problem = "an argument is a name, a number or a variable, with no function, field or set: likes(Ann, x)"
        raise ParseError(problem, source="query" if query else "statement", line=1, column=1, text=text)
    return formula
