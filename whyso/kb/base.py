"""A knowledge base: the facts and rules of its documents, indexed. It never changes once built."""

import os
from collections.abc import Iterable
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Any

from whyso.errors import WhysoError
from whyso.kb.blanks import Blanks
from whyso.kb.document import Document
from whyso.kb.files import PathLike, Stamp
from whyso.kb.merging import reconcile
from whyso.kb.names import Names
from whyso.kb.reader import read_text
from whyso.kb.relation import NO_FACTS, Relation
from whyso.kb.rulebook import Rulebook
from whyso.kb.settling import read_if_changed
from whyso.logic.formulas import Atom, Formula, Not, Row, Signature, Term, atoms
from whyso.logic.printer import show
from whyso.logic.statements import Content, Declaration, ForbiddenBridge, Statement


class KnowledgeBase:
    def __init__(self, documents: Iterable[Document] = ()) -> None:
        self.documents = list(documents)
        # What a model wrote and no person has approved. These are indexed like any other statement.
        self.drafts = [draft for document in self.documents for draft in document.drafts]
        self.paths: tuple[str, ...] = ()
        self._stamps: dict[str, Stamp] = {}
        self._holders: dict[Signature, list[Document]] = {}
        self.spellings: dict[str, str] = {}
        self.types: set[str] = set()
        # What is indexed. `documents` keeps the originals, which a reload or a hook's rows start from.
        self.reconciled = reconcile(self.documents)
        self.blanks = Blanks(self.reconciled)
        for document in self.reconciled:
            self._take_in(document)
        self.relations = {signature: self._relation(signature) for signature in self._holders}
        rows = chain(*(relation.rows for relation in self.relations.values()), *self.blanks.cells.values())
        values: set[Any] = set(chain.from_iterable(rows))
        values.discard(None)
        self.names_in_facts = in_facts = Names(values)
        written = (statement for document in self.documents for statement in document.statements)
        self.statements = [in_facts.resolve_statement(statement) for statement in written]
        self.names = in_facts.including(self.statements)
        self.rulebook = Rulebook(self.statements)
        self.rulebook.validate(self.statements)
        self.signatures = {Signature(*signature[:2]) for signature in chain(self.relations, self.blanks.cells)}
        # The predicates that some rule mentions. A declaration alone makes no use of one.
        self.in_rules: set[Signature] = set()
        for statement in self.statements:
            self._note_vocabulary(statement)
        self.forbidden = [each.content.rule for each in self.statements if isinstance(each.content, ForbiddenBridge)]

    def _take_in(self, document: Document) -> None:
        self.spellings = document.spellings | self.spellings
        self.types |= document.types
        for signature, rows in document.facts.items():
            if rows:
                self._holders.setdefault(signature, []).append(document)

    def _relation(self, signature: Signature) -> Relation:
        parts = [document.facts[signature] for document in self._holders[signature]]
        return Relation(parts[0] if len(parts) == 1 else dict.fromkeys(chain(*parts)))

    def _note_vocabulary(self, statement: Statement) -> None:
        formula = statement.formula
        if formula and "today" in statement.text and self.takes_today_for_a_date(formula):
            raise WhysoError(
                f"{statement.place}: as an argument, today could be a name or the date. "
                f"Write due(c, d) & d = today\n    {statement.text}"
            )
        for atom in atoms(formula) if formula else ():
            self.spellings.setdefault(atom.predicate, atom.spelling)
            self.signatures.add(signature := atom.signature())
            if not isinstance(statement.content, Declaration):
                self.in_rules.add(signature)
            if atom.is_type:
                self.types.add(atom.predicate)

    @classmethod
    def load(cls, *paths: PathLike) -> "KnowledgeBase":
        """From `.kb` files, tables, Prolog and RDF, and folders of them, with the repairs kept there."""
        empty = cls()
        empty.paths = tuple(os.fspath(path) for path in paths)
        return empty.current()

    @classmethod
    def from_text(cls, text: str, source: str = "text") -> "KnowledgeBase":
        return cls([read_text(text, source)])

    def with_documents(self, *documents: Document) -> "KnowledgeBase":
        """A new KB that also holds these, such as the rows of a database query."""
        return self._successor([*self.documents, *documents], self._stamps)

    def current(self) -> "KnowledgeBase":
        """This KB, or a new one if any of its files has changed. A broken edit raises; nothing is half loaded."""
        if not self.paths or not (changed := read_if_changed(self.paths, self._stamps, self.documents)):
            return self
        documents, stamps = changed
        in_memory = [document for document in self.documents if document.source not in self._stamps]
        return self._successor(documents + in_memory, stamps)

    def _successor(self, documents: list[Document], stamps: dict[str, Stamp]) -> "KnowledgeBase":
        successor = KnowledgeBase(documents)
        successor.paths, successor._stamps = self.paths, stamps
        return successor

    def takes_today_for_a_date(self, formula: Formula) -> bool:
        """As an argument `today` is a name, unless it stands where the KB keeps dates."""
        return "today" not in self.names_in_facts and any(
            isinstance(row[place], date)
            for atom in atoms(formula)
            for place, arg in enumerate(atom.args)
            if arg == "today"
            for row in self.relations.get(atom.signature(), NO_FACTS).rows
        )

    @property
    def warnings(self) -> list[str]:
        return [warning for document in self.documents for warning in document.warnings]

    def without_drafts(self) -> "KnowledgeBase":
        """The approved part. Raises `WhysoError` if that is not valid alone, as when it needs a drafted `closed`."""
        return KnowledgeBase(document.approved or document for document in self.documents) if self.drafts else self

    @cached_property
    def contents(self) -> dict[Content, Statement]:
        return {statement.content: statement for statement in reversed(self.statements)}

    @cached_property
    def statement_set(self) -> frozenset[Statement]:
        return frozenset(self.statements)

    def atom(self, signature: Signature, args: tuple[Term, ...]) -> Atom:
        predicate = signature.predicate
        is_type = signature.arity == 1 and predicate in self.types
        return Atom(predicate, args, self.spellings.get(predicate, predicate), is_type)

    def literal(self, signature: Signature, args: tuple[Term, ...]) -> Formula:
        atom = self.atom(signature, args)
        return atom if signature.positive else Not(atom)

    def fact(self, signature: Signature, row: Row) -> Statement | None:
        """The stored fact, with its file and line."""
        for document in self._holders.get(signature, ()):
            if (line := document.facts[signature].get(row)) is not None:
                fact = self.literal(signature, row)
                return Statement(fact, show(fact), document.source, line, document.comments.get(line, ""))
        return None
