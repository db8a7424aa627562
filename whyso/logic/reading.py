"""Reads one statement with the grammar: its syntax, then its variables, then its `because` text."""

import re
from dataclasses import replace
from typing import Any

from lark import Token, UnexpectedInput

from whyso import limits
from whyso.errors import ParseError
from whyso.logic.formulas import (
    TRUE,
    Atom,
    Compare,
    Expression,
    Forall,
    Formula,
    Iff,
    Implies,
    Node,
    Var,
    children,
    walk,
)
from whyso.logic.hints import hint
from whyso.logic.lines import PendingStatement, comma_in_number
from whyso.logic.statements import ActionRule, Constant, Content, Declaration, EmptyCell, ForbiddenBridge, Statement
from whyso.logic.syntax import Explained, Misread, PrologRule, read_expression, read_syntax
from whyso.logic.tokens import BadToken, read_name
from whyso.logic.variables import Binder

_TOO_DEEP = f"a statement nests at most {limits.NESTING} deep. Close its brackets, or split it into several rules"
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")


def read_statement(heading: Statement, pending: PendingStatement, *, query: bool) -> Statement:
    """Return `heading` with the content that the pending lines have. Raises `ParseError`."""
    text = "\n".join(pending.lines)
    try:
        if pending.deepest > limits.NESTING:
            raise Misread(_TOO_DEEP)
        if (comma := comma_in_number(text)) is not None:
            problem = "this could be one number or two. Write 1000 or 92.50 for one, or put a space after the comma"
            raise Misread(problem, comma)
        tree = read_syntax(text)
        content, binder = _with_variables_bound(tree.statement if isinstance(tree, Explained) else tree, query)
        statement = replace(heading, content=content)
        because = _because(tree.text, statement, binder) if isinstance(tree, Explained) else ()
        negated, names = tuple(binder.negated_as_failure), frozenset(binder.bare_names)
        return replace(statement, negated_as_failure=negated, bare_names=names, because=because)
    except Misread as misread:
        problem, position = misread.problem, misread.position
    except UnexpectedInput as unexpected:
        at_end = getattr(getattr(unexpected, "token", None), "type", "") == "$END"
        position = len(text.rstrip()) if at_end else unexpected.pos_in_stream or 0
        problem = hint(text, position)
    before = text[:position].split("\n")
    line, column = heading.line + len(before) - 1, len(before[-1]) + 1
    raise ParseError(problem, source=heading.file, line=line, column=column, text=pending.lines[len(before) - 1])


def _with_variables_bound(tree: Any, query: bool) -> tuple[Content, Binder]:
    """The statement with each word turned into a variable or a name."""

    def close(formula: Formula, **reading: bool) -> tuple[Any, Binder]:
        if _is_too_deep(formula):
            raise Misread(_TOO_DEEP)
        binder = Binder(formula, **reading)
        return binder.close(), binder

    match tree:
        case Declaration():
            return tree, Binder(TRUE)
        case PrologRule():
            return close(tree.rule, prolog=True)
        case ActionRule():
            rule, binder = close(Implies(tree.condition, TRUE))
            return replace(tree, condition=_unquantified(rule).left), binder
        case Constant():
            definition, binder = close(Compare("=", tree.name, tree.value))
            return replace(tree, value=definition.right), binder
        case ForbiddenBridge():
            rule, binder = close(tree.rule)
            if not isinstance(rule.body if isinstance(rule, Forall) else rule, Implies):
                raise Misread("a bridge is a rule: forbid bridge cuttlefish(x) -> fish(x)")
            return ForbiddenBridge(rule), binder
        case EmptyCell():
            is_open = [isinstance(arg, Token) and arg == "_" for arg in tree.atom.args]
            cell, binder = close(
                Atom("", tuple(arg for arg, gap in zip(tree.atom.args, is_open, strict=True) if not gap))
            )
            known = iter(cell.args)
            return EmptyCell(tree.atom.with_args(Var("_") if gap else next(known) for gap in is_open)), binder
    return close(tree, query=query)


def _unquantified(formula: Any) -> Any:
    while isinstance(formula, Forall):
        formula = formula.body
    return formula


def _because(token: Token, statement: Statement, binder: Binder) -> tuple[Expression, ...]:
    """Split the text into words and the expressions between its braces. A doubled brace stands for itself."""
    if (rule := statement.formula) is None or isinstance(statement.content, Declaration) or not _is_rule(rule):
        raise Misread("only a rule can have a `because` text. After anything else, write a # comment", token)
    variables = [variable for node in walk(rule) if isinstance(node, Forall) for variable in node.variables]
    pieces: list[Expression] = []
    try:
        text, end = read_name(str(token)), 0
        for found in _PLACEHOLDER.finditer(text):
            if len(found[0]) == 1:
                raise Misread("a brace is never matched. Write {n} for a value, and {{ for the brace itself")
            written = found[0][0] if found[1] is None else binder.explanation(read_expression(found[1]), variables)
            pieces += [text[end : found.start()], written]
            end = found.end()
    except UnexpectedInput:
        raise Misread(f"{found[0]} is not a value. Between braces, write one such as {{o.price}}", token) from None
    except (Misread, BadToken) as problem:
        raise Misread(problem.problem if isinstance(problem, Misread) else str(problem), token) from None
    return tuple(piece for piece in (*pieces, text[end:]) if piece != "")


def _is_rule(formula: Formula) -> bool:
    return isinstance(_unquantified(formula), Implies | Iff)


def _is_too_deep(formula: Formula) -> bool:
    """Whether the formula nests beyond the limit. It goes level by level, so it cannot overflow the stack."""
    level: list[Node] = [formula]
    for _ in range(limits.NESTING + 1):
        level = [child for node in level for child in children(node)]
    return bool(level)
