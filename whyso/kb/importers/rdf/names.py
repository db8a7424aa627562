"""Names each resource by its label or the end of its IRI, and adds the IRI where two would share a name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from urllib.parse import unquote

from whyso.kb.importers import Options
from whyso.kb.importers.naming import as_name, as_predicate, told_apart
from whyso.kb.importers.rdf.triples import OWL, RDF, RDFS, SKOS, STANDARD_PREFIXES, Graph, Node, RdfLiteral, is_blank
from whyso.logic.names import canonical
from whyso.logic.printer import quote

LABELS = (f"{SKOS}prefLabel", f"{RDFS}label")
_NAMES = ("http://xmlns.com/foaf/0.1/name", "http://schema.org/name", "https://schema.org/name")
_SELF = ("me", "i", "this")
_WEB_PAGE = re.compile(r"\?|/$|\.[a-z]{2,5}$")


def _split(iri: str) -> tuple[str, str]:
    """Split an IRI into its namespace and local name."""
    trimmed = iri.rstrip("/#")
    end = max(trimmed.rfind("#"), trimmed.rfind("/"))
    end = (end if end >= 0 else trimmed.rfind(":")) + 1
    return trimmed[:end], trimmed[end:]


class Naming:
    def __init__(self, graphs: Sequence[Graph], options: Options) -> None:
        self._prefixes = {each: prefix for graph in graphs for each, prefix in graph.prefixes.items()}
        self._prefixes |= STANDARD_PREFIXES
        self._subjects = {triple[0] for graph in graphs for triple in graph.triples}
        self._labels: dict[str, tuple[tuple[int, int], str]] = {}
        language = options.language.lower()
        names: dict[str, str] = {}
        for graph in () if options.local_names else graphs:
            for subject, predicate, label, _ in graph.triples:
                if predicate in LABELS and isinstance(label, RdfLiteral) and label.text.strip():
                    self._consider(subject, label, LABELS.index(predicate), language)
                elif predicate in _NAMES and isinstance(label, RdfLiteral) and label.text.strip():
                    names.setdefault(subject, " ".join(label.text.split()))
        if names:
            self._name_the_nameless(names)

    def _name_the_nameless(self, names: dict[str, str]) -> None:
        """Use `foaf:name` or `schema:name` for blank nodes and IRIs such as `...#me`, unless the name is taken."""
        taken = Counter(self._choice(each, 0) for each in self._subjects)
        nameless = {
            subject: name
            for subject, name in names.items()
            if subject not in self._labels
            if is_blank(subject) or (local := self._choice(subject, 0)) in _SELF or taken[local] > 1
        }
        taken.update(nameless.values())
        self._labels |= {subject: ((0, 0), name) for subject, name in nameless.items() if taken[name] == 1}

    def _consider(self, subject: str, label: RdfLiteral, preference: int, language: str) -> None:
        tag = label.language.lower()
        fit = [tag == language, tag.partition("-")[0] == language.partition("-")[0], not tag, True].index(True)
        # A label in another language is better than Q90, but not than a word.
        if fit == 3 and not any(map(str.isdigit, _split(subject)[1])):
            return
        if subject not in self._labels or (fit, preference) < self._labels[subject][0]:
            self._labels[subject] = (fit, preference), " ".join(label.text.split())

    def short(self, node: Node) -> str:
        """Return the node as Turtle would write it, with a prefix where there is one."""
        if isinstance(node, RdfLiteral):
            return quote(node.text) + (f"^^{self.short(node.datatype)}" if node.datatype else "")
        namespace, local = _split(node)
        return f"{self._prefixes[namespace]}:{local}" if namespace in self._prefixes and local else node

    def _choice(self, iri: str, number: int) -> str | None:
        if number > 2:
            return None
        if label := self._labels.get(iri):
            return f"{label[1]} ({iri if number == 2 else self.short(iri)})" if number else label[1]
        if number or is_blank(iri) or (iri not in self._subjects and _WEB_PAGE.search(iri)):
            return self.short(iri) if number == 1 else iri
        return unquote(_split(iri)[1]) or iri

    def usual_name(self, iri: str) -> str | None:
        """Return the name that other files would use for the resource: its label, or else the end of its IRI."""
        name = self._choice(iri, 0)
        return None if name is None or name in _SELF or is_blank(name) else as_name(name)

    def of_things(self, iris: Iterable[str]) -> tuple[dict[str, str], list[str]]:
        def spell(iri: str, number: int) -> str | None:
            return None if (name := self._choice(iri, number)) is None else as_name(name)

        return told_apart(iris, spell)

    def of_predicates(
        self, used: Collection[tuple[str, int]]
    ) -> tuple[dict[tuple[str, int], str], list[tuple[str, int]]]:
        def identity(predicate: tuple[str, int], name: str) -> tuple[str, int]:
            return canonical(name, predicate[1]), predicate[1]

        def spell(predicate: tuple[str, int], number: int) -> str | None:
            name = self._choice(predicate[0], number + (predicate in yielding))
            return None if name is None else as_predicate(name, predicate[1])

        # The user's own `label` or `comment` keeps its name, and the standard one takes a prefix.
        yielding: set[tuple[str, int]] = set()
        standard = {each for each in used if each[0].startswith((RDF, RDFS, OWL))}
        own = {identity(each, spell(each, 0) or "") for each in used if each not in standard}
        yielding.update([each for each in standard if identity(each, spell(each, 0) or "") in own])
        return told_apart(used, spell, identity)
