"""Check a model's logic against the parser, the KB's types and its names, with faults that the model can act on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any, TypeAlias

from pydantic import BaseModel, Field

from whyso.english.briefing import Briefing
from whyso.english.catalogue import Predicate
from whyso.english.namesakes import meanings_of
from whyso.english.phrasing import in_words, sentence
from whyso.english.vocabulary import Vocabulary
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import (
    TRUE,
    Applied,
    Atom,
    Compare,
    Expression,
    Forall,
    Formula,
    Implies,
    Node,
    Value,
    Var,
    applied,
    as_literal,
    atoms,
    conjuncts,
    constants,
    free_variables,
    is_term,
    rebuild,
    substitute,
)
from whyso.logic.parser import parse_formula, parse_query
from whyso.logic.printer import show, show_path, show_value

MOST_MEANINGS, _MOST_ALTERNATIVES = 8, 3
_VALUE = Var("?value")
LookUp: TypeAlias = Callable[[Formula], Sequence[Mapping[Var, Value]]]
"""Gives each set of values that satisfies a query. A claim that is proved has one, which is empty."""


class Translation(BaseModel):
    """One thing that a text says or asks."""

    statement: str = Field("", description="What it says or asks, as one plain English sentence.")
    described: str = Field(
        "",
        description="Usually empty. If the text means one existing thing that it describes and does not name, as in "
        "'Noor's overdue book', the conditions that pick it out, such as borrower(?t, Noor) & is_overdue(?t). The "
        "other fields then use ?t for it, and do not repeat these conditions.",
    )
    suppose: list[str] = Field(
        [],
        description="Its what-if conditions, each a fact such as fine(NEW, 5) and never a comparison. For a general "
        "rule, take a value right at its stated threshold, and give one claim for each side of it.",
    )
    logic: str = Field("", description="The statement in logic.")
    alternatives: list[str] = Field(
        [],
        description="Usually none. Other logic that says the same, where the rules may decide only one form: the "
        "negation of an opposite predicate, or count(...) > 0 for a question whether there are any.",
    )

    @property
    def wordings(self) -> list["Translation"]:
        """This translation, and one for each alternative. A caller takes the first that the prover decides."""
        return [self, *(self.model_copy(update={"logic": each}) for each in self.alternatives[:_MOST_ALTERNATIVES])]


@dataclass(frozen=True)
class Resolved:
    """A translation in the KB's own spellings."""

    supposed: tuple[Formula, ...]
    claim: Formula
    described: Formula = TRUE
    """What the text says to pick out a thing that it does not name. The thing's name is already filled in."""
    supposed_as_written: tuple[Formula, ...] = field(default=(), compare=False)
    """The conditions before their values were worked out, which is how the text has them."""

    def premises(self, kb: KnowledgeBase) -> list[str]:
        return [as_premise(each, kb) for each in self.supposed]

    def words(self, vocabulary: Vocabulary) -> str:
        meant = (
            "" if self.described == TRUE else f"The thing meant was looked up: {sentence(self.described, vocabulary)} "
        )
        return meant + in_words(self.supposed_as_written, self.claim, vocabulary)


def resolve(
    translation: Translation, briefing: Briefing, look_up: LookUp, *, is_query: bool = True
) -> tuple[list[Resolved], bool]:
    """Parse a translation. Return it once for each meaning of its names and its description, and whether the first is
    surely the one meant.

    Raises `WhysoError` for a fault that the model could mend. A name or predicate that the KB lacks is no such fault.
    """
    vocabulary = briefing.vocabulary
    described = parse_query(translation.described) if translation.described.strip() else TRUE

    def parsed(text: str) -> Formula:
        return (
            parse_query(text) if any(each.name in text for each in free_variables(described)) else parse_formula(text)
        )

    supposed = [part for each in translation.suppose if each.strip() for part in conjuncts(parsed(each))]
    claim = (parse_query if is_query else parsed)(translation.logic)
    general = [each for each in free_variables(claim) if each not in free_variables(described)]
    if isinstance(claim, Implies) and general:
        # As a query for values, a rule would hold as soon as one thing kept it.
        claim = Forall(tuple(general), claim)
    formulas = [_respelt(each, vocabulary) for each in (described, *supposed, claim)]
    names = [each for formula in formulas for each in constants(formula) if isinstance(each, str)]
    meanings = {name: meanings_of(name, formulas, briefing.mentions, vocabulary) for name in names}
    choices = islice(product(*(each.names for each in meanings.values())), MOST_MEANINGS)
    named = [[substitute(each, dict(zip(meanings, choice, strict=True))) for each in formulas] for choice in choices]
    if faults := [fault for each in named[0] for fault in _type_faults(each, vocabulary)]:
        raise WhysoError(" ".join(dict.fromkeys(faults)))
    found = [each for own in named for each in _identified(own, look_up)][:MOST_MEANINGS]
    if not found:
        raise WhysoError(f"The KB has nothing that fits this description: {sentence(named[0][0], vocabulary)}")
    is_one_thing = described == TRUE or len(found) == 1
    return found, is_one_thing and all(each.is_settled for each in meanings.values())


