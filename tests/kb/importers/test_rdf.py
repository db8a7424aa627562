"""RDF in each syntax, the names that resources get, and the axioms."""

import json
import sys
import threading
from datetime import date, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import rdflib

from whyso import WhysoError
from whyso.errors import MissingExtraError
from whyso.logic.formulas import Signature

PREFIXES = (
    "@prefix : <http://example.org/> . @prefix other: <http://example.net/> . "
    f"@prefix rdfs: <{rdflib.RDFS}> . @prefix owl: <{rdflib.OWL}> . @prefix xsd: <{rdflib.XSD}> .\n"
)
XML = f'<rdf:RDF xmlns:rdf="{rdflib.RDF}" xmlns="http://example.org/">'
TOWNS = """:City a owl:Class ; rdfs:subClassOf :Place .
:P131 a owl:TransitiveProperty ; rdfs:label "is located in"@en, "liegt in"@de .
:Q1 a :City ; rdfs:label "Täbris"@de, "Tabriz"@en ; :P131 :Iran ; :population 1558693 ;
    :mayor [ a :Person ; :says "a \\"b\\"\\nc 😀" ] .
:Iran :P131 :Asia .
"""


@pytest.fixture
def turtle(load):
    return lambda text: load(ttl=PREFIXES + text)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("suffix", "syntax"),
    sorted(
        {"ttl": "turtle", "nt": "nt", "rdf": "xml", "owl": "pretty-xml", "jsonld": "json-ld", "trig": "trig"}.items()
        | {("owl", "turtle"), ("owl", "nt"), ("nq", "nt")}
    ),
    ids=str,
)
def test_each_syntax_gives_the_same_kb(load, suffix, syntax):
    towns = load(**{suffix: rdflib.Graph().parse(data=PREFIXES + TOWNS).serialize(format=syntax)})
    assert not towns.left_out
    assert towns.answers('"is located in"(Tabriz, ?x)') == {"Iran", "Asia"}
    assert towns.verdict("Place(Tabriz) & population(Tabriz, 1558693) & label(Tabriz, Täbris)") == "proved"
    assert towns.answers("exists m. mayor(Tabriz, m) & Person(m) & says(m, ?text)") == {'a "b"\nc 😀'}


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"ttl": f"{PREFIXES}\n# note\n:a :p [\n:q :r ] ;\n\n  :knows :bob ."}, 7),
        ({"nt": "\n# note\r\n<http://e/a> <http://e/knows> <http://e/bob> . # more"}, 3),
        ({"rdf": f'{XML}\n<P rdf:about="a">\n<knows rdf:resource="bob"/>\n</P></rdf:RDF>'}, 3),
        (
            {"jsonld": '[{"@id": "http://e/x"},\n\n{"@id": "http://e/a", "http://e/knows":\n{"@id": "http://e/bob"}}]'},
            3,
        ),
    ],
)
def test_a_fact_knows_its_line(load, files, line):
    assert load(**files).kb.fact(Signature("knows", 2), ("a", "bob")).line == line


@pytest.mark.parametrize(
    "files",
    [
        {"nq": "<http://e/ann> <http://e/knows> <http://e/bob> <http://e/rumours> ."},
        {"trig": "@prefix : <http://e/> . :rumours { :ann :knows :bob }"},
        {"jsonld": '{"@id": "http://e/rumours", "@graph": {"@id": "ann", "http://e/knows": {"@id": "bob"}}}'},
    ],
)
def test_named_graphs_are_merged_and_reported(load, files):
    graphs = load(**files)
    assert graphs.verdict("knows(ann, bob)") == "proved"
    assert "http://e/rumours" in graphs.kb.warnings[0]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("-07", -7),
        ("1.50", Decimal("1.5")),
        ("1.5e3", 1500),
        ('"0.1234567890123456789012345678901"^^xsd:decimal', Decimal("0.1234567890123456789012345678901")),
        ('" 7 "^^xsd:nonNegativeInteger', 7),
        ('"1999"^^xsd:gYear', 1999),
        ('"2027-01-31+02:00"^^xsd:date', date(2027, 1, 31)),
        ('"0"^^xsd:boolean', "false"),
        ('"7"', 7),
        ('"007"', "007"),
        ('"2027-01-31"', date(2027, 1, 31)),
        ('"2027-01-31T15:00:00"^^xsd:dateTime', datetime(2027, 1, 31, 15)),
        ('"2027-01-31T15:00:00Z"^^xsd:dateTime', datetime.fromisoformat("2027-01-31T15:00+00:00")),
        (":456", 456),
        ('"5"^^:kg', "5 (:kg)"),
        ('""', "''"),
        (r'"\uD83D\uDE00"', "😀"),
        (r"<http://e/\uD83D>", r"\ud83d"),
        ("<http://example.com/page.html>", "http://example.com/page.html"),
        ("<http://example.com/S%C3%A3o_Paulo>", "São_Paulo"),
    ],
)
def test_values(turtle, written, value):
    assert list(turtle(f":ann :has {written} .").kb.relations[Signature("has", 2)].rows) == [("ann", value)]


