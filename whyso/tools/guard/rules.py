"""Compare a rule as a draft states it with the KB's own.

An imagined case often cannot refute a wrong threshold, since a rule that fails gives `unknown`. So the model copies
the KB's rule with the draft's numbers in it, and the two are compared.
"""

from typing import NamedTuple

from whyso.errors import WhysoError
from whyso.kb.base import KnowledgeBase
from whyso.logic.formulas import Formula, Implies, Value, constants, substitute, walk
from whyso.logic.parser import parse_statement
from whyso.logic.statements import Declaration


class Restatement(NamedTuple):
    """A rule as the draft has it, and the KB's rules that differ from it in their numbers at most."""

    stated: Formula
    originals: list[Formula]

    @property
    def is_right(self) -> bool:
        return self.stated in self.originals

    @property
    def new_numbers(self) -> list[Value]:
        """The values that the draft has in place of the closest rule's."""
        own = constants(self.stated)
        changed = ([value for value in own if value not in constants(each)] for each in self.originals)
        return min(changed, key=len) or [value for value in own if not isinstance(value, str)]


def restatement(logic: str, kb: KnowledgeBase) -> Restatement | None:
    """Match a claim to the KB's approved rules. None if it is no rule of theirs, whatever its numbers."""
    try:
        stated = kb.definitions.resolve(parse_statement(logic), kb.names)
    except WhysoError:
        return None
    if isinstance(stated.content, Declaration) or stated.formula is None:
        return None
    if not any(isinstance(each, Implies) for each in walk(stated.formula)):
        return None
    shape, drafts = _shape(stated.formula), {(each.file, each.line) for each in kb.drafts}
    approved = (each for each in kb.statements if (each.file, each.line) not in drafts)
    originals = [each.formula for each in approved if each.formula and _shape(each.formula) == shape]
    return Restatement(stated.formula, originals) if originals else None


def _shape(formula: Formula) -> Formula:
    return substitute(formula, {each: "" for each in constants(formula) if not isinstance(each, str)})
