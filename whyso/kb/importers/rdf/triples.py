"""A file's triples with their lines. An IRI is a `str`, and so is a blank node, which starts with `_:`."""

from collections.abc import Hashable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, TypeAlias

import rdflib

from whyso.errors import WhysoError
from whyso.kb.document import Document
from whyso.kb.importers import Source

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
TYPE = f"{RDF}type"
STANDARD_PREFIXES = {RDF: "rdf", RDFS: "rdfs", OWL: "owl", XSD: "xsd", SKOS: "skos"}


class RdfLiteral(NamedTuple):
    text: str
    datatype: str = ""
    language: str = ""


Node: TypeAlias = str | RdfLiteral
# Subject, predicate, object and line.
Triple: TypeAlias = tuple[str, str, Node, int]


def is_blank(node: Node) -> bool:
    return isinstance(node, str) and node.startswith("_:")


class Graph:
    """Collects triples from rdflib's parsers, with their line numbers, which rdflib's own graphs do not keep."""

    def __init__(self, source: Source) -> None:
        self.document = Document(source.name)
        self.base = Path(source.name).absolute().as_uri()
        self.triples: list[Triple] = []
        # By namespace.
        self.prefixes: dict[str, str] = {}
        self.graph_names: dict[str, None] = {}
        self.line = 1
        self._blanks: dict[Hashable, str] = {}
        # The same on every reading, and never that of another file's blank node.
        self._mark = sha256(source.raw).hexdigest()[:8]

    def blank(self, identity: Hashable) -> str:
        return self._blanks.setdefault(identity, f"_:{self._mark}-{len(self._blanks) + 1}")

    def bind(self, prefix: str | None, namespace: str, override: bool = False) -> None:
        self.prefixes.setdefault(str(namespace), prefix or "")

    def add(self, triple: tuple[object, object, object]) -> None:
        subject, predicate, value = map(self._node, triple)
        if not (isinstance(subject, str) and isinstance(predicate, str)):
            raise self.error("a literal stands as a subject or a predicate")
        self.triples.append((subject, predicate, value, self.line))

    def error(
        self, problem: str, remedy: str = "Correct it, or name the syntax with `whyso import --format`"
    ) -> WhysoError:
        return WhysoError(f"{self.document.source}:{self.line}: {problem}. {remedy}")

    def _node(self, node: object) -> Node:
        if type(node) is str or type(node) is RdfLiteral:
            return node
        if isinstance(node, rdflib.Literal):
            # rdflib would turn "yes"^^xsd:boolean into false.
            text = "(no valid value)" if node.ill_typed and node.value is not None else str(node)
            return RdfLiteral(text, str(node.datatype or ""), node.language or "")
        return self.blank(node) if isinstance(node, rdflib.BNode) else str(node)
