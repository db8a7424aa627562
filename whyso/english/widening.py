"""`A is in B` also holds at several removes. A KB often stores one step, and derives the rest under another name."""

import re
from collections.abc import Iterator

from whyso.english.vocabulary import Vocabulary
from whyso.logic.formulas import Atom, Var

# Other relations do not nest: a neighbour's neighbour is none.
_NESTS = re.compile(r"\b(?:in|within|inside|(?:kind|type|sort|part|subclass|subset|subtype) of|contains|includes)$")


def wider(atom: Atom, vocabulary: Vocabulary) -> Iterator[Atom]:
    """The same atom with each predicate that one rule concludes from it, unless a stored fact settles it."""
    kb = vocabulary.kb
    stored = (kb.relations.get(atom.signature(sign)) for sign in (True, False))
    if (
        len(atom.args) != 2
        or not _NESTS.search(atom.predicate)
        or any(each and atom.args in each.rows for each in stored)
    ):
        return
    for rule in kb.rulebook.clauses_with(atom.signature(False)):
        conditions = [each for each in rule.literals if not each.concluded and each.atom.predicate not in kb.types]
        head = rule.conclusion
        if head and head.signature.positive and len(conditions) == 1 and not rule.guards:
            args = conditions[0].atom.args
            is_general = len(set(args)) == 2 and all(isinstance(each, Var) for each in args)
            if is_general and head.atom.args == args and conditions[0].atom.predicate == atom.predicate:
                yield kb.atom(head.signature, atom.args)
