"""Rewrites recursive rules over a binary predicate so that one query takes linear time.

    p(a,b) & p(b,c) -> p(a,c)    Linearising: as written it joins every path with every path, so one side is
                                 restricted to a single link.
    e(a,b) & p(b,c) -> p(a,c)    Factoring: for p(A, ?) it would table the answers of every node on the way.
                                 It is enough to find the nodes that A reaches, and take one last link from each.

For p(A, B), either form is walked from the end with the lower fan-out: up a tree, not down it. The conclusions are
the same, and proofs still cite the rules as written.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from whyso.logic.clauses import constraint_variables
from whyso.logic.formulas import Term, Var
from whyso.prover.search.procedures import Goal, Procedure, Rule
from whyso.prover.search.selectivity import is_wider_from

_ORIGIN, _FIRST, _SECOND = Var("'origin"), Var("'first"), Var("'second")


class _Transitive(NamedTuple):
    rule: Rule
    first: Goal
    second: Goal
    types: tuple[frozenset[Procedure], ...]  # of the start, the middle and the end


def rules_for(procedure: Procedure, bound: tuple[bool, ...]) -> Sequence[Rule]:
    """Return the procedure's rules, rewritten where that helps a goal with these arguments bound."""
    if len(bound) != 2 or procedure.signature is None:
        return procedure.rules
    recursive = [rule for rule in procedure.rules if _recursive_goals(procedure, rule)]
    for rule in recursive:
        if (transitive := _as_transitive(procedure, rule)) and (linear := _linearise(procedure, transitive, bound)):
            return linear
    if len(recursive) == 1 and bound[0] != bound[1]:
        return _factor(procedure, recursive[0], bound.index(False)) or procedure.rules
    # A contrapositive is cheap to test but costly to enumerate, so it is never asked with an unbound argument.
    if all(bound) and not procedure.is_negative:
        return [_from_narrow_end(procedure, rule) for rule in procedure.rules]
    return procedure.rules


def _from_narrow_end(procedure: Procedure, rule: Rule) -> Rule:
    """Put the recursive goal first if starting from the link would walk in the direction with more fan-out."""
    recursive = _recursive_goals(procedure, rule)
    links = [goal for goal in rule.goals if len(goal.args) > 1 and goal not in recursive]
    if len(recursive) == len(links) == 1 and len(links[0].args) == 2:
        ends = [place for place, arg in enumerate(links[0].args) if arg in rule.head]
        passes_other_end = any(arg in rule.head for arg in recursive[0].args)
        if len(ends) == 1 and passes_other_end and is_wider_from(links[0].procedure, ends[0]):
            return replace(rule, leading=recursive[0])
    return rule


def _recursive_goals(procedure: Procedure, rule: Rule) -> list[Goal]:
    return [goal for goal in rule.goals if goal.procedure is procedure]


def _are_distinct_variables(*terms: Term) -> bool:
    return all(isinstance(term, Var) for term in terms) and len(set(terms)) == len(terms)


def _types(rule: Rule, links: list[Goal], *variables: Term) -> tuple[frozenset[Procedure], ...] | None:
    """The one-place conditions on each variable, if the rule has no others beside its links."""
    others = [goal for goal in rule.goals if goal not in links]
    if rule.constraints or not _are_distinct_variables(*variables):
        return None
    if any(len(goal.args) != 1 or goal.args[0] not in variables for goal in others):
        return None
    return tuple(frozenset(goal.procedure for goal in others if goal.args == (each,)) for each in variables)


def _as_transitive(procedure: Procedure, rule: Rule) -> _Transitive | None:
    """Recognise `p(a,b) & p(b,c) -> p(a,c)`, with optional unary conditions on its variables."""
    if len(links := _recursive_goals(procedure, rule)) == 2:
        for first, second in (links, links[::-1]):
            if (first.args[0], second.args[1]) == rule.head and first.args[1] == second.args[0]:
                types = _types(rule, links, *first.args, second.args[1])
                return _Transitive(rule, first, second, types) if types else None
    return None


def _redirected(rule: Rule, goal: Goal, procedure: Procedure) -> Rule:
    """Copy the rule with one goal answered by another procedure."""
    return replace(rule, goals=tuple(Goal(procedure, each.args) if each is goal else each for each in rule.goals))


def _alias(procedure: Procedure) -> Rule:
    """Make a rule that passes on another procedure's answers. It leaves no step in the proof."""
    return Rule((_FIRST, _SECOND), (Goal(procedure, (_FIRST, _SECOND)),), role="alias")


def _linearise(procedure: Procedure, transitive: _Transitive, bound: tuple[bool, ...]) -> list[Rule] | None:
    """Restrict one side of a transitive rule to single links. None if its type conditions forbid that."""
    start, middle, end = transitive.types
    # A path can be regrouped from one side only if its inner nodes have the types of that side.
    sides = [(transitive.first, start <= middle), (transitive.second, end <= middle)]
    others = [rule for rule in procedure.rules if rule is not transitive.rule]
    link = procedure.variant(others)
    last_link_first = bound == (True, False) or (all(bound) and is_wider_from(link, 0))
    usable = [goal for goal, regroups in (sides[::-1] if last_link_first else sides) if regroups]
    if not usable:
        return None
    for rule in others:
        if start == middle == end and _is_symmetric(procedure, rule, middle):
            # Reversing each link reverses every path.
            one_way = procedure.variant([each for each in others if each is not rule])
            reverse = _redirected(rule, _recursive_goals(procedure, rule)[0], one_way)
            link = procedure.variant([_alias(one_way), reverse], with_facts=False)
    return [_alias(link), _redirected(transitive.rule, usable[0], link)]


def _is_symmetric(procedure: Procedure, rule: Rule, path_types: frozenset[Procedure]) -> bool:
    links = _recursive_goals(procedure, rule)
    types = _types(rule, links, *rule.head) if len(links) == 1 and links[0].args == rule.head[::-1] else None
    return types is not None and types[0] | types[1] <= path_types


def _factor(procedure: Procedure, rule: Rule, free: int) -> list[Rule] | None:
    """Rewrite a linear recursion that passes its `free` argument on unchanged. None if the rule has another shape."""
    recursive_goal, *more = _recursive_goals(procedure, rule)
    here, there, passed = rule.head[1 - free], recursive_goal.args[1 - free], rule.head[free]
    if more or recursive_goal.args[free] != passed or not _are_distinct_variables(here, there, passed):
        return None
    on_passed = tuple(goal for goal in rule.goals if goal.args == (passed,))
    move = tuple(goal for goal in rule.goals if goal is not recursive_goal and goal not in on_passed)
    if any(passed in goal.args for goal in move) or any(
        passed in constraint_variables(each) for each in rule.constraints
    ):
        return None

    def hop_rules() -> list[Rule]:
        first = replace(rule, head=(here, there), goals=move, role="hop")
        return [first, replace(first, head=(_ORIGIN, there), goals=(Goal(hops, (_ORIGIN, here)), *move))]

    hops = Procedure(hop_rules, procedure.domain, uses_absence=procedure.uses_absence)
    last_link = procedure.variant([each for each in procedure.rules if each is not rule])
    goals = (Goal(hops, (here, there)), Goal(last_link, recursive_goal.args), *on_passed)
    return [_alias(last_link), Rule(rule.head, goals, (), rule.clause, "jump")]
