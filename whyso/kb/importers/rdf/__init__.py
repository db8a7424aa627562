"""RDF: triples as facts, classes as types, and the RDFS and OWL axioms that are first-order as rules."""

from collections.abc import Sequence
from importlib.util import find_spec

from whyso.errors import MissingExtraError
from whyso.kb.document import Document
from whyso.kb.importers import Options, Source


def read_graphs(sources: Sequence[Source], options: Options) -> list[Document]:
    if not find_spec("rdflib"):
        raise MissingExtraError(f"Reading {sources[0].name}", "rdf")
    from whyso.kb.importers.rdf.documents import to_documents
    from whyso.kb.importers.rdf.parsing import parse

    return to_documents([parse(source) for source in sources], options)
