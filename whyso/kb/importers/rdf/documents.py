"""Translates a KB's RDF graphs, taken together, into documents."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from whyso.kb.document import Document
from whyso.kb.importers import Options
from whyso.kb.importers.assembly import NotRepresentable, finish, leave_out, mark_incomplete, some, statement_of
from whyso.kb.importers.naming import as_predicate
from whyso.kb.importers.rdf.axioms import DECLARATIONS, LIST_LINKS, LOGICAL, SWRL, Ontology, is_axiom
from whyso.kb.importers.rdf.literals import BOOLEAN, UNORDERED, value_of
from whyso.kb.importers.rdf.names import LABELS, Naming
from whyso.kb.importers.rdf.triples import (
    OWL,
    RDFS,
    STANDARD_PREFIXES,
    TYPE,
    XSD,
    Graph,
    Node,
    RdfLiteral,
    Triple,
    is_blank,
)
from whyso.kb.reader import Memo, add_statement
from whyso.logic.formulas import Atom, Formula, Value, Var, atoms, rebuild
from whyso.logic.names import atom, canonical
from whyso.logic.printer import quote, show
from whyso.logic.statements import Declaration
from whyso.logic.tokens import plain_value

_SAME_AS, _IMPORTS = f"{OWL}sameAs", f"{OWL}imports"
_ALIAS = "alsoCalled"
_NAMES_A_PROPERTY = (f"{OWL}onProperty", f"{OWL}inverseOf", f"{RDFS}subPropertyOf", f"{SWRL}propertyPredicate")


# A name that a resource had before `owl:sameAs` merged it, the resource that it now is, and where that was said.
_OtherName = tuple[str, str, Document, int]


def to_documents(graphs: Sequence[Graph], options: Options) -> list[Document]:
    other_names = _merge_equals(graphs, options)
    _Translation(graphs, options).write(other_names)
    finish(documents := [graph.document for graph in graphs])
    return documents


def _merge_equals(graphs: Sequence[Graph], options: Options) -> list[_OtherName]:
    """Replace resources that `owl:sameAs` joins by the first of them, and return the names that they had."""
    leaders: dict[Any, str] = {}

    def leader(node: Any) -> Any:
        while (above := leaders.get(node)) is not None:
            leaders[node] = leaders.get(above, above)
            node = above
        return node

    for graph in graphs:
        for subject, predicate, value, _ in graph.triples:
            if predicate == _SAME_AS and isinstance(value, str) and leader(subject) != leader(value):
                kept, merged = sorted((leader(subject), leader(value)), key=is_blank)
                leaders[merged] = kept
    if not leaders:
        return []
    naming, other_names = Naming(graphs, options), []
    for graph in graphs:
        for index, (subject, predicate, value, line) in enumerate(graph.triples):
            if predicate == _SAME_AS and isinstance(value, str):
                names = filter(None, map(naming.usual_name, (subject, value)))
                other_names += [(name, leader(subject), graph.document, line) for name in names]
                predicate, value = _ALIAS, RdfLiteral(naming.short(value if value in leaders else subject))
            graph.triples[index] = leader(subject), leader(predicate), leader(value), line
    return other_names


class _Translation:
    def __init__(self, graphs: Sequence[Graph], options: Options) -> None:
        self._graphs, self._naming = graphs, Naming(graphs, options)
        self._axioms: list[tuple[Document, Triple, Formula | Declaration]] = []
        # The nodes about which an axiom that is left out may conclude something. None stands for all.
        self._lost_axioms: list[tuple[Document, int, set[Node] | None]] = []
        self._facts = self._sort_out()

    def _triples(self) -> Iterator[Triple]:
        return (triple for graph in self._graphs for triple in graph.triples)

    def _leave_out(self, document: Document, triple: Triple, reason: object) -> None:
        shown = ("[...]" if is_blank(node) else self._naming.short(node) for node in triple[:3])
        leave_out(document, triple[3], " ".join(shown), str(reason))

    def _sort_out(self) -> list[list[Triple]]:
        """Read the axioms, and return each graph's other triples."""
        is_structure = Memo(lambda iri: iri in LOGICAL or iri in LIST_LINKS or iri.startswith((SWRL, XSD)))
        structure = (each for each in self._triples() if is_structure[each[1]] or each[2] == f"{RDFS}Datatype")
        with_resources = {each[1] for each in self._triples() if type(each[2]) is str}
        with_resources |= {each[0] for each in self._triples() if each[2] == f"{OWL}ObjectProperty"}
        ontology = Ontology(structure, with_resources)
        roots: list[Node] = []
        others: list[list[Triple]] = [[] for _ in self._graphs]
        for graph, rest in zip(self._graphs, others, strict=True):
            for triple in graph.triples:
                subject, predicate, value, _ = triple
                if (predicate == TYPE or predicate in LOGICAL) and is_axiom(subject, predicate, value):
                    self._read_axiom(ontology, graph.document, triple)
                    roots += [value] if predicate == TYPE and is_blank(value) else [subject, value]
                elif predicate != TYPE or value not in DECLARATIONS:
                    rest.append(triple)
        parts = set(filter(is_blank, ontology.reached(roots)))
        present = {each[0] for each in self._triples() if each[2] == f"{OWL}Ontology"}
        facts: list[list[Triple]] = [[] for _ in self._graphs]
        for graph, rest, kept in zip(self._graphs, others, facts, strict=True):
            for triple in rest:
                subject, predicate, value, line = triple
                if subject in parts and (is_structure[predicate] or predicate == TYPE):
                    continue
                if predicate == _IMPORTS and value not in present:
                    self._leave_out(graph.document, triple, "it is not fetched, and is not among the KB's files")
                    self._lost_axioms.append((graph.document, line, None))
                elif predicate in LOGICAL and predicate != f"{RDFS}range":
                    self._leave_out(graph.document, triple, "it is part of no axiom")
                elif predicate == TYPE and isinstance(value, RdfLiteral):
                    self._leave_out(graph.document, triple, "its class is a literal")
                else:
                    kept.append(triple)
        return facts

    def _read_axiom(self, ontology: Ontology, document: Document, triple: Triple) -> None:
        try:
            for read, concluded in ontology.readings(*triple[:3]):
                try:
                    if content := read():
                        self._axioms.append((document, triple, content))
                except (NotRepresentable, RecursionError) as problem:
                    is_endless = isinstance(problem, RecursionError)
                    self._leave_out(document, triple, "it contains itself" if is_endless else problem)
                    self._lost_axioms.append((document, triple[3], ontology.reached(concluded)))
        except NotRepresentable as problem:
            self._leave_out(document, triple, problem)

    def write(self, other_names: list[_OtherName]) -> None:
        self._choose_names()
        for name, resource, document, line in other_names:
            if (value := plain_value(name)) != self._values[resource]:
                document.aliases.setdefault((self._values[resource], value), line)
        for graph, facts in zip(self._graphs, self._facts, strict=True):
            self._write_facts(graph.document, facts)
        self._write_yes_no_facts()
        for document, triple, content in self._axioms:
            try:
                add_statement(document, statement_of(show(self._named(content)), document.source, triple[3]))
            except NotRepresentable as problem:
                self._leave_out(document, triple, problem)
                self._lost_axioms.append((document, triple[3], {each.predicate for each in _atoms(content)}))
        for document, line, nodes in self._lost_axioms:
            for key in self._predicates if nodes is None else sorted((str(n), a) for n in nodes for a in (1, 2)):
                if key in self._predicates:
                    mark_incomplete(document, self._predicates[key], (None,) * key[1], line)

    def _choose_names(self) -> None:
        predicates: dict[tuple[str, int], None] = {}
        nodes: dict[Any, None] = {}
        for facts in self._facts:
            for subject, predicate, value, _ in facts:
                nodes[subject] = None
                if predicate == TYPE:
                    predicates[str(value), 1] = None
                else:
                    predicates[predicate, 2] = nodes[value] = None
        for each in (each for *_, content in self._axioms for each in _atoms(content)):
            predicates[each.predicate, len(each.args)] = None
            nodes.update(dict.fromkeys(arg for arg in each.args if not isinstance(arg, Var)))
        predicates |= dict.fromkeys(self._only_in_lost_axioms({iri for iri, _ in predicates} | nodes.keys()))
        things, renamed_things = self._naming.of_things(node for node in nodes if isinstance(node, str))
        self._predicates, renamed = self._naming.of_predicates(predicates)
        self._values: dict[Node, Value] = {iri: plain_value(name) for iri, name in things.items()}
        # A table or a question that uses the shared name may mean any of the resources that had it.
        for iri in renamed_things:
            if shared := self._naming.usual_name(iri):
                self._graphs[0].document.aliases[things[iri], plain_value(shared)] = 0
        self._bad_values: dict[Node, str] = {}
        literals = [node for node in nodes if isinstance(node, RdfLiteral)]
        short = Memo(self._naming.short)
        for literal in literals:
            try:
                self._values[literal] = value_of(literal, short[literal.datatype])
            except NotRepresentable as problem:
                self._bad_values[literal] = str(problem)
        names = [*(things[each] for each in renamed_things), *(self._predicates[each] for each in renamed)]
        self._warn("some resources share a label or a local name, and are kept apart as", names)
        self._quote_texts(literals, {name: iri for iri, name in things.items() if (iri, 1) not in predicates})
        unordered = sorted({self._naming.short(each.datatype) for each in literals if each.datatype in UNORDERED})
        self._warn("values of these types are text, which cannot be ordered", unordered)

    def _only_in_lost_axioms(self, used: set[Node]) -> list[tuple[str, int]]:
        """Find the classes and properties that only a left-out axiom concludes, as another file may negate them."""
        reached = {node for *_, nodes in self._lost_axioms for node in nodes or () if isinstance(node, str)}
        unused = sorted(each for each in reached - used if not each.startswith(("_:", SWRL, *STANDARD_PREFIXES)))
        properties = {each[2] for each in (self._triples() if unused else ()) if each[1] in _NAMES_A_PROPERTY}
        return [(each, 2 if each in properties else 1) for each in unused]

    def _quote_texts(self, literals: list[RdfLiteral], named: dict[Any, str]) -> None:
        """Rename a text that is also a resource's name, such as the surname "Paris" beside the city.

        The two stay lookalikes, since a rule or question that says Paris may mean either. A text that describes only
        the resource of that name, such as its `:name`, is not renamed.
        """
        values = self._values
        alike = {literal for literal in literals if values.get(literal) in named}
        borrowed = {
            values[value]
            for facts in (self._facts if alike else ())
            for subject, _, value, _ in facts
            if value in alike and named[values[value]] != subject
        }
        values.update({each: f"{values[each]} (text)" for each in alike if values[each] in borrowed})
        self._graphs[0].document.aliases |= {(f"{each} (text)", each): 0 for each in sorted(borrowed, key=str)}
        quoted = sorted(f"{each} (text)" for each in borrowed)
        self._warn("some texts are also the name of a resource, and are kept apart from it as", quoted)

    def _warn(self, problem: str, examples: list[str]) -> None:
        if examples:
            document = self._graphs[0].document
            document.warnings.append(f"{document.source}: {problem}: {some(map(quote, examples))}")

    def _write_facts(self, document: Document, facts: list[Triple]) -> None:
        document.types |= {canonical(name, 1) for (_, arity), name in self._predicates.items() if arity == 1}
        members = Memo(lambda kind: document.rows(self._predicates[kind, 1], 1))
        rows = Memo(lambda predicate: document.rows(self._predicates[predicate, 2], 2))
        values = self._values
        for triple in facts:
            subject, predicate, value, line = triple
            if predicate == TYPE:
                members[value].setdefault((values[subject],), line)
            elif value not in values:
                self._leave_out(document, triple, self._bad_values[value])
                mark_incomplete(document, self._predicates[predicate, 2], (values[subject], None), line)
            elif predicate not in LABELS or values[value] != values[subject]:
                rows[predicate].setdefault((values[subject], values[value]), line)

    def _write_yes_no_facts(self) -> None:
        """Write `:ann :blocked true` also as `blocked(ann)`, and `false` as `~blocked(ann)`, like a yes/no column.

        The fact is only marked as possible if its value is ill-typed or disputed, or a class has the same name.
        """
        classes = {canonical(name, 1) for (_, arity), name in self._predicates.items() if arity == 1}
        said: dict[str, dict[str, dict[Value | None, tuple[Document, int]]]] = {}
        for graph, facts in zip(self._graphs, self._facts, strict=True):
            for subject, predicate, value, line in facts:
                if isinstance(value, RdfLiteral) and value.datatype == BOOLEAN:
                    places = said.setdefault(predicate, {}).setdefault(subject, {})
                    places.setdefault(self._values.get(value), (graph.document, line))
        for predicate, subjects in said.items():
            spelling = as_predicate(self._predicates[predicate, 2], 1)
            is_class = canonical(spelling, 1) in classes
            for number, (subject, places) in enumerate(subjects.items()):
                (answer, (document, line)), *others = places.items()
                row = (self._values[subject],)
                if not (others or is_class or answer is None):
                    document.rows(spelling, 1, answer == "true")[row] = line
                elif others or answer != "false":
                    mark_incomplete(document, spelling, row, line)
                if number == 0 and not is_class:
                    column = Declaration("column", atom(spelling, [Var("?1")]))
                    document.statements.append(statement_of(show(column), document.source, line))

    def _named(self, node: Any) -> Any:
        if isinstance(node, Declaration):
            return replace(node, atom=self._named(node.atom))
        if not isinstance(node, Atom):
            return rebuild(node, self._named)
        if problem := next(filter(None, map(self._bad_values.get, node.args)), None):  # type: ignore[arg-type]
            raise NotRepresentable(problem)
        args = (arg if isinstance(arg, Var) else self._values[arg] for arg in node.args)  # type: ignore[index]
        return atom(self._predicates[node.predicate, len(node.args)], args)


def _atoms(content: Formula | Declaration) -> Iterator[Atom]:
    return atoms(content.atom if isinstance(content, Declaration) else content)
