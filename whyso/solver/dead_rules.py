"""Finds rules that no data can make apply, and tools that no call can be allowed to use.

Both use the general encoding, in which having no solution is a proof.
"""

from collections.abc import Iterator
from typing import Any

import z3

from whyso.kb.lint.findings import Finding, problem_if
from whyso.logic.clauses import Clause, Literal, as_written
from whyso.logic.formulas import TRUE, Absent, Atom, Compare, Expression, Not, ValueOf, Var, applied, rebuild
from whyso.logic.printer import show
from whyso.logic.statements import EVERY_TOOL, ActionRule, Effect, Statement
from whyso.solver.cases import Solver
from whyso.solver.encoding import Encoding, Rules


def dead_rule(rules: Rules, statement: Statement) -> Iterator[Finding]:
    """Report the rule if its conditions exclude each other.

    It is only a note if they do so through other rules' conditions, since a premise may state a derived fact.
    """
    findings = []
    for clause in rules.clauses[statement]:
        if not _may_be_dead(rules, clause) or (finding := _dead_clause(rules, clause)) is None:
            return
        findings.append(finding)
    yield min(findings, key=lambda each: each.severity != "note")


def _may_be_dead(rules: Rules, clause: Clause) -> bool:
    """Spare the solver the rules of a taxonomy, which have one plain condition each."""
    conditions = [each for each in clause.literals if not each.concluded]
    return bool(clause.constraints or conditions[1:]) or any(
        rules.is_unique(each.signature.opposite()) and not rules.is_input(each.signature.opposite())
        for each in conditions
    )


def _dead_clause(rules: Rules, clause: Clause) -> Finding | None:
    encoding = Encoding(rules, is_general=True)
    terms, ways = encoding.terms, encoding.ways(clause)
    # A rule that concludes `false` is itself an exclusion, and is meant never to fire.
    exclusions = encoding.exclusions() if any(each.concluded for each in clause.literals) else []
    if Solver(encoding, terms.any(map(encoding.applies, ways)), *(holds for _, holds in exclusions)).allows(
        z3.Not(encoding.states_derived)
    ):
        return None
    # Each condition gets a switch, to find the fewest that exclude each other.
    causes: list[Any] = [*dict.fromkeys(part for way in ways for part, _ in way.conditions)]
    causes += dict.fromkeys(statement for statement, _ in exclusions)
    switch = {cause: z3.FreshBool("on", rules.context) for cause in causes}
    applies = terms.any(terms.all(z3.Implies(switch[part], holds) for part, holds in way.conditions) for way in ways)
    solver = Solver(encoding, applies, *(z3.Implies(switch[statement], holds) for statement, holds in exclusions))
    is_certain = not solver.allows(*switch.values())
    for cause in list(switch):
        others = [each for other, each in switch.items() if other is not cause]
        if not solver.allows(*others, *([] if is_certain else [z3.Not(encoding.states_derived)])):
            del switch[cause]
    shown = [text for cause in switch if (text := _shown(rules, clause, cause))]
    cited = [cause for cause in switch if isinstance(cause, Statement)]
    met = f"both {' and '.join(shown)}" if len(shown) == 2 else " & ".join(shown) or "its conditions"
    why = "".join(f", given {each.place}" for each in cited) + ("" if is_certain else ", by the rules that define them")
    message = f"This rule can never fire: no value meets {met}{why}."
    remedy = "Correct the conditions, or remove it."
    return Finding("never-fires", problem_if(is_certain), message, remedy, [clause.statement, *cited])


def _shown(rules: Rules, clause: Clause, cause: object) -> str | None:
    """Word a condition as its author wrote it. Clause form has replaced each computed argument by a variable."""
    written: dict[Any, Expression] = {
        each.atom.args[-1]: ValueOf(each.atom, each.atom.args[:-1]) for each in clause.literals if each.is_term
    }
    for each in clause.constraints:
        if isinstance(each, Compare) and as_written(each) is not each and each.left not in written:
            written[each.left] = each.right
    if isinstance(cause, Literal) and not cause.is_term:
        cause = rules.kb.literal(cause.signature.opposite(), cause.atom.args)
    if not isinstance(cause, Atom | Not | Absent | Compare) or (
        isinstance(cause, Compare) and written.get(cause.left) is cause.right
    ):
        return None
    for _ in written:
        cause = _with_expressions(cause, written)
    return f"the absence of {show(cause.body)}" if isinstance(cause, Absent) else show(cause)


def _with_expressions(node: Any, written: dict[Any, Expression]) -> Any:
    if isinstance(node, Atom):
        return applied(node, (written.get(arg, arg) for arg in node.args))
    return (
        written.get(node, node)
        if isinstance(node, Var)
        else rebuild(node, lambda each: _with_expressions(each, written))
    )


def _on_tool(rules: Rules, effect: Effect, tool: str) -> list[Clause]:
    return [
        clause
        for statement, clauses in rules.clauses.items()
        if isinstance(statement.content, ActionRule) and statement.content.effect == effect
        for clause in clauses
        if clause.conclusion and clause.conclusion.atom.args[0] in (tool, EVERY_TOOL)
    ]


def restricted_tools(rules: Rules) -> dict[str, Statement]:
    """Map each tool that a `forbid` with a condition names to such a statement."""
    actions = ((each, each.content) for each in rules.clauses if isinstance(each.content, ActionRule))
    forbids = [(statement, rule) for statement, rule in actions if rule.effect == "forbid"]
    banned = {tool for _, rule in forbids if rule.condition == TRUE for tool in rule.tools}
    return {tool: statement for statement, rule in forbids for tool in rule.tools if tool not in banned}


def blocked_tool(rules: Rules, tool: str) -> Iterator[Finding]:
    """Report a tool whose forbids cover every call that its permits allow."""
    if not (permits := _on_tool(rules, "permit", tool)):
        return
    encoding, forbids = Encoding(rules, is_general=True), _on_tool(rules, "forbid", tool)
    is_permitted = encoding.terms.any(encoding.applies(way) for each in permits for way in encoding.ways(each))
    escapes = [encoding.never(each) for each in forbids]
    solver = Solver(encoding, is_permitted, z3.Not(encoding.states_derived))
    if solver.allows() and not solver.allows(*escapes):
        message = f"Every call of {tool} that is permitted is also forbidden, so the tool can never run."
        cited = list(dict.fromkeys(each.statement for each in (*forbids, *permits)))
        yield Finding("no-conclusion", "note", message, "Correct the direction or the limit of a condition.", cited)
