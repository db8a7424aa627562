"""Reads Prolog, Datalog and RDF. This module has the formats, and what the readers in `prolog/` and `rdf/` are given.

A KB's files of one family are read together, since what a name in one of them means depends on the others.
"""

from pathlib import PurePath
from typing import NamedTuple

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


class Source(NamedTuple):
    name: str
    raw: bytes
    format: str
    may_be_unrelated: bool = False
    """True for a file found in a folder, where a `.pl` file may be Perl."""


class Options(NamedTuple):
    closed: bool = False
    """Programs: what cannot be derived is false, as in Prolog, and not just unknown."""
    language: str = "en"
    """RDF: whose labels become the names."""
    local_names: bool = False
    """RDF: name things by the end of their IRI, whatever their labels."""
