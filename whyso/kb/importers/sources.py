"""What an importer is given: the files, and the options for reading them."""

from typing import NamedTuple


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