def _identified(formulas: list[Formula], look_up: LookUp) -> Iterator[Resolved]:
    """Fill in each thing that fits the description, which is the first formula.

    `Is Ann's order late?` is not `Is some order of Ann late?`. It has a no as well as a yes, and with two orders it
    is ambiguous.
    """
    described, *rest = formulas
    used = {variable for each in rest for variable in free_variables(each)}
    seen = []
    for binding in [{}] if described == TRUE else look_up(described):
        if (things := {variable: value for variable, value in binding.items() if variable in used}) not in seen:
            seen.append(things)
            *supposed, claim = (substitute(each, things) for each in rest)
            computed = tuple(_computed(each, look_up) for each in supposed)
            yield Resolved(computed, claim, substitute(described, binding), tuple(supposed))
        if len(seen) == MOST_MEANINGS:
            return


def _computed(condition: Formula, look_up: LookUp) -> Formula:
    """Work out each value of a what-if that comes from the data, as in `fine(L, fine(L) - 2)`.

    Left as it is, the condition would be a rule about its own result, and contradict the stored value.
    """
    if not isinstance(condition, Applied):
        return condition

    def value_of(argument: Expression) -> Expression:
        if is_term(argument):
            return argument
        return next((each[_VALUE] for each in look_up(Compare("=", _VALUE, argument))), argument)

    return applied(condition.atom, map(value_of, condition.args))


def as_premise(formula: Formula, kb: KnowledgeBase) -> str:
    """Write a what-if condition. One on a yes/no column must set the field, or it would contradict the table."""
    if (literal := as_literal(formula)) and len(literal[0].args) == 1:
        table, field = kb.table_of(literal[0].signature()) or (None, None)
        if table is not None and field and (key := table.key_of(literal[0].args[0])) in table:  # type: ignore[arg-type]
            return "~" * (not literal[1]) + show_path((table.name, key, field))
    return show(formula)


def unknown_atoms(formula: Formula, vocabulary: Vocabulary) -> list[Atom]:
    return [each for each in atoms(formula) if each.signature() not in vocabulary.predicates]


def _respelt(node: Node, vocabulary: Vocabulary) -> Any:
    """Give each predicate the KB's spelling, in place of the plain one that the model was shown."""
    if isinstance(node, Atom):
        shown = node.spelling, len(node.args)
        by_bare_name = (each for each in vocabulary.predicates.values() if (each.bare_name, each.arity) == shown)
        known = vocabulary.predicates.get(node.signature()) or next(by_bare_name, None)
        return known.atom.with_args(node.args) if known else node
    node = rebuild(node, lambda each: _respelt(each, vocabulary))
    if isinstance(node, Applied) and (known := vocabulary.predicates.get(node.atom.signature())):
        return Applied(known.atom.with_args(node.atom.args), node.args)
    return node


def _type_faults(formula: Formula, vocabulary: Vocabulary) -> Iterator[str]:
    for each in atoms(formula):
        if predicate := vocabulary.predicates.get(each.signature()):
            yield from _misplaced(each, predicate, vocabulary)
        elif other := next(
            (one for key, one in vocabulary.predicates.items() if key.predicate == each.predicate), None
        ):
            yield f"{show(each)} has the wrong number of arguments for {other.usage}."


def _misplaced(written: Atom, predicate: Predicate, vocabulary: Vocabulary) -> Iterator[str]:
    # These parse as names, and only the prover gives them their values.
    named_values = {"today", *vocabulary.constants}
    for place, arg in enumerate(written.args):
        if not isinstance(arg, Var) and arg not in named_values and not vocabulary.fits(arg, predicate, place):
            kinds = "|".join(vocabulary.types_of(arg))
            yield f"{show_value(arg)} ({kinds}) cannot be argument {place + 1} of {predicate.usage}."
