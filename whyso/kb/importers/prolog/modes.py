"""Finds the rules whose logical reading is not what Prolog computes.

`\\+ married(X)` means "X is not married" only once X has a value; before, it means "nobody is". So each predicate
gets the arguments that its callers must supply, and those that it may leave without a value.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from whyso.kb.importers.assembly import NotRepresentable
from whyso.kb.importers.prolog.goals import (
    Goals,
    Indicator,
    PrologCall,
    PrologTest,
    Subquery,
    all_goals,
    is_negation,
    variables_of,
)
from whyso.kb.importers.prolog.rules import PrologRule, after_lost_cut
from whyso.kb.importers.prolog.terms import Term, variables
from whyso.logic.formulas import Var


def called_predicates(goals: Iterable[Goals]) -> list[Indicator]:
    return [goal.predicate for each in goals for goal in all_goals(each) if isinstance(goal, PrologCall)]


def values_under_negation(rules: Sequence[PrologRule]) -> set[Indicator]:
    """Find the predicates that a negation depends on, and whose last argument is compared or computed with.

    Whyso takes a key with no such fact for a missing value, where Prolog takes it for no value.
    """
    bodies = [(rule, goals) for rule in rules if not rule.problem for goals in rule.alternatives]
    negated = set(called_predicates((goal,) for _, goals in bodies for goal in all_goals(goals) if is_negation(goal)))
    compared: set[tuple[Indicator, int]] = set()
    size = -1
    while negated and size < (size := len(negated) + len(compared)):
        for rule, goals in bodies:
            tested: set[Term] = {*variables_of(goal for goal in all_goals(goals) if isinstance(goal, PrologTest))}
            tested.update(arg for place, arg in enumerate(rule.args) if (rule.predicate, place) in compared)
            for goal in all_goals(goals):
                if isinstance(goal, PrologCall):
                    compared.update((goal.predicate, place) for place, arg in enumerate(goal.args) if arg in tested)
            if rule.predicate in negated:
                negated.update(called_predicates([goals]))
    return {each for each in negated if each.arity > 1 and (each, each.arity - 1) in compared}


def reject_misreadings(rules: Sequence[PrologRule]) -> None:
    """Set the `problem` of each rule that cannot be kept."""
    _reject_wrong_modes(rules)
    _reject_cycles(rules)
    for rule in rules:
        if not rule.problem and (lost := next((each for each in rule.after if each.problem), None)):
            rule.problem = after_lost_cut(lost)


def _reject_wrong_modes(rules: Sequence[PrologRule]) -> None:
    inputs: dict[Indicator, set[int]] = defaultdict(set)
    unfilled: dict[Indicator, set[int]] = defaultdict(set)
    callers: dict[Indicator, list[PrologRule]] = defaultdict(list)
    for rule in rules:
        inputs[rule.predicate].update(place for earlier in rule.after for place in earlier.matched_places())
        for called in called_predicates(rule.alternatives):
            callers[called].append(rule)
    waiting = dict.fromkeys(reversed(rules))
    while waiting:
        rule, _ = waiting.popitem()
        before = len(inputs[rule.predicate]), len(unfilled[rule.predicate])
        try:
            for goals in () if rule.problem else rule.alternatives:
                _Walk(rule, inputs, unfilled).through(goals)
        except NotRepresentable as problem:
            rule.problem = str(problem)
        if before != (len(inputs[rule.predicate]), len(unfilled[rule.predicate])):
            waiting.update(dict.fromkeys(callers[rule.predicate]))


class _Walk:
    def __init__(
        self, rule: PrologRule, inputs: dict[Indicator, set[int]], unfilled: dict[Indicator, set[int]]
    ) -> None:
        self._rule, self._inputs, self._unfilled = rule, inputs, unfilled
        self._supplied: set[Var] = set()

    def through(self, goals: Goals) -> None:
        args = self._rule.args
        bound = self._goals(goals, set(), set(variables(*args))) | self._supplied
        for place, arg in enumerate(args):
            if arg in self._supplied:
                self._inputs[self._rule.predicate].add(place)
            elif isinstance(arg, Var) and arg not in bound:
                self._unfilled[self._rule.predicate].add(place)

    def _goals(self, goals: Goals, bound: set[Var], outside: set[Var]) -> set[Var]:
        bound = set(bound)
        equations: list[PrologTest] = []
        for index, goal in enumerate(goals):
            if isinstance(goal, PrologCall):
                wanted = [goal.args[place] for place in sorted(self._inputs[goal.predicate])]
                self._require(wanted, bound, f"is passed to {goal.predicate}, which only tests it,")
                open_places = self._unfilled[goal.predicate]
                bound.update(variables(*(arg for place, arg in enumerate(goal.args) if place not in open_places)))
            elif isinstance(goal, Subquery):
                others = [each for each in goals[:index] + goals[index + 1 :] if not is_negation(each)]
                later = goals[index + 1 :] if goal.kind == "once" else ()
                self._scope(goal, bound, outside.union(variables_of(others), variables_of(later)))
            else:
                wanted = {"either": [], "right": [goal.right]}.get(goal.needs, [goal.left, goal.right])
                self._require(wanted, bound, "is compared or computed with")
                equations.append(goal)
            self._solve(equations, bound)
        for equation in equations:
            if not (isinstance(equation.left, Var) and isinstance(equation.right, Var)):
                self._require([equation.left, equation.right], bound, "is computed with")
        return bound

    def _scope(self, scope: Subquery, bound: set[Var], outside: set[Var]) -> None:
        shared = [each for each in variables_of(scope.goals) if each in outside]
        if scope.kind == "once":
            # All but the first argument may be a result, of which a question would get too many.
            chosen = variables_of(goal for goal in scope.goals if not _only_tests(goal))
            given = bound | self._supplied | set(variables(*self._rule.args[:1]))
            if first := next((each for each in chosen if each in shared and each not in given), None):
                raise NotRepresentable(f"it takes only the first value of {_written(first)}, and a KB has no order")
        self._require(shared, bound, "is negated or tested")
        self._goals(scope.goals, bound, set(shared))

    def _require(self, terms: Sequence[Term], bound: set[Var], use: str) -> None:
        for variable in variables(*terms):
            if variable not in bound and variable not in self._supplied:
                if variable not in self._rule.args:
                    raise NotRepresentable(
                        f"{_written(variable)} {use} before it has a value. Put a goal that gives it one first"
                    )
                self._supplied.add(variable)

    def _solve(self, equations: list[PrologTest], bound: set[Var]) -> None:
        size = -1
        while size < len(bound):
            size = len(bound)
            for equation in equations:
                for target, source in ((equation.left, equation.right), (equation.right, equation.left)):
                    if isinstance(target, Var) and all(v in bound or v in self._supplied for v in variables(source)):
                        bound.add(target)


def _only_tests(goal: PrologCall | PrologTest | Subquery) -> bool:
    return is_negation(goal) or (isinstance(goal, PrologTest) and goal.needs in ("both", "later"))


def _written(variable: Var) -> str:
    return variable.name.partition("#")[0].rstrip("0123456789") if "#" in variable.name else variable.name


def _reject_cycles(rules: Sequence[PrologRule]) -> None:
    callers: dict[Indicator, set[Indicator]] = defaultdict(set)
    for rule in rules:
        for called in () if rule.problem else called_predicates(rule.alternatives):
            callers[called].add(rule.predicate)
    for rule in rules:
        negations = (goal for goals in rule.alternatives for goal in all_goals(goals) if is_negation(goal))
        if not rule.problem and (negated := set(called_predicates([tuple(negations)]))):
            above, stack = {rule.predicate}, [rule.predicate]
            while stack:
                stack += (new := callers[stack.pop()] - above)
                above |= new
            if above & negated:
                rule.problem = f"it makes {rule.predicate} depend on its own absence"
