"""A clause's body as alternatives, each a list of goals with no `;` in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, count, product
from math import prod
from typing import Literal, NamedTuple, TypeAlias

from whyso.kb.importers.assembly import NotRepresentable
from whyso.kb.importers.prolog.terms import LIST, Compound, Functor, Term, arguments, functor, items, variables
from whyso.logic.formulas import Var
from whyso.logic.values import OPPOSITE

MOST_ALTERNATIVES, MOST_GOALS = 500, 20_000


class Indicator(NamedTuple):
    name: str
    arity: int
    # Set if the predicate is private to this module.
    module: str = ""

    def __str__(self) -> str:
        return f"{self.name}/{self.arity}"


@dataclass(frozen=True, slots=True)
class PrologCall:
    predicate: Indicator
    args: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class PrologTest:
    operator: str
    left: Term
    right: Term
    # Both sides must have values by now, only the right must, either gives one to the other, or it can wait.
    needs: Literal["both", "right", "either", "later"]


@dataclass(frozen=True, slots=True)
class Subquery:
    """The goals have no solution (`not`), or only their first counts (`once`)."""

    kind: Literal["not", "once"]
    goals: Goals


Goal: TypeAlias = PrologCall | PrologTest | Subquery
Goals: TypeAlias = tuple[Goal, ...]

_ARITHMETIC = {"<": "<", ">": ">", "=<": "<=", "<=": "<=", ">=": ">=", "=:=": "=", "=\\=": "!="}
_IDENTITY = {"==": "=", "\\==": "!=", "\\=": "!=", "!=": "!=", "<>": "!="}
_NEGATIONS = ("\\+", "not", "tnot", "!", "~")
# Not all that Prolog systems have: those that a function-free program could call.
_BUILT_IN = """
abolish absolute_file_name abs acyclic_term aggregate aggregate_all append apply arg assert asserta assertion assertz
atom atom_chars atom_codes atom_concat atom_length atom_number atom_prefix atom_string atom_to_term atomic
atomic_concat atomic_list_concat b_getval b_setval bagof between blob call call_cleanup callable catch char_code
char_type clause close code_type compare compound concat_atom consult contains copy_term current_atom current_op
current_predicate current_prolog_flag debug display divmod downcase_atom exists_directory exists_file findall flag
float flush_output foldl foreach format freeze functor get get_char get_time getenv ground halt ignore integer
is_alpha is_digit is_list is_lower is_upper keysort last length listing maplist match max_list maybe member memberchk
min_list msort name nb_getval nb_setval nl nonvar normalize_space nth0 nth1 number number_chars number_codes
number_string numlist open plus portray_clause predicate_property print print_message put put_char random
random_between random_member rational re_match read read_line_to_string read_term recorda recorded recordz repeat
retract retractall reverse same_term see seen select setof shell sleep sort split_string statistics string
string_chars string_code string_codes string_concat string_length string_lower string_to_atom string_upper sub_atom
sub_atom_icasechk sub_string subsumes_term succ succ_or_zero sum_list sumlist tab tell term_string term_to_atom throw
time told trace ttyflush undefined unify_with_occurs_check upcase_atom var when wildcard_match write write_canonical
write_term writef writeln writeq
atom_to_chars current_module date_time_stamp date_time_value day_of_the_week delete exclude flatten format_time gensym
include intersection is_set is_stream list_to_set max_member min_member nextto parse_time partition permutation
stamp_date_time sub_term subset subtract union
"""
BUILT_IN = frozenset(_BUILT_IN.split())


def all_goals(goals: Iterable[Goal]) -> Iterator[Goal]:
    for goal in goals:
        yield goal
        if isinstance(goal, Subquery):
            yield from all_goals(goal.goals)


def terms_of(goals: Iterable[Goal]) -> Iterator[Term]:
    for goal in all_goals(goals):
        yield from (
            goal.args
            if isinstance(goal, PrologCall)
            else (goal.left, goal.right)
            if isinstance(goal, PrologTest)
            else ()
        )


def variables_of(goals: Iterable[Goal]) -> list[Var]:
    return variables(*terms_of(goals))


def is_negation(goal: Goal) -> bool:
    return isinstance(goal, Subquery) and goal.kind == "not"


def unscoped(goals: Goals) -> Goals:
    """Remove the `once` scopes, which change nothing after the modes have been checked."""
    inner = (unscoped(goal.goals) if isinstance(goal, Subquery) and goal.kind == "once" else (goal,) for goal in goals)
    return tuple(chain.from_iterable(inner))


def require_few_goals(number: int) -> None:
    """Refuse a Prolog clause that expands to too many goals, as nested conditions double at each level."""
    if number >= MOST_GOALS:
        raise NotRepresentable(f"it has over {MOST_GOALS:,} goals when written out. Split it")


def together(*parts: list[Goals]) -> list[Goals]:
    if prod(map(len, parts)) > MOST_ALTERNATIVES:
        raise NotRepresentable(f"it has over {MOST_ALTERNATIVES} alternatives. Give some a predicate of their own")
    return [tuple(chain.from_iterable(choice)) for choice in product(*parts)]


def negation(alternatives: list[Goals]) -> list[Goals]:
    def negated(goals: Goals) -> Goal:
        match goals:
            case (PrologTest(operator, left, right, needs),) if needs != "later":
                return PrologTest(OPPOSITE[operator], left, right, "both")
        return Subquery("not", goals)

    return [] if () in alternatives else [tuple(map(negated, alternatives))]


def once(alternatives: list[Goals]) -> list[Goals]:
    return [(Subquery("once", goals),) if goals else () for goals in alternatives]


def plain(term: Term) -> Term:
    if isinstance(term, Compound):
        what = "a list" if term.name in (LIST, "[|]") else f"the compound term {term.name}/{len(term.args)}"
        raise NotRepresentable(f"it has {what} as an argument, and there are no function symbols")
    return term


class BodyReader:
    """Reads clause bodies. `defined` returns a predicate if some file defines or declares it."""

    def __init__(self, dialect: str, defined: Callable[[Functor], Indicator | None]) -> None:
        self._is_prolog, self._defined = dialect == "prolog", defined
        self._fresh = (Var(f"Value{number}#") for number in count(1))
        self.begin_clause()

    def begin_clause(self) -> None:
        self._steps = count()

    def alternatives(self, body: Term) -> list[Goals]:
        """Return the body in disjunctive normal form. Raises `NotRepresentable` if the language cannot say it."""
        require_few_goals(next(self._steps))
        match body:
            case "true" | "otherwise":
                return [()]
            case "fail" | "false":
                return []
            case "!":
                raise NotRepresentable("it has a cut among alternatives, or more than one")
            case Compound(",", (_, _)):
                return together(*map(self.alternatives, items(body, ",")))
            case Compound(";", (Compound("->" | "*->" as arrow, (condition, then)), otherwise)):
                refused = together(negation(self.alternatives(condition)), self.alternatives(otherwise))
                return together(self.alternatives(Compound(arrow, (condition, then))) + refused)
            case Compound(";", (left, right)):
                return together(self.alternatives(left) + self.alternatives(right))
            case Compound("->", (condition, then)):
                return together(once(self.alternatives(condition)), self.alternatives(then))
            case Compound("*->", parts):
                return self.alternatives(Compound(",", parts))
            case Compound(name, (goal,)) if name in _NEGATIONS:
                return negation(self.alternatives(goal))
            case Compound(name, (left, right)) if name in _ARITHMETIC or name in _IDENTITY or name in ("=", "is"):
                return [(self._test(name, left, right),)]
        if (called := functor(body)) is None:
            raise NotRepresentable("it calls a variable or a value")
        if predicate := self._defined(called):
            return self._call(predicate, arguments(body))
        return self._undefined(body, Indicator(*called))

    def _undefined(self, goal: Term, predicate: Indicator) -> list[Goals]:
        match goal:
            case Compound("call", (inner,)):
                return self.alternatives(inner)
            case Compound("once", (inner,)):
                return once(self.alternatives(inner))
            case Compound("forall", (condition, action)):
                return negation(together(self.alternatives(condition), negation(self.alternatives(action))))
            case Compound("dif", (left, right)):
                return [(PrologTest("!=", plain(left), plain(right), "later"),)]
            case Compound("member" | "memberchk" as name, (item, Compound("[]", listed))):
                equal: list[Goals] = together(
                    [(PrologTest("=", plain(item), plain(each), "either"),) for each in listed]
                )
                return equal if name == "member" else once(equal)
        if predicate.name in BUILT_IN or not any(map(str.isalpha, predicate.name)):
            raise NotRepresentable(f"it calls the built-in {predicate}")
        return self._call(predicate, arguments(goal))

    def _call(self, predicate: Indicator, args: tuple[Term, ...]) -> list[Goals]:
        values, computed = self.arguments(args)
        return [(PrologCall(predicate, values), *computed)]

    def arguments(self, args: tuple[Term, ...]) -> tuple[tuple[Term, ...], Goals]:
        """Replace each arithmetic argument, which Datalog allows, by a variable and a goal that computes it."""
        values: list[Term] = []
        computed: list[Goal] = []
        for arg in args:
            if not self._is_prolog and isinstance(arg, Compound) and arg.name in ("+", "-", "*", "/", "%"):
                values.append(next(self._fresh))
                computed.append(PrologTest("=", values[-1], self._arithmetic(arg), "either"))
            else:
                values.append(plain(arg))
        return tuple(values), tuple(computed)

    def _test(self, name: str, left: Term, right: Term) -> PrologTest:
        if name == "is":
            return PrologTest("=", plain(left), self._evaluated(right), "right" if self._is_prolog else "either")
        if name in ("=:=", "=\\="):
            return PrologTest(_ARITHMETIC[name], self._evaluated(left), self._evaluated(right), "both")
        if name in _ARITHMETIC:
            return PrologTest(_ARITHMETIC[name], self._arithmetic(left), self._arithmetic(right), "both")
        left, right = (
            self._arithmetic(side) if isinstance(side, Compound) and not self._is_prolog else plain(side)
            for side in (left, right)
        )
        return PrologTest(_IDENTITY.get(name, name), left, right, "either" if name == "=" else "both")

    def _evaluated(self, term: Term) -> Term:
        """Write a lone variable as `N + 0`, so that a name is an error as in Prolog. `=` and `!=` would accept it."""
        return Compound("+", (term, Decimal(0))) if isinstance(term, Var) else self._arithmetic(term)

    def _arithmetic(self, term: Term) -> Term:
        match term:
            case Var() | Decimal():
                return term
            case Compound("/", _) if not self._is_prolog:
                raise NotRepresentable("it divides, which Datalog may round and Whyso does not")
            case Compound("+" | "-" as name, (operand,)):
                return Compound(name, (Decimal(0), self._arithmetic(operand)))
            case Compound("+" | "-" | "*" | "/" as name, (left, right)):
                return Compound(name, (self._arithmetic(left), self._arithmetic(right)))
            case Compound(name, _):
                raise NotRepresentable(f"it computes with {name}, and there is only + - * /")
        raise NotRepresentable("it orders or computes with a name, which only numbers allow")
