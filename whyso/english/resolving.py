"""Check a model's logic against the parser, the KB's types and its names, with faults that the model can act on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from pydantic import BaseModel, Field

from whyso.english.catalogue import Predicate
from whyso.english.mentions import Mention
from whyso.english.namesakes import meanings_of
from whyso.english.phrasing import in_words
from whyso.english.vocabulary import Vocabulary
from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import (
    Applied,
    Atom,
    Formula,
    Node,
    Var,
    as_literal,
    atoms,
    conjuncts,
    constants,
    rebuild,
    substitute,
)
from whyso.logic.parser import parse_formula, parse_query
from whyso.logic.printer import show, show_path, show_value

_MOST_MEANINGS, _MOST_ALTERNATIVES = 8, 3


class Translation(BaseModel):
    """One thing that a text says or asks."""

    statement: str = Field("", description="What it says or asks, as one plain English sentence.")
    suppose: list[str] = Field([], description="Its what-if conditions, each in logic.")
    logic: str | None = Field(description="The statement in logic.")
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

    @property
    def formulas(self) -> list[Formula]:
        return [*self.supposed, self.claim]

    def premises(self, kb: KnowledgeBase) -> list[str]:
        return [as_premise(each, kb) for each in self.supposed]

    def words(self, vocabulary: Vocabulary) -> str:
        return in_words(self.supposed, self.claim, vocabulary)


def resolve(
    translation: Translation, mentions: Sequence[Mention], vocabulary: Vocabulary, *, is_query: bool = True
) -> tuple[list[Resolved], bool]:
    """Parse a translation, and return it once for each meaning of its names, and whether the first is the one meant.

    Raises `WhysoError` for a fault that the model could mend. A name or predicate that the KB lacks is no such fault.
    """
    supposed = [part for each in translation.suppose if each.strip() for part in conjuncts(parse_formula(each))]
    claim = (parse_query if is_query else parse_formula)(translation.logic or "")
    formulas = [_respelt(each, vocabulary) for each in (*supposed, claim)]
    names = [each for formula in formulas for each in constants(formula) if isinstance(each, str)]
    meanings = {name: meanings_of(name, formulas, mentions, vocabulary) for name in names}
    found = []
    for choice in islice(product(*(each.names for each in meanings.values())), _MOST_MEANINGS):
        *supposed, claim = (substitute(each, dict(zip(meanings, choice, strict=True))) for each in formulas)
        found.append(Resolved(tuple(supposed), claim))
    if faults := [fault for each in found[0].formulas for fault in _type_faults(each, vocabulary)]:
        raise WhysoError(" ".join(dict.fromkeys(faults)))
    return found, all(each.is_settled for each in meanings.values())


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
    for place, arg in enumerate(written.args):
        if not isinstance(arg, Var) and not vocabulary.fits(arg, predicate, place):
            kinds = "|".join(vocabulary.types_of(arg))
            yield f"{show_value(arg)} ({kinds}) cannot be argument {place + 1} of {predicate.usage}."
