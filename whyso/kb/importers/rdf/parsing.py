"""The syntaxes of RDF. No parser is given a way to open a file or an address."""

import io
import logging
import re
import warnings
from collections.abc import Iterator, MutableSequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from typing import Any
from xml.parsers import expat
from xml.sax import SAXParseException
from xml.sax.xmlreader import InputSource

from rdflib.compat import decodeUnicodeEscape
from rdflib.exceptions import ParserError
from rdflib.plugins.parsers.notation3 import BadSyntax, RDFSink, sfloat
from rdflib.plugins.parsers.rdfxml import create_parser
from rdflib.plugins.parsers.trig import TrigSinkParser

from whyso.kb.decoding import decode
from whyso.kb.importers import Source
from whyso.kb.importers.assembly import excerpt, some
from whyso.kb.importers.rdf.jsonld import parse_json_ld
from whyso.kb.importers.rdf.triples import RDF, XSD, Graph, Node, RdfLiteral
from whyso.kb.reader import Memo

_RESOURCE = r"<[^<>]*+>|_:\w(?:[\w.-]*[\w-])?"
_LITERAL = r'"(?:[^"\\]++|\\.)*+"(?:\^\^<[^<>]*+>|@[\w-]++)?'
_LINE = re.compile(
    rf"\s*+(?:({_RESOURCE})\s*+(<[^<>]*+>)\s*+({_RESOURCE}|{_LITERAL})\s*+({_RESOURCE})?\s*+\.\s*+)?(?:#.*)?"
)
_XML_START = re.compile(rb"\s*<(?:\?xml|!|[\w.-]+(?::[\w.-]+)?(?:\s|>\s*<[\w.-]+(?::[\w.-]+)?[\s>]))")
# Entities abbreviate namespaces. Nested ones can blow a small file up to any size.
_LONGEST_ENTITY = 10_000
_BARE_LITERALS = {bool: "boolean", int: "integer", Decimal: "decimal", sfloat: "double"}


