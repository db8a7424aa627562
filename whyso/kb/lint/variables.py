"""Finds mix-ups between names and variables in rules."""

import re
from collections import Counter
from collections.abc import Iterator

from rapidfuzz.distance import OSA

from whyso.kb.lint.findings import Finding, problem_if
from whyso.kb.lint.usage import KbUsage, Slot, given_values, slots_of
from whyso.kb.pitfalls import idle_equations
from whyso.logic.formulas import Forall, Implies, Value, Var, walk
from whyso.logic.printer import quote, show, show_value
from whyso.logic.statements import ActionRule, Statement

_QUANTIFIER = re.compile(r"∀|\bforall\b")


def _resembles(name: str, variable: Var, uses: int) -> bool:
    """Whether the name may be a typo for the variable, which the rule has `uses` times."""
    word = variable.name.removeprefix("?")
    if len(word) > 1:
        return OSA.distance(name.casefold(), word.casefold()) <= (len(word) > 3 or uses == 1)
    # A letter is a keystroke from many real names, such as UK from k.
    return name == word * 2 or (uses == 1 and len(name) == 2 and word in name)


def _introduced(usage: KbUsage) -> set[Value | Var]:
    """Return the names that a rule concludes without testing them, as `vip(c) -> tier(c, gold)` does."""
    return {
        arg
        for clause in usage.rules
        for literal in clause.literals
        if literal.concluded
        for arg in set(literal.atom.args) - given_values(clause)
    }


def _names_for_variables(usage: KbUsage, rule: Statement, introduced: set[Value | Var]) -> Iterator[Finding]:
    assert rule.formula is not None
    formula = rule.content.condition if isinstance(rule.content, ActionRule) else rule.formula
    nodes = [*walk(formula), *(node for each in rule.because if not isinstance(each, str) for node in walk(each))]
    variables = Counter(node for node in nodes if isinstance(node, Var) and not node.name.startswith("?_"))
    slots: dict[Value | Var, set[Slot]] = {}
    for atom in usage.atoms[rule]:
        for slot, arg in slots_of(atom):
            slots.setdefault(arg, set()).add(slot)
    for name in dict.fromkeys(node for node in nodes if isinstance(node, str)):
        if name in usage.kb.names_in_facts or show_value(name) != name or quote(name) in rule.text:
            continue
        likeliest_first = sorted(variables, key=variables.__getitem__)
        if meant := next((each for each in likeliest_first if _resembles(name, each, variables[each])), None):
            message, spelling = f"{name} is a name that no fact has, beside the variable {meant.name}.", meant.name
        elif len(slots.get(name, ())) > 1 and name not in introduced:
            message, spelling = f"{name} is a name, not a variable, so the rule is about {name} alone.", f"?{name}"
        else:
            continue
        remedy = f"Write {spelling} for a variable, or {quote(name)} for a name."
        yield Finding("misspelt-variable", "problem", message, remedy, [rule])


def _unbound_conclusions(usage: KbUsage, rule: Statement) -> Iterator[Finding]:
    """Report a variable that only the conclusion has, as `y` in `bird(x) -> flies(y)`."""
    if not isinstance(rule.content, Forall) or _QUANTIFIER.search(rule.text):
        return
    if not isinstance(rule.content.body, Implies):
        return
    in_conditions = Counter(node for node in walk(rule.content.body.left) if isinstance(node, Var))
    concluded = Counter(node for node in walk(rule.content.body.right) if isinstance(node, Var))
    named = [each for each in rule.content.variables if not each.name.startswith("?_")]
    unused = [each for each in named if in_conditions[each] == 1 and not concluded[each]]
    for variable in named:
        if concluded[variable] == 1 and not in_conditions[variable]:
            yield Finding(
                "misspelt-variable",
                problem_if(unused),
                f"No condition has {variable.name}, so the rule concludes this for everything.",
                f"Write {unused[0].name if unused else 'a condition on it'}, or say `forall {variable.name}` if so.",
                [rule],
            )


def _letters_for_names(rule: Statement) -> Iterator[Finding]:
    for variable, other in idle_equations(rule):
        yield Finding(
            "misspelt-variable",
            "problem",
            f"{variable.name} is a variable that nothing else uses, so {show(other)} equals it whatever its value.",
            f'Write "{variable.name}" for the name, or delete the test.',
            [rule],
        )


def misspelt(usage: KbUsage) -> Iterator[Finding]:
    """Report names that were probably meant as variables, and variables that were meant as names or as each other."""
    introduced = _introduced(usage)
    for statement in usage.in_time(usage.atoms):
        found = list(_names_for_variables(usage, statement, introduced)) or list(_unbound_conclusions(usage, statement))
        yield from found or _letters_for_names(statement)