@pytest.mark.parametrize("syntax", ["ttl", "rdf"])
@pytest.mark.parametrize("bad", ["ten integer", "1.5 integer", "INF double", "2027-02-30 date", "yes boolean"])
def test_a_bad_value_is_listed_and_is_not_taken_as_absent(load, caplog, syntax, bad):
    text, kind = bad.split()
    element = f'<P rdf:about="ann"><owes rdf:datatype="{rdflib.XSD}{kind}">{text}</owes></P>'
    content = {"ttl": f'{PREFIXES}:ann a :P ; :owes "{text}"^^xsd:{kind} .', "rdf": f"{XML}\n{element}</rdf:RDF>"}
    debts = load(**{syntax: content[syntax]}, kb="P(x) -> clear(x) unless owes(x, _)")
    assert [each.line for each in debts.left_out] == [2]
    assert (debts.verdict("clear(ann)"), caplog.text) == ("unknown", "")


@pytest.mark.parametrize(
    "triples",
    [
        [':Q1 rdfs:label "Paris" ; a :Capital .', ':Q2 rdfs:label "Paris" ; :in :Texas .'],
        [":Paris a :Capital .", "other:Paris :in :Texas ."],
        [":Paris a :Capital .", ':Q2 rdfs:label "Paris" ; :in :Texas .'],
        ["_:b a :Capital .", "_:b2 :in :Texas ."],
        [":Paris a :Capital ; other:in :Texas .", ":Austin :in :Texas ."],
        [":Paris a :Capital ; :In :Texas .", ":Austin :in :Texas ."],
        [":Paris a other:Capital ; :in :Texas .", ":Rome a :Capital ."],
    ],
)
@pytest.mark.parametrize("in_two_files", [False, True])
def test_two_resources_never_merge(load, triples, in_two_files):
    first, second = (PREFIXES + each for each in triples)
    graph = load(a_ttl=first, b_ttl=second.replace("b2", "b")) if in_two_files else load(ttl=first + second)
    assert graph.verdict("exists x. Capital(x) & in(x, Texas)") == "unknown"


def test_a_contested_label_gets_the_iri(turtle):
    graph = turtle(':Q1 rdfs:label "Paris" ; a :Capital . :Q2 rdfs:label "Paris" ; a :Town .')
    assert graph.answers("Capital(?x)") == {"Paris (:Q1)"}
    assert '"Paris (:Q2)"' in graph.kb.warnings[0]


def test_one_resource_has_one_name_in_all_files(load):
    graph = load(a_ttl=f"{PREFIXES}:Q1 a :City .", b_nt=f'<http://example.org/Q1> <{rdflib.RDFS.label}> "Rome" .')
    assert graph.verdict("City(Rome)") == "proved"


def test_a_text_is_not_the_resource_of_its_name(turtle):
    graph = turtle(':Paris a :City . :Ann :surname "Paris" ; :name "Ann" ; :label "mine" ; rdfs:label "Anna"@de .')
    assert graph.answers("surname(Ann, ?x)") == {"Paris (text)"}
    assert graph.verdict('name(Ann, Ann) & label(Ann, mine) & "rdfs:label"(Ann, Anna)') == "proved"


def test_a_boolean_is_also_a_yes_no_fact(turtle):
    graph = turtle(":ann :blocked true . :bob :blocked false . :cy :blocked true, false .")
    assert [graph.verdict(f"blocked({each})") for each in ("ann", "bob", "cy")] == ["proved", "refuted", "unknown"]
    assert graph.verdict('blocked(ann, "true") & blocked(bob, "false")') == "proved"
    assert "column blocked/1" in graph.text