def parse(source: Source) -> Graph:
    graph = Graph(source)
    # An .owl or .rdf file may hold any syntax. XML says its own encoding.
    is_xml = source.format == "rdf-xml" and _XML_START.match(
        source.raw[:2000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")
    )
    text = "" if is_xml else decode(source.raw, source.name).replace("\r\n", "\n").replace("\r", "\n")
    try:
        with _quietly():
            if is_xml:
                _parse_xml(source.raw, graph)
            elif source.format == "json-ld":
                parse_json_ld(text, graph)
            elif source.format in ("n-triples", "n-quads"):
                _parse_lines(text, graph)
            else:
                _TurtleParser(text, graph).read()
    except RecursionError:
        raise graph.error("this nests too deep", "Give the inner nodes names") from None
    # rdflib meets much bad input with whatever Python raises.
    except (ParserError, ValueError, LookupError, AssertionError, AttributeError, TypeError) as error:
        raise graph.error(f"this cannot be read as RDF ({excerpt(str(error))})") from None
    if graph.graph_names:
        graph.document.warnings.append(
            f"{source.name}: the named graphs are read as one, and their names are left out: {some(graph.graph_names)}"
        )
    return graph


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the traceback that rdflib logs for each bad literal. Whyso reports those as left out."""
    logger = logging.getLogger("rdflib.term")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="rdflib")
            yield
    finally:
        logger.disabled = was_disabled


def _parse_lines(text: str, graph: Graph) -> None:
    """N-Triples and N-Quads, the syntaxes of large dumps. One pattern is several times as fast as rdflib."""

    def read(token: str) -> Node:
        if token[0] == "_":
            return graph.blank(token)
        if token[0] == "<":
            return decodeUnicodeEscape(token[1:-1])
        body, _, tail = token[1:].rpartition('"')
        return RdfLiteral(decodeUnicodeEscape(body), *(("", tail[1:]) if tail[:1] == "@" else (tail[3:-1], "")))

    nodes = Memo(read)
    for graph.line, line in enumerate(text.split("\n"), 1):
        if not (found := _LINE.fullmatch(line)):
            raise graph.error(f"this is not a subject, a predicate, an object and a full stop: {excerpt(line)}")
        subject, predicate, value, name = found.groups()
        if subject:
            graph.triples.append((nodes[subject], nodes[predicate], nodes[value], graph.line))
            if name:
                graph.graph_names[name] = None


class _Sink(RDFSink):
    identifier = None

    def __init__(self, graph: Graph) -> None:
        super().__init__(self)  # type: ignore[arg-type]
        self._graph = graph

    def newGraph(self, identifier: Any) -> Any:
        if identifier:
            self._graph.graph_names[identifier] = None
        return self

    def newSymbol(self, *args: str) -> Any:
        return args[0]

    def newBlankNode(self, arg: Any = None, uri: str | None = None, why: Any = None) -> Any:
        return self._graph.blank(object())

    def newLiteral(self, s: str, dt: Any, lang: str | None) -> Any:
        return RdfLiteral(s, dt or "", lang or "")

    def makeStatement(self, quadruple: Any, why: Any = None) -> None:
        _, predicate, subject, value = quadruple
        if kind := _BARE_LITERALS.get(type(value)):
            value = RdfLiteral(str(value).lower(), XSD + kind)
        # The keyword `a` and an empty list come as pairs.
        predicate, value = (each[1] if type(each) is tuple else each for each in (predicate, value))
        self._graph.add((subject, predicate, value))


class _TurtleParser(TrigSinkParser):
    """TriG is Turtle with named graphs. A triple's line is that of its predicate."""

    def __init__(self, text: str, graph: Graph) -> None:
        super().__init__(_Sink(graph), baseURI=graph.base, turtle=True)
        self._text, self._graph, self._position = text + "\n", graph, 0

    def read(self) -> None:
        try:
            self.feed(self._text)
        except BadSyntax as error:
            self._move_to(error._i if error._i >= 0 else len(self._text) - 1)
            raise self._graph.error(f"this is not Turtle ({error._why})") from None
        for prefix, namespace in self._bindings.items():
            self._graph.bind(prefix, namespace)

    def objectList(self, argstr: str, i: int, res: MutableSequence[Any]) -> int:
        self._move_to(i)
        end = super().objectList(argstr, i, res)
        self._move_to(i)
        return end

    def _move_to(self, position: int) -> None:
        count = self._text.count
        self._graph.line += count("\n", self._position, position) - count("\n", position, self._position)
        self._position = position


class _AtRoot(Exception):
    pass


def _parse_xml(raw: bytes, graph: Graph) -> None:
    _inspect_xml(raw, graph)
    source = InputSource(graph.base)
    source.setByteStream(io.BytesIO(raw))

    class Located:
        bind = staticmethod(graph.bind)

        def add(self, triple: tuple[object, object, object]) -> None:
            graph.line = parser.getLineNumber()
            graph.add(triple)

    parser: Any = create_parser(source, Located())  # type: ignore[arg-type]
    try:
        parser.parse(source)
    except (SAXParseException, ParserError) as error:
        graph.line = parser.getLineNumber()
        problem = error.getMessage() if isinstance(error, SAXParseException) else str(error).split(": ", 1)[-1]
        raise graph.error(f"this is not RDF/XML ({problem})") from None


def _inspect_xml(raw: bytes, graph: Graph) -> None:
    """Refuse external entities, which rdflib would silently skip, and XML that is not RDF."""
    parser = expat.ParserCreate(namespace_separator="")

    def refuse_external(address: str | None) -> None:
        graph.line = parser.CurrentLineNumber
        if address:
            problem = f"this refers to {address}, and reading a file opens no other file or address"
            raise graph.error(problem, "Put its text in this file")

    lengths = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)

    def at_entity(
        name: str, _is_parameter: bool, text: str | None, _base: object, address: str | None, *_: object
    ) -> None:
        refuse_external(address)
        inner = re.findall(r"&([^#;&]+);", text or "")
        lengths[name] = len(text or "") + sum(lengths.get(each, _LONGEST_ENTITY) for each in inner)
        if lengths[name] > _LONGEST_ENTITY:
            raise graph.error(f"the entity {name} is too long, or uses a later one", "Write its text where it is used")

    def at_root(name: str, attributes: dict[str, str]) -> None:
        graph.line = parser.CurrentLineNumber
        if name != f"{RDF}RDF" and not any(each.startswith(RDF) for each in attributes):
            raise graph.error("this XML is not RDF/XML", "If it is OWL/XML, save the ontology as Turtle or RDF/XML")
        raise _AtRoot

    parser.StartDoctypeDeclHandler = lambda *declared: refuse_external(declared[1])
    parser.EntityDeclHandler = at_entity
    parser.StartElementHandler = at_root
    with suppress(_AtRoot, expat.ExpatError):
        parser.Parse(raw, True)
