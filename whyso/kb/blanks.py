"""A table's empty cells. They assert nothing, but nothing may be concluded from their absence either."""

from collections.abc import Iterable, Iterator

from whyso.kb.document import Document
from whyso.kb.relation import LazyRelation, Relation, by_shape, lines_of
from whyso.logic.formulas import Pattern, Signature


class Blanks:
    """Looks empty cells up in the documents that hold them."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self.predicates: set[Signature] = set()
        self._holders: dict[Signature, list[tuple[tuple[bool, ...], Relation, Document]]] = {}
        for document in documents:
            for signature, cells in document.blank_relations.items():
                self.predicates.add(signature)
                for shape, alike in by_shape(cells):
                    # An empty yes/no cell could be either.
                    for signed in (signature, signature.opposite()) if all(shape) else (signature,):
                        self._holders.setdefault(signed, []).append((shape, alike, document))
        # The literals that an empty cell could make true.
        self.signatures = frozenset(self._holders)

    def relations(self, signature: Signature) -> list[Relation]:
        """The empty cells of one predicate, as rows with None for the value."""
        return [relation for _, relation, _ in self._holders[signature]] if signature in self._holders else []

    def matching(self, signature: Signature, pattern: Pattern) -> Iterator[tuple[Pattern, str, str | None]]:
        """The cells that could satisfy the pattern if they were filled in, each with its place and cause."""
        predicate = signature.unsigned()
        for shape, relation, document in self._holders.get(signature, ()):
            known = tuple(value if filled else None for value, filled in zip(pattern, shape, strict=True))
            reason = relation.reason if isinstance(relation, LazyRelation) else None
            for cell in relation.match(known):
                place = f"{document.source}:{line}" if (line := lines_of(relation)[cell]) else document.source
                yield cell, place, document.blank_reasons.get((predicate, cell), reason)