def test_a_boolean_proves_nothing_about_a_class_of_the_same_name(load):
    graph = load(
        ttl=PREFIXES + ":ann a :P ; :blocked true . :bob a :P ; :blocked false . :cy a :Blocked .",
        kb="P(x) -> ok(x) unless Blocked(x)",
    )
    assert [graph.verdict(each) for each in ("Blocked(ann)", "ok(ann)", "ok(bob)")] == ["unknown", "unknown", "proved"]


def some(relation, kind):
    return f"[ a owl:Restriction ; owl:onProperty {relation} ; owl:someValuesFrom {kind} ]"


@pytest.mark.parametrize(
    ("axioms", "proved", "unknown"),
    [
        (":A rdfs:subClassOf :B . :B rdfs:subClassOf :C . :C rdfs:subClassOf owl:Thing .", "C(ann)", "C(bob)"),
        (":B owl:equivalentClass :A . :bob a :B .", "B(ann) & A(bob)", "A(cy)"),
        (":A owl:disjointWith :B . :bob a :B .", "~B(ann) & ~A(bob)", "~A(cy)"),
        ("[] a owl:AllDisjointClasses ; owl:members (:C :B :A) .", "~B(ann) & ~C(ann)", "~B(bob)"),
        (":p rdfs:domain :B ; rdfs:range :C .", "B(ann) & C(bob)", "C(ann)"),
        (":p rdfs:subPropertyOf :q . :cy :q :ann .", "q(ann, bob)", "p(cy, ann)"),
        (":q owl:equivalentProperty :p . :cy :q :ann .", "q(ann, bob) & p(cy, ann)", "q(bob, ann)"),
        (":q owl:inverseOf :p .", "q(bob, ann)", "q(ann, bob)"),
        (":p rdfs:subPropertyOf [ owl:inverseOf :q ] .", "q(bob, ann)", "q(ann, bob)"),
        (":p a owl:SymmetricProperty .", "p(bob, ann)", "p(ann, cy)"),
        (":p a owl:AsymmetricProperty, owl:IrreflexiveProperty .", "~p(bob, ann) & ~p(cy, cy)", "~p(cy, ann)"),
        (":q owl:propertyChainAxiom (:p :p) .", "q(ann, cy)", "q(ann, bob)"),
        (":q owl:propertyDisjointWith :p .", "~q(ann, bob)", "~q(ann, cy)"),
        (":age a owl:FunctionalProperty ; rdfs:range xsd:int . :ann :age 7 .", "~age(ann, 8)", "~age(bob, 8)"),
        (f":B owl:equivalentClass {some(':p', ':C')} . :bob a :C .", "B(ann)", "B(bob)"),
        (f":A rdfs:subClassOf {some(':q', ':C')} .", "exists y. q(ann, y) & C(y)", "q(ann, bob)"),
        (f":B owl:intersectionOf (:A {some(':p', 'owl:Thing')}) .", "B(ann)", "B(bob)"),
        (":A rdfs:subClassOf [ owl:onProperty :p ; owl:allValuesFrom :B ] .", "B(bob)", "B(cy)"),
        ("[ owl:onProperty :p ; owl:hasValue :cy ] rdfs:subClassOf :B .", "B(bob)", "B(ann)"),
        ("[ owl:onProperty :p ; owl:hasValue :Cy ] rdfs:subClassOf :B .", "A(ann)", "B(bob)"),
        (":A owl:disjointUnionOf (:B :C) . :ann a [ owl:complementOf :B ] .", "C(ann)", "C(bob)"),
        (":ann owl:sameAs other:anna . other:anna a :B ; owl:differentFrom :bob .", "B(ann)", "B(bob)"),
        (
            "[] a owl:NegativePropertyAssertion ; owl:sourceIndividual :ann ; owl:assertionProperty :p ; "
            "owl:targetIndividual :cy .",
            "~p(ann, cy)",
            "~p(cy, ann)",
        ),
    ],
)
def test_axioms(turtle, axioms, proved, unknown):
    graph = turtle(f":ann a :A, owl:NamedIndividual ; :p :bob . :bob :p :cy .\n{axioms}")
    assert not graph.left_out and "_:" not in graph.text
    assert (graph.verdict(proved), graph.verdict(unknown)) == ("proved", "unknown")


