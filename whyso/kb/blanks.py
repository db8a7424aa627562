"""A table's empty cells. They assert nothing, but nothing may be concluded from their absence either."""

from collections.abc import Iterable, Iterator

from whyso.kb.document import Document
from whyso.kb.relation import Relation
from whyso.logic.formulas import Pattern, Signature


class Blanks:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.cells: dict[Signature, dict[Pattern, str]] = {}
        self._reasons: dict[tuple[Signature, Pattern], str] = {}
        for document in documents:
            self._reasons.update(document.blank_reasons)
            for signature, cells in document.blanks.items():
                places = {cell: f"{document.source}:{line}" for cell, line in cells.items()}
                self.cells.setdefault(signature, {}).update(places)
        self._by_shape: dict[Signature, dict[tuple[bool, ...], Relation]] = {}
        for signature, rows in self.cells.items():
            shapes: dict[tuple[bool, ...], dict[Pattern, None]] = {}
            for row in rows:
                shapes.setdefault(tuple(value is not None for value in row), {})[row] = None
            for shape, alike in shapes.items():
                # An empty yes/no cell could be either.
                for signed in (signature, signature.opposite()) if all(shape) else (signature,):
                    self._by_shape.setdefault(signed, {})[shape] = Relation(alike)
        self.signatures = frozenset(self._by_shape)

    def relations(self, signature: Signature) -> list[Relation]:
        """The empty cells of one predicate, as rows with None for the value."""
        return list(self._by_shape[signature].values()) if signature in self._by_shape else []

    def matching(self, signature: Signature, pattern: Pattern) -> Iterator[tuple[Pattern, str, str | None]]:
        """The cells that could satisfy the pattern if they were filled in, each with its place and cause."""
        predicate = signature.unsigned()
        for shape, relation in self._by_shape.get(signature, {}).items():
            known = tuple(value if filled else None for value, filled in zip(pattern, shape, strict=True))
            for cell in relation.match(known):
                yield cell, self.cells[predicate][cell], self._reasons.get((predicate, cell))
