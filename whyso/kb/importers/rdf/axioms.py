"""RDFS and OWL axioms as formulas. Their predicates are still IRIs, and their constants `Node`s."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations, count, pairwise
from typing import Any, TypeAlias

from whyso.kb.importers.assembly import NotRepresentable
from whyso.kb.importers.rdf.literals import is_datatype
from whyso.kb.importers.rdf.triples import OWL, RDF, RDFS, TYPE, Node, RdfLiteral, Triple, is_blank
from whyso.logic.formulas import (
    FALSE,
    TRUE,
    Atom,
    Exists,
    Forall,
    Formula,
    Implies,
    Not,
    Var,
    conjoin,
    disjoin,
    free_variables,
    negate,
)
from whyso.logic.statements import Declaration

SWRL = "http://www.w3.org/2003/11/swrl#"
LIST_LINKS = (f"{RDF}first", f"{RDF}rest")
_MOST_DISJOINT, _MOST_EXPRESSIONS = 200, 5_000
_X, _Y, _Z = map(Var, "xyz")


def _owl(names: str) -> set[str]:
    return {OWL + name for name in names.split()}


_DEFINING = _owl("intersectionOf unionOf complementOf oneOf onProperty")
_RELATING = {RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")} | _owl(
    "equivalentClass equivalentProperty disjointWith propertyDisjointWith inverseOf propertyChainAxiom "
    "disjointUnionOf hasKey differentFrom"
)
_MEANINGS = _owl(
    "intersectionOf unionOf complementOf oneOf someValuesFrom allValuesFrom hasValue hasSelf cardinality "
    "minCardinality maxCardinality qualifiedCardinality minQualifiedCardinality maxQualifiedCardinality"
)
_PARTS = _owl(
    "onClass onDataRange onDatatype withRestrictions members distinctMembers sourceIndividual assertionProperty "
    "targetIndividual targetValue"
)
LOGICAL = _DEFINING | _RELATING | _MEANINGS | _PARTS
_AXIOM_TYPES = {f"{SWRL}Imp"} | _owl(
    "TransitiveProperty SymmetricProperty AsymmetricProperty IrreflexiveProperty ReflexiveProperty FunctionalProperty "
    "InverseFunctionalProperty AllDisjointClasses AllDisjointProperties AllDifferent NegativePropertyAssertion Nothing"
)
# These say only what sort of term their subject is, which its use shows.
DECLARATIONS = {f"{RDFS}Class", f"{RDFS}Datatype", f"{RDFS}Resource", f"{RDF}Property", f"{RDF}List"} | _owl(
    "Class Restriction ObjectProperty DatatypeProperty AnnotationProperty NamedIndividual Ontology Thing"
)

# One statement, or None for what holds in any KB; and the nodes about which it may conclude something.
Reading: TypeAlias = tuple[Callable[[], Formula | Declaration | None], list[Node]]


def is_axiom(subject: str, predicate: str, value: Node) -> bool:
    if predicate == TYPE:
        return value in _AXIOM_TYPES or is_blank(value)
    if is_blank(subject) and (predicate in _DEFINING or predicate == f"{OWL}inverseOf"):
        return False
    if predicate == f"{RDFS}range" and isinstance(value, str) and is_datatype(value):
        return False
    return predicate in _RELATING or predicate in _DEFINING


def _rule(condition: Formula, conclusion: Formula) -> Formula | None:
    if conclusion in (TRUE, condition) or condition == FALSE:
        return None
    rule = conclusion if condition == TRUE else Implies(condition, conclusion)
    return Forall(tuple(variables), rule) if (variables := free_variables(rule)) else rule


def _refuse(reason: str) -> None:
    raise NotRepresentable(reason)


class Ontology:
    def __init__(self, triples: Iterable[Triple], with_resources: set[str]) -> None:
        self._with_resources = with_resources
        self._about: dict[Node, dict[str, list[Node]]] = defaultdict(lambda: defaultdict(list))
        for subject, predicate, value, _ in triples:
            self._about[subject][predicate].append(value)
        self._fresh: Iterator[Var] = iter(())
        self._expanded = count()

    def reached(self, nodes: Iterable[Node]) -> set[Node]:
        """Return these nodes and all the parts of their class expressions and lists."""
        found = set(stack := list(nodes))
        while stack:
            if is_blank(node := stack.pop()):
                stack += (new := {each for values in self._about[node].values() for each in values} - found)
                found |= new
        return found

    def readings(self, subject: str, predicate: str, value: Node) -> Iterator[Reading]:
        self._fresh, self._expanded = (Var(f"y{number}") for number in count(1)), count()
        holds = self._holds
        match (value if predicate == TYPE and isinstance(value, str) else predicate).rpartition("#")[2]:
            case "subClassOf":
                yield from self._included(subject, value)
            case "equivalentClass":
                yield from self._included(subject, value)
                yield from self._included(value, subject)
            case "intersectionOf" | "unionOf" | "complementOf" | "oneOf" | "onProperty" | "disjointUnionOf" as kind:
                whole = f"_:{kind} {subject}"
                parts = {key: values for key, values in self._about[subject].items() if kind == "onProperty"}
                self._about[whole] = defaultdict(list, parts | {predicate.replace("disjointU", "u"): [value]})
                yield from self.readings(subject, f"{OWL}equivalentClass", whole)
                yield from self._disjoint(self._list(value), _X) if kind == "disjointUnionOf" else ()
            case "domain" | "range" as kind:
                yield from self._implied(partial(holds, subject, _X, _Y), value, _X if kind == "domain" else _Y)
            case "subPropertyOf" if value in _owl("topObjectProperty topDataProperty"):
                pass
            case "subPropertyOf":
                yield lambda: _rule(holds(subject, _X, _Y), holds(value, _X, _Y)), [value]
            case "equivalentProperty" | "inverseOf" as kind:
                turned = (_Y, _X) if kind == "inverseOf" else (_X, _Y)
                yield lambda: _rule(holds(subject, _X, _Y), holds(value, *turned)), [value]
                yield lambda: _rule(holds(value, _X, _Y), holds(subject, *turned)), [subject]
            case "propertyChainAxiom":
                yield partial(self._chain, self._list(value), subject), [subject]
            case "disjointWith":
                yield from self._disjoint([subject, value], _X)
            case "propertyDisjointWith":
                yield from self._disjoint([subject, value], _X, _Y)
            case "AllDisjointClasses" | "AllDisjointProperties" as kind:
                members = self._list(self._one(subject, "members"))
                yield from self._disjoint(members, *((_X,) if kind == "AllDisjointClasses" else (_X, _Y)))
            case "TransitiveProperty":
                yield partial(self._chain, [subject, subject], subject), [subject]
            case "SymmetricProperty":
                yield lambda: _rule(holds(subject, _X, _Y), holds(subject, _Y, _X)), [subject]
            case "AsymmetricProperty":
                yield lambda: _rule(holds(subject, _X, _Y), Not(holds(subject, _Y, _X))), []
            case "IrreflexiveProperty":
                yield lambda: _rule(TRUE, Not(holds(subject, _X, _X))), []
            case "ReflexiveProperty":
                yield lambda: _rule(TRUE, holds(subject, _X, _X)), [subject]
            case "FunctionalProperty" if subject not in self._with_resources and not is_blank(subject):
                yield lambda: Declaration("unique", holds(subject, Var("?1"), Var("?2"))), []
            case "FunctionalProperty" | "InverseFunctionalProperty" | "hasKey":
                _refuse("it can make two names one thing, which they never are here")
            case "NegativePropertyAssertion":
                target = self._one(subject, "targetIndividual", "targetValue")
                relation, source = (self._one(subject, part) for part in ("assertionProperty", "sourceIndividual"))
                yield lambda: Not(holds(relation, source, target)), []
            case "differentFrom" | "AllDifferent":
                if subject == value:
                    _refuse("it denies an owl:sameAs")
            case "Imp":
                yield partial(_refuse, "it is a SWRL rule. Write it in a .kb file"), self._about[subject][f"{SWRL}head"]
            case _:
                yield from self._implied(lambda: TRUE, value, subject)

    def _included(self, narrow: Node, wide: Node) -> Iterator[Reading]:
        listed = self._about[narrow].get(f"{OWL}oneOf") if is_blank(narrow) else None
        if listed and not any(isinstance(each, RdfLiteral) for each in self._list(listed[0])):
            for each in self._list(listed[0]):
                yield from self._implied(lambda: TRUE, wide, each)
        else:
            yield from self._implied(partial(self._member, narrow, _X), wide, _X)

    def _implied(self, condition: Callable[[], Formula], kind: Node, term: Any) -> Iterator[Reading]:
        """Yield one rule for each part of an intersection, so that an unreadable part does not lose the others."""
        listed = self._about[kind].get(f"{OWL}intersectionOf") if is_blank(kind) else None
        for part in self._list(listed[0]) if listed else [kind]:
            yield partial(lambda each: _rule(condition(), self._member(each, term)), part), [part]

    def _disjoint(self, members: list[Node], *terms: Var) -> Iterator[Reading]:
        if len(members) > _MOST_DISJOINT:
            _refuse(f"it has over {_MOST_DISJOINT} members, and each pair would need a rule")
        read: Callable[..., Formula] = self._member if len(terms) == 1 else self._holds
        for pair in combinations(members, 2):
            yield partial(lambda one, other: _rule(read(one, *terms), negate(read(other, *terms))), *pair), []

    def _chain(self, links: list[Node], whole: Node) -> Formula | None:
        stops = [_X, *([_Y] if len(links) == 2 else [next(self._fresh) for _ in links[1:]]), _Z]
        steps = [self._holds(link, *ends) for link, ends in zip(links, pairwise(stops), strict=False)]
        return _rule(conjoin(steps), self._holds(whole, _X, _Z)) if steps else None

    def _holds(self, relation: Node, subject: Any, value: Any) -> Atom:
        if is_blank(relation):
            return self._holds(self._one(relation, "inverseOf"), value, subject)
        if isinstance(relation, RdfLiteral) or relation in LOGICAL or relation in (TYPE, f"{OWL}sameAs"):
            raise NotRepresentable("it is about one of RDF's own properties")
        if relation.startswith((f"{OWL}top", f"{OWL}bottom")):
            raise NotRepresentable("it uses OWL's universal or empty property")
        return Atom(relation, (subject, value))

    def _member(self, kind: Node, term: Any) -> Formula:
        if is_blank(kind) and next(self._expanded) > _MOST_EXPRESSIONS:
            raise NotRepresentable(f"it has over {_MOST_EXPRESSIONS:,} class expressions when written out")
        if kind in (f"{OWL}Thing", f"{RDFS}Resource", f"{OWL}Nothing"):
            return FALSE if kind == f"{OWL}Nothing" else TRUE
        if isinstance(kind, RdfLiteral) or is_datatype(kind) or f"{RDFS}Datatype" in self._about[kind].get(TYPE, ()):
            raise NotRepresentable("it uses a datatype or a literal as a class")
        if not is_blank(kind):
            return Atom(kind, (term,))
        said = {predicate.removeprefix(OWL): values[0] for predicate, values in self._about[kind].items() if values}
        if sum(len(set(values)) for predicate, values in self._about[kind].items() if predicate in _MEANINGS) > 1:
            raise NotRepresentable("it gives one class expression several meanings")
        if "complementOf" in said:
            return negate(self._member(said["complementOf"], term))
        for name, join in (("intersectionOf", conjoin), ("unionOf", disjoin)):
            if name in said:
                return join([self._member(each, term) for each in self._list(said[name])])
        if "oneOf" in said:
            raise NotRepresentable("it lists all of a class's members, which can make two names one thing")
        other = next(self._fresh)
        related = partial(self._holds, self._one(kind, "onProperty"), term)
        least = said.get("minCardinality") or said.get("minQualifiedCardinality")
        if "hasValue" in said or "hasSelf" in said:
            return related(said.get("hasValue", term))
        if "allValuesFrom" in said:
            return Forall((other,), Implies(related(other), self._member(said["allValuesFrom"], other)))
        if "someValuesFrom" in said or (isinstance(least, RdfLiteral) and least.text == "1"):
            filler = said.get("someValuesFrom") or said.get("onClass") or said.get("onDataRange") or f"{OWL}Thing"
            parts = [related(other), self._member(filler, other)]
            return Exists((other,), conjoin(part for part in parts if part != TRUE))
        raise NotRepresentable("it counts a property's values")

    def _one(self, node: Node, *names: str) -> Node:
        if len(values := {each for name in names for each in self._about[node][OWL + name]}) != 1:
            raise NotRepresentable(f"it lacks its one owl:{names[0]}")
        return values.pop()

    def _list(self, node: Node) -> list[Node]:
        cells: dict[Node, Node] = {}
        while node != f"{RDF}nil":
            firsts, rests = (self._about[node][link] for link in LIST_LINKS)
            if node in cells or len(set(firsts)) != 1 or len(set(rests)) != 1:
                raise NotRepresentable("its list is broken")
            cells[node], node = firsts[0], rests[0]
        return list(cells.values())
