"""Clauses as rules. A cut becomes an exception to the clauses after it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import chain, islice

from whyso.kb.importers.assembly import NotRepresentable
from whyso.kb.importers.prolog.files import File, PrologSentence, has_cut
from whyso.kb.importers.prolog.goals import (
    MOST_GOALS,
    BodyReader,
    Goal,
    Goals,
    Indicator,
    PrologCall,
    PrologTest,
    Subquery,
    all_goals,
    negation,
    once,
    require_few_goals,
    together,
    variables_of,
)
from whyso.kb.importers.prolog.terms import (
    Compound,
    Functor,
    Term,
    arguments,
    functor,
    items,
    substitute,
    variables,
)
from whyso.logic.formulas import Var

_CONNECTIVES = (",", ";", ":", "\\+", "not", "-", "~", "!", "<=", "{}")
_MOST_CUTS = 50


@dataclass(eq=False)
class PrologRule:
    file: File
    sentence: PrologSentence
    predicate: Indicator
    args: tuple[Term, ...]
    alternatives: list[Goals] = field(default_factory=list)
    # The goals before its cut, and the earlier rules that have one.
    before_cut: Term | None = None
    after: list["PrologRule"] = field(default_factory=list)
    problem: str = ""
    # The arguments that the rule only evaluates. Prolog raises an error if a caller passes a name there.
    numeric_places: set[int] = field(default_factory=set)

    def matched_places(self) -> set[int]:
        """Return the argument places that decide whether the cut is reached."""
        uses = Counter(variables(*self.args, self.before_cut or "true"))
        return {place for place, arg in enumerate(self.args) if not isinstance(arg, Var) or uses[arg] > 1}


def heads_of(sentence: PrologSentence) -> list[Term]:
    """Return the atoms that the Prolog clause may conclude."""
    head = sentence.head
    while functor(head) == (":", 2):
        head = arguments(head)[1]
    return [each for each in items(head, *_CONNECTIVES) if functor(each)]


def rules_of(file: File, defined: Callable[[Functor], Indicator | None]) -> Iterator[PrologRule]:
    reader = BodyReader(file.dialect, defined)
    cuts: dict[Indicator, list[PrologRule]] = {}
    for sentence in file.sentences:
        heads = heads_of(sentence)
        is_definite = heads == (items(sentence.head, ",") if file.dialect == "souffle" else [sentence.head])
        for head in heads:
            predicate = defined(functor(head) or ("", 0))
            assert predicate
            rule = PrologRule(file, sentence, predicate, arguments(head), after=cuts.get(predicate, [])[:_MOST_CUTS])
            try:
                if sentence.problem or not is_definite:
                    raise NotRepresentable(sentence.problem or "its head is not one plain atom")
                _read_body(rule, reader)
            except NotRepresentable as problem:
                rule.problem = str(problem)
            except RecursionError:
                rule.problem = "it nests too deep"
            if has_cut(sentence.body):
                cuts.setdefault(predicate, []).append(rule)
            yield rule


def _read_body(rule: PrologRule, reader: BodyReader) -> None:
    reader.begin_clause()
    rule.args, computed = reader.arguments(rule.args)
    parts = items(rule.sentence.body, ",")
    if "!" in parts:
        place = parts.index("!")
        rule.before_cut = Compound(",", ("true", _joined(parts[:place])))
        body = together(once(reader.alternatives(rule.before_cut)), reader.alternatives(_joined(parts[place + 1 :])))
    else:
        body = reader.alternatives(rule.sentence.body)
    if len(rule.after) == _MOST_CUTS:
        raise NotRepresentable(f"it follows {_MOST_CUTS} or more clauses with cuts")
    exceptions = [_not_cut_by(earlier, rule, reader) for earlier in rule.after]
    alternatives = together(*exceptions, body, [computed])
    require_few_goals(len(list(islice(all_goals(chain(*alternatives)), MOST_GOALS))))
    rule.alternatives = [
        _binding_arguments(rule, _in_order(goals, rule.file.dialect == "prolog")) for goals in alternatives
    ]


def _binding_arguments(rule: PrologRule, goals: Goals) -> Goals:
    """Read `zero(X) :- X =:= 0` as `X = 0` and not `X + 0 = 0`, because no other goal gives X a value.

    A name then fails the test without an error, so the argument is added to the rule's `numeric_places`.
    """
    unbound = set(variables(*rule.args)) - set(variables_of(goal for goal in goals if isinstance(goal, PrologCall)))

    def rewritten(goal: Goal) -> Goal:
        if isinstance(goal, Subquery) and goal.kind == "once":
            return Subquery("once", tuple(map(rewritten, goal.goals)))
        if isinstance(goal, PrologTest) and (goal.operator, goal.needs) == ("=", "both"):
            for side, other in ((goal.left, goal.right), (goal.right, goal.left)):
                match side:
                    case Compound("+", (Var() as variable, 0)) if variable in unbound and isinstance(
                        other, Decimal | Compound
                    ):
                        rule.numeric_places.add(rule.args.index(variable))
                        return replace(goal, left=variable, right=other)
        return goal

    return tuple(map(rewritten, goals))


def _joined(goals: list[Term]) -> Term:
    joined: Term = "true"
    for goal in reversed(goals):
        joined = Compound(",", (goal, joined))
    return joined


def after_lost_cut(earlier: PrologRule) -> str:
    return f"it follows the cut on line {earlier.sentence.line}, which is left out"


def _not_cut_by(earlier: PrologRule, rule: PrologRule, reader: BodyReader) -> list[Goals]:
    if earlier.problem or earlier.before_cut is None:
        raise NotRepresentable(after_lost_cut(earlier))
    line = earlier.sentence.line
    values: dict[Var, Term] = {}
    matches: list[Term] = []
    for place, (theirs, ours) in enumerate(zip(earlier.args, rule.args, strict=True)):
        if isinstance(theirs, Var) and theirs not in values:
            values[theirs] = ours
            continue
        # In `grade(S, a) :- S >= 90, !.` the cut is missed by a caller who asks about grade b.
        if earlier.alternatives and (place or items(earlier.before_cut, ",") != ["true", "true"]):
            raise NotRepresentable(
                f"whether the cut on line {line} stops it depends on how it is called. "
                "Give that clause's result after the cut: grade(S, G) :- S >= 90, !, G = a"
            )
        matches.append(Compound("=", (ours, substitute(theirs, values))))
    own = {each: Var(f"{each.name}#{line}#") for each in variables(earlier.before_cut)}
    return negation(reader.alternatives(_joined([*matches, substitute(earlier.before_cut, own | values)])))


def _in_order(goals: Goals, is_prolog: bool) -> Goals:
    """Sort Datalog's goals into an order that Prolog could run. In Prolog itself, only `dif` is moved, to the end."""

    def turn(goal: Goal) -> int:
        if isinstance(goal, PrologTest):
            return 2 if goal.needs == "later" else 0 if is_prolog else 1 if goal.needs == "either" else 2
        return 0 if is_prolog or isinstance(goal, PrologCall) else 3

    inner = (
        Subquery(goal.kind, _in_order(goal.goals, is_prolog)) if isinstance(goal, Subquery) else goal for goal in goals
    )
    return tuple(sorted(inner, key=turn))
