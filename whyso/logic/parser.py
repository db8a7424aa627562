"""Text to statements and queries. The grammar is loaded only when a line is more than a plain fact."""

from whyso import limits
from whyso.errors import ParseError
from whyso.logic.formulas import Atom, Forall, Formula, Implies, Node, Var, children
from whyso.logic.lines import PendingStatement, comma_in_number, plain_fact
from whyso.logic.statements import Content, Declaration, EmptyCell, ForbiddenBridge, Origin, Statement

_TOO_DEEP = f"a statement nests at most {limits.NESTING} deep. Close its brackets, or split it into several rules"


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
    if pending.deepest > limits.NESTING:
        raise ParseError(_TOO_DEEP, source=source, line=line, column=1, text=pending.lines[0])
    content, negated = _read("\n".join(pending.lines), source, line, query)
    written = " ".join(filter(None, map(str.strip, pending.lines))).removesuffix(".").rstrip()
    comment = " ".join(filter(None, pending.comments))
    return Statement(content, written, source, line, comment, origin, negated_as_failure=negated)


def parse_formula(text: str, *, source: str = "statement") -> Formula:
    """A closed formula: a fact, a rule, or anything built from them."""
    return formula_of(parse_statement(text, source=source))


def parse_query(text: str) -> Formula:
    """As `parse_formula`, but each `?x` stays free, to ask for its values."""
    return formula_of(parse_statement(text, source="query", query=True))


def formula_of(statement: Statement) -> Formula:
    if isinstance(statement.content, Declaration | ForbiddenBridge | EmptyCell):
        problem = "only a KB file can declare this. Here, write a fact or rule such as bird(Tweety)"
        raise ParseError(problem, source=statement.file, line=statement.line, column=1, text=statement.text)
    return statement.content


def _read(text: str, source: str, line: int, query: bool) -> tuple[Content, tuple[Atom, ...]]:
    from lark import Token, UnexpectedInput

    from whyso.logic.hints import hint
    from whyso.logic.syntax import Misread, PrologRule, read_syntax
    from whyso.logic.variables import Binder

    def bind(formula: Formula, **reading: bool) -> tuple[Formula, tuple[Atom, ...]]:
        if _is_too_deep(formula):
            raise Misread(_TOO_DEEP)
        binder = Binder(formula, **reading)
        return binder.close(), tuple(binder.negated_as_failure)

    try:
        if (comma := comma_in_number(text)) is not None:
            problem = "this could be one number or two. Write 1000 or 92.50 for one, or put a space after the comma"
            raise Misread(problem, comma)
        match tree := read_syntax(text):
            case Declaration():
                return tree, ()
            case PrologRule():
                return bind(tree.rule, prolog=True)
            case ForbiddenBridge():
                rule = bind(tree.rule)[0]
                if not isinstance(rule.body if isinstance(rule, Forall) else rule, Implies):
                    raise Misread("a bridge is a rule: forbid bridge cuttlefish(x) -> fish(x)")
                return ForbiddenBridge(rule), ()
            case EmptyCell():
                args = [Var("_") if isinstance(arg, Token) and arg == "_" else arg for arg in tree.atom.args]
                cell = bind(tree.atom.with_args(arg for arg in args if arg != Var("_")))[0]
                assert isinstance(cell, Atom)
                known = iter(cell.args)
                return EmptyCell(tree.atom.with_args(a if a == Var("_") else next(known) for a in args)), ()
        return bind(tree, query=query)
    except Misread as misread:
        problem, position = misread.problem, misread.position
    except UnexpectedInput as unexpected:
        at_end = getattr(getattr(unexpected, "token", None), "type", "") == "$END"
        position = len(text.rstrip()) if at_end else unexpected.pos_in_stream or 0
        problem = hint(text, position)
    before = text[:position].split("\n")
    raise ParseError(
        problem,
        source=source,
        line=line + len(before) - 1,
        column=len(before[-1]) + 1,
        text=text.split("\n")[len(before) - 1],
    )


def _is_too_deep(formula: Formula) -> bool:
    level: list[Node] = [formula]
    for _ in range(limits.NESTING + 1):
        level = [child for node in level for child in children(node)]
    return bool(level)