@pytest.mark.parametrize(
    ("axiom", "reason"),
    [
        (":Bad owl:equivalentClass [ owl:onProperty :p ; owl:minCardinality 2 ] .", "counts"),
        ("[ owl:onProperty :p ; owl:minCardinality 1 ; owl:maxCardinality 1 ] rdfs:subClassOf :Bad .", "meanings"),
        ("[ owl:unionOf ([ owl:oneOf (:ann) ] :B) ] rdfs:subClassOf :Bad .", "members"),
        (f"{some(':p', 'xsd:integer')} rdfs:subClassOf :Bad .", "datatype"),
        ("_:loop owl:complementOf _:loop ; rdfs:subClassOf :Bad .", "contains itself"),
        ("[ owl:unionOf :nothing ] rdfs:subClassOf :Bad .", "list is broken"),
        (
            "".join(f"_:n{at} owl:unionOf (_:n{at + 1} _:n{at + 1}) . " for at in range(40))
            + "_:n40 owl:complementOf :A . _:n0 rdfs:subClassOf :Bad .",
            "when written out",
        ),
        (":mine owl:imports other:ontology .", "not fetched"),
        (
            "@prefix s: <http://www.w3.org/2003/11/swrl#> . [] a s:Imp ; s:head ([ s:classPredicate :Bad ]) .",
            "SWRL",
        ),
    ],
)
def test_an_axiom_beyond_the_language_is_listed_and_not_taken_as_absent(load, axiom, reason):
    graph = load(ttl=f"{PREFIXES}:ann a :A ; :p :bob, :cy . :di a :Bad .\n{axiom}", kb="A(x) -> ok(x) unless Bad(x)")
    assert {(each.line, reason in each.reason) for each in graph.left_out} == {(3, True)}
    assert graph.verdict("ok(ann)") == graph.verdict("Bad(ann)") == "unknown"


def test_one_mother_under_two_names_is_no_conflict(turtle):
    graph = turtle(":mother a owl:FunctionalProperty . :ann :mother :liz, :betty .")
    assert "two names one thing" in graph.left_out[0].reason
    assert graph.verdict("mother(ann, liz)") == "proved"


def test_json_ld_lists_what_its_processor_would_drop(load):
    people = [{"@id": "Ann Lee", "knows": "Bo", "age": 7}, {"@id": "Bo Ek", "knows": "Cy"}, 5]
    graph = load(jsonld=json.dumps({"@context": {"knows": "http://e/knows"}, "@graph": people}))
    assert graph.answers("knows(?x, ?y)") == {("Ann Lee", "Bo"), ("Bo Ek", "Cy")}
    assert [each.text for each in graph.left_out] == ['"age": 7', "5"]


