"""Prolog, Datalog and RDF as documents.

A KB's files of one family are read together: what a name in one of them means depends on the others.
"""

from collections.abc import Sequence
from pathlib import PurePath

from whyso.kb.document import Document
from whyso.kb.importers.sources import Options, Source

PROGRAMS = {".pl": "prolog", ".pro": "prolog", ".prolog": "prolog", ".dl": "datalog", ".datalog": "datalog"}
GRAPHS = {
    ".ttl": "turtle",
    ".trig": "trig",
    ".nt": "n-triples",
    ".nq": "n-quads",
    ".rdf": "rdf-xml",
    ".rdfs": "rdf-xml",
    ".owl": "rdf-xml",
    ".jsonld": "json-ld",
}
SUFFIXES = PROGRAMS | GRAPHS
FORMATS = (*dict.fromkeys(PROGRAMS.values()), "souffle", *dict.fromkeys(GRAPHS.values()))


def format_of(file: str) -> str | None:
    return SUFFIXES.get(PurePath(file).suffix.lower())


def is_rdf(format: str) -> bool:
    return format in GRAPHS.values()


def read_together(sources: Sequence[Source], options: Options | None = None) -> list[Document]:
    """Return one document for each source. Either all the sources are RDF, or none is."""
    # The readers are imported on use, so that a KB with no such file does not load them.
    if is_rdf(sources[0].format):
        from whyso.kb.importers.rdf import read_graphs

        return read_graphs(sources, options or Options())
    from whyso.kb.importers.prolog import read_programs

    return read_programs(sources, options or Options())
