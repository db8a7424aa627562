"""A rule as statements of the language, as near to Prolog's spelling as the language allows."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count

from whyso.kb.importers.prolog.goals import (
    Goal,
    Goals,
    Indicator,
    PrologCall,
    Subquery,
    is_negation,
    unscoped,
    variables_of,
)
from whyso.kb.importers.prolog.rules import PrologRule
from whyso.kb.importers.prolog.terms import Compound, Constant, Term, variables
from whyso.logic.formulas import Atom, Value, Var
from whyso.logic.printer import quote, show_predicate, show_value


class PrologWriter:
    def __init__(self, spellings: dict[Indicator, str], value: Callable[[Constant], Value]) -> None:
        self._spellings, self._value = spellings, value
        self._numbers = count(1)
        self._names: dict[Var, str] = {}
        self._uses: Counter[Var] = Counter()
        self._is_rule = False

    def statements(self, rule: PrologRule) -> Iterator[str]:
        for goals in rule.alternatives:
            yield from self._statements(self._spellings[rule.predicate], rule.args, goals)

    def _statements(self, head: str, args: tuple[Term, ...], goals: Goals) -> list[str]:
        goals = unscoped(goals)
        conditions = [goal for goal in goals if not is_negation(goal)]
        visible = {*variables(*args), *variables_of(conditions)}
        exceptions: list[Goals] = []
        helpers: list[str] = []
        for scope in (goal for goal in goals if isinstance(goal, Subquery)):
            inner = unscoped(scope.goals)
            # An exception cannot have exceptions, but it can be a predicate that does.
            if any(map(is_negation, inner)):
                shared = tuple(dict.fromkeys(each for each in variables_of(inner) if each in visible))
                helper = Indicator(f"meets exception {next(self._numbers)} to {head.replace('_', ' ')}", len(shared))
                self._spellings[helper] = helper.name
                helpers += self._statements(helper.name, shared, inner)
                inner = (PrologCall(helper, shared),)
            exceptions.append(inner)
        self._uses = Counter([*variables(*args), *variables_of(conditions + [g for each in exceptions for g in each])])
        self._names = _distinct_names(self._uses)
        self._is_rule = bool(goals or self._uses)
        text = self._atom(head, args)
        if self._is_rule:
            text += f" :- {', '.join(map(self._goal, conditions)) or 'true'}"
        return [text + "".join(f" unless {' & '.join(map(self._goal, each))}" for each in exceptions), *helpers]

    def _goal(self, goal: Goal) -> str:
        assert not isinstance(goal, Subquery)
        if isinstance(goal, PrologCall):
            return self._atom(self._spellings[goal.predicate], goal.args)
        return f"{self._term(goal.left)} {goal.operator} {self._term(goal.right)}"

    def _atom(self, spelling: str, args: tuple[Term, ...]) -> str:
        shown = ("_" if isinstance(arg, Var) and self._uses[arg] == 1 else self._term(arg) for arg in args)
        name = show_predicate(Atom(spelling))
        return f"{name}({', '.join(shown)})" if args else name

    def _term(self, term: Term) -> str:
        if isinstance(term, Var):
            return self._names[term] if self._uses[term] > 1 else f"?{self._names[term]}"
        if isinstance(term, Compound):
            sides = (f"({self._term(each)})" if isinstance(each, Compound) else self._term(each) for each in term.args)
            return f" {term.name} ".join(sides)
        value = self._value(term)
        # In a rule, a bare word could be taken for a constant, or refused where the facts have numbers.
        return quote(value) if isinstance(value, str) and (self._is_rule or value[0].isupper()) else show_value(value)


def _distinct_names(uses: Counter[Var]) -> dict[Var, str]:
    """Give each variable a distinct capitalised name, which Souffle's variables and `_Name` lack."""
    names: dict[Var, str] = {}
    for variable in uses:
        word = variable.name.partition("#")[0].lstrip("_?")
        word = word[:1].upper() + word[1:]
        name = word = word if word[:1].isupper() and word.isidentifier() else "Some"
        number = 1
        while name in names.values():
            name = f"{word}{(number := number + 1)}"
        names[variable] = name
    return names