def test_schema_org_needs_no_fetch(load):
    graph = load(jsonld='{"@context": "https://schema.org", "@type": "Person", "name": "Ann"}')
    assert graph.verdict("exists x. Person(x) & name(x, Ann)") == "proved"
    assert "not fetched" in graph.kb.warnings[0]


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as own:
        own.asked = []
        threading.Thread(target=own.serve_forever, args=(0.01,), daemon=True).start()
        yield own
        own.shutdown()


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("jsonld", '{"@context": "ADDRESS", "@id": "a", "p": 1}'),
        ("jsonld", '{"@context": [{}, [["ADDRESS"]]], "@id": "a"}'),
        ("jsonld", '{"@context": {"@import": "ADDRESS"}}'),
        ("jsonld", '{"@context": {"p": {"@id": "http://e/p", "@context": "ADDRESS"}}, "p": {"q": 1}}'),
        ("jsonld", '[{"http://e/p": {"\\u0040context": "ADDRESS"}}]'),
        ("rdf", f'<!DOCTYPE r [<!ENTITY e SYSTEM "ADDRESS">]>{XML}<P><q>&e;</q></P></rdf:RDF>'),
        ("rdf", f'<!DOCTYPE r [<!ENTITY % e SYSTEM "ADDRESS"> %e;]>{XML}</rdf:RDF>'),
        ("rdf", f'<!DOCTYPE r SYSTEM "ADDRESS">{XML}</rdf:RDF>'),
    ],
)
def test_reading_opens_no_other_file_or_address(load, server, tmp_path, suffix, content):
    (neighbour := tmp_path / "context").write_text('{"@context": {"@vocab": "http://e/"}}')
    for address in (f"http://127.0.0.1:{server.server_port}/context", neighbour.as_uri(), neighbour.name):
        with pytest.raises(WhysoError, match="opens no other file or address"):
            load(**{suffix: content.replace("ADDRESS", address)})
    assert server.asked == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_xml_with_its_own_entities_and_encoding(load, encoding):
    head = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?><!DOCTYPE r [<!ENTITY e "http://e/">]>'
    content = f'{head}{XML}<City rdf:about="&e;Köln"/></rdf:RDF>'
    assert load(owl=content.encode(encoding)).verdict("City(Köln)") == "proved"


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ttl": f"{PREFIXES}:a :b :c .\n\n:a nope:b :c ."}, "a.ttl:4: .*nope"),
        ({"ttl": f"{PREFIXES}:a :b :c"}, "a.ttl:2: "),
        ({"ttl": f'{PREFIXES}:a :b "c'}, "a.ttl:2: "),
        ({"ttl": f'{PREFIXES}"a" :b :c .'}, "literal"),
        ({"ttl": f"{PREFIXES}:a :b {'[ :b ' * 5000}"}, "too deep"),
        ({"nt": "\n<http://e/a> <http://e/b> ."}, "a.nt:2: "),
        ({"rdf": f"{XML}\n<P>"}, "a.rdf:2: "),
        ({"owl": f'<Ontology xmlns="{rdflib.OWL}"><Declaration/></Ontology>'}, "OWL/XML"),
        ({"rdf": f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]>{XML}<P><q>&e9;</q></P></rdf:RDF>'}, "entit"),
        ({"jsonld": '{\n"a": }'}, "a.jsonld:2: "),
        ({"jsonld": '{"http://e/p": 1, "http://e/p": 2}'}, "key twice"),
        ({"jsonld": '{"@context": 5}'}, "a.jsonld:1: "),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_whole(load, files, message):
    with pytest.raises(WhysoError, match=message):
        load(**files)


def test_without_rdflib_the_error_names_the_extra(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdflib", None)
    with pytest.raises(MissingExtraError, match=r"\[rdf\]"):
        load(ttl="")


def test_an_enumerated_class_has_its_members(load):
    colours = ":Colour owl:equivalentClass [ owl:oneOf (:red :green) ] ."
    graph = load(ttl=PREFIXES + colours, kb="word(red)\nword(tall)\nword(x) -> plain(x) unless Colour(x)")
    assert graph.answers("Colour(?x)") == {"red", "green"}
    assert graph.answers("plain(?x)") == {"tall"}


@pytest.mark.parametrize(
    ("axiom", "exception"),
    [
        ("[] a s:Imp ; s:head ([ s:classPredicate :Bad ]) .", "Bad(x)"),
        ("[] a s:Imp ; s:head ([ s:propertyPredicate :owes ]) .", "owes(x, _)"),
        (":Bad owl:equivalentClass [ owl:onProperty :p ; owl:minCardinality 2 ] .", "Bad(x)"),
        (":A rdfs:subClassOf [ owl:onProperty :owes ; owl:cardinality 2 ] .", "owes(x, _)"),
    ],
)
def test_what_only_a_left_out_axiom_concludes_is_not_taken_as_absent(load, axiom, exception):
    text = f"{PREFIXES}@prefix s: <http://www.w3.org/2003/11/swrl#> . :ann a :A ; :p :bob, :cy .\n{axiom}"
    assert load(ttl=text, kb=f"A(x) -> ok(x) unless {exception}").verdict("ok(ann)") == "unknown"


def test_the_top_property_that_an_editor_writes_is_no_omission(turtle):
    assert not turtle(":p rdfs:subPropertyOf owl:topObjectProperty . :ann :p :bob .").left_out


def test_people_without_a_usable_iri_go_by_their_names(turtle):
    graph = turtle("""@prefix f: <http://xmlns.com/foaf/0.1/> .
        <http://ann.example/#me> f:name "Ann" ; f:knows <http://bob.example/#me>, :dee, [ f:name "Cy" ] .
        <http://bob.example/#me> f:name "Bob" ; f:knows [ f:name "Twin" ], [ f:name "Twin" ], [ f:name "dee" ] .
        :dee f:name "Dee Doe" .""")
    assert graph.answers("knows(Ann, ?x)") == {"Bob", "Cy", "dee"}
    assert [each[:2] for each in graph.answers("knows(Bob, ?x)")] == ["_:"] * 3
