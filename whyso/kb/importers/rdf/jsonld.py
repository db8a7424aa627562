"""JSON-LD, with a line for each node, no context fetched and no key dropped in silence."""

import json
import json.scanner
import re
from bisect import bisect_left
from json.decoder import JSONObject  # type: ignore[attr-defined]
from typing import Any

from rdflib.plugins.parsers.jsonld import Parser
from rdflib.plugins.shared.jsonld.context import Context
from rdflib.plugins.shared.jsonld.errors import JSONLDException

from whyso.kb.importers.assembly import leave_out
from whyso.kb.importers.rdf.triples import Graph

_SCHEMA_ORG = re.compile(r"https?://schema\.org(/(docs/jsonldcontext\.json(ld)?)?)?")
_SCHEMA_ORG_WORDS = {"@vocab": "http://schema.org/", "schema": "http://schema.org/", "id": "@id", "type": "@type"}


class _Object(dict[str, Any]):
    line = 1


def parse_json_ld(text: str, graph: Graph) -> None:
    data = _load(text, graph)
    if not isinstance(data, dict | list):
        raise graph.error("JSON-LD is an object or a list of objects")
    try:
        _Parser(graph).parse(data, Context(base=graph.base, version=1.1), _Dataset(graph))  # type: ignore[arg-type]
    except JSONLDException as error:
        raise graph.error(f"this is not JSON-LD ({error})") from None


def _load(text: str, graph: Graph) -> Any:
    breaks = [found.start() for found in re.finditer("\n", text)]

    def read_object(start: tuple[str, int], strict: bool, scan: Any, *_: Any) -> tuple[_Object, int]:
        pairs, end = JSONObject(start, strict, scan, None, list)
        node = _Object(pairs)
        node.line = graph.line = bisect_left(breaks, start[1]) + 1
        if len(node) < len(pairs):
            raise graph.error("this object has a key twice", "Put the values in one list")
        # Every object passes here, so rdflib never sees an address that it would fetch.
        if "@import" in node:
            raise _refusal(node["@import"], graph)
        if "@context" in node:
            node["@context"] = _local(node["@context"], graph)
        return node, end

    # The scanner in C calls no hook that knows a position.
    decoder: Any = json.JSONDecoder()
    decoder.parse_object = read_object
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    try:
        return decoder.decode(text) if text.strip() else []
    except json.JSONDecodeError as error:
        graph.line = error.lineno
        raise graph.error(f"this is not JSON ({error.msg})") from None


def _local(context: Any, graph: Graph) -> Any:
    if isinstance(context, list):
        return [_local(each, graph) for each in context]
    if not isinstance(context, str):
        return context
    if not _SCHEMA_ORG.fullmatch(context):
        raise _refusal(context, graph)
    source = graph.document.source
    warning = f"{source}: schema.org's context is not fetched, so its dates and addresses are text unless typed here"
    if warning not in graph.document.warnings:
        graph.document.warnings.append(warning)
    return dict(_SCHEMA_ORG_WORDS)


def _refusal(address: object, graph: Graph) -> Exception:
    problem = f"this needs the context {address}, and reading a file opens no other file or address"
    return graph.error(problem, "Put that context's object in its place")


class _Dataset:
    context_aware = True

    def __init__(self, graph: Graph) -> None:
        self.default_context, self.bind = graph, graph.bind

    def get_context(self, name: object) -> Graph:
        self.default_context.graph_names[str(name)] = None
        return self.default_context


class _Parser(Parser):
    def __init__(self, graph: Graph) -> None:
        super().__init__()
        self._graph = graph

    def _add_to_graph(self, dataset: Any, graph: Any, context: Context, node: Any, topcontext: bool = False) -> Any:
        outer, self._graph.line = self._graph.line, getattr(node, "line", self._graph.line)
        subject = super()._add_to_graph(dataset, graph, context, node, topcontext)
        if subject is None and node is not None:
            leave_out(self._graph.document, self._graph.line, json.dumps(node), "it is no node with a usable @id")
        self._graph.line = outer
        return subject

    def _to_rdf_id(self, context: Context, id_val: str) -> Any:
        # rdflib drops an @id with a space, or makes one node of all such.
        return super()._to_rdf_id(context, id_val.replace(" ", "%20"))

    def _key_to_graph(
        self, dataset: Any, graph: Any, context: Context, subj: Any, key: str, obj: Any, *more: Any, **named: Any
    ) -> None:
        term = context.terms.get(key)
        if not key.startswith("@") and ":" not in ((term.id if term else context.expand(key)) or "").replace("@", ":"):
            reason = "it is a key to which the @context gives no IRI"
            leave_out(self._graph.document, self._graph.line, f"{json.dumps(key)}: {json.dumps(obj)}", reason)
        else:
            super()._key_to_graph(dataset, graph, context, subj, key, obj, *more, **named)
