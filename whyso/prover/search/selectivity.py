"""How many answers a condition is likely to have, so that the planner can start with the narrowest."""

from whyso.logic.formulas import Var
from whyso.prover.search.procedures import Goal, Procedure, Rule

# Guesses, for where no index can say.
_WITH_AN_ARGUMENT_KNOWN, _UNCONSTRAINED = 20.0, 1e7
_RULES_DEEP, _MOST_RULES = 4, 8
_CLEARLY_WIDER = 1.5


def expected_answers(goal: Goal, known: tuple[int, ...], depth: int = _RULES_DEEP) -> float:
    """Estimate a goal's number of answers when the arguments at the `known` places are bound."""
    procedure = goal.procedure
    stored = len(procedure.facts.rows) if procedure.facts else 0
    if procedure.is_stored:
        assert procedure.facts is not None
        if not known:
            return max(1, stored)
        # A table costs more than an index, whatever the index yields.
        return min(procedure.facts.rows_per_key(known), _WITH_AN_ARGUMENT_KNOWN - 1)
    if procedure.is_negative:
        # Contrapositives are cheap to test but costly to enumerate.
        return _UNCONSTRAINED * 100
    if known:
        return _WITH_AN_ARGUMENT_KNOWN
    if not depth or len(goal.args) > 1 or len(procedure.rules) > _MOST_RULES or procedure is procedure.domain:
        return _UNCONSTRAINED * len(goal.args)
    return stored + sum(_narrowest_condition(rule, depth - 1) for rule in procedure.rules)


def is_wider_from(link: Procedure, place: int) -> bool:
    """Whether a walk along these two-place links branches more from this end, as a tree does from its root."""
    return _fan_out(link, place, _RULES_DEEP) > _CLEARLY_WIDER * _fan_out(link, 1 - place, _RULES_DEEP)


def _fan_out(link: Procedure, place: int, depth: int) -> float:
    """Estimate the links for each node at this end. Only facts count, and rules that rename or reverse them."""
    width = link.facts.fan_out(place) if link.facts else 0.0
    for rule in link.rules[:_MOST_RULES] if depth else ():
        for goal in rule.goals:
            if goal.args in (rule.head, rule.head[::-1]):
                width += _fan_out(goal.procedure, goal.args.index(rule.head[place]), depth - 1)
                break
    return width


def _narrowest_condition(rule: Rule, depth: int) -> float:
    """Bound the answers of a rule with a unary head by those of its most selective condition."""
    estimates = (
        expected_answers(goal, tuple(place for place, arg in enumerate(goal.args) if type(arg) is not Var), depth)
        for goal in rule.goals[:_MOST_RULES]
        if rule.head[0] in goal.args
    )
    return min(estimates, default=_UNCONSTRAINED)
