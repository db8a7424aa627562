"""Each mistake is found at its line, and the sound KBs that resemble it pass."""

import pytest

from whyso import KnowledgeBase
from whyso.checking import check
from whyso.deadline import Deadline
from whyso.kb.lint import lint


def report_on(text):
    return check(KnowledgeBase.from_text(text.replace("; ", "\n")))


PROBLEMS = [
    ("two-arities", 3, "owes(Ann, Bob); owes(Bob, Cy); owes(Ann, Cy, 5)"),
    ("two-arities never-fires", 3, "parent(Ann, Bob); parent(Bob, Cy); parent(x) -> adult(x)"),
    ("similar-predicates never-fires", 2, "located_in(Rome, Italy); locatd_in(x, y) -> within(x, y)"),
    ("similar-predicates never-fires", 2, "bird(Tweety); birds(x) -> flies(x)"),
    ("similar-predicates never-fires", 2, "is_a_bird(Tweety); bird(x) -> flies(x)"),
    ("similar-predicates", 3, '"is located in"(Rome, Italy); "is located in"(Oslo, Norway); "is locatde in"(Bern, Cy)'),
    ("similar-predicates never-fires", 2, "penguin(Pingu); bird(x) -> flies(x) unless pengiun(x)"),
    ("similar-predicates never-fires", 2, "parent(Ann, Bob); parent(x, y) & parnet(y, z) -> grandparent(x, z)"),
    ("similar-names", 4, "Paris: city; London: city; lives(Ann, Paris); lives(Bob, Londn)"),
    ("similar-names", 3, "London: city; lives(Ann, London); lives(Bob, Londn)"),
    ("similar-names", 3, "lives(Ann, London); lives(Cy, London); lives(Bob, london)"),
    ("similar-names", 2, "Ann: staff; claimant(c1, ann)"),
    ("similar-names", 4, "team(Ann, Sales); team(Bob, Sales); team(Cy, Sales); team(Di, Sals)"),
    ("misspelt-variable", 2, "parent(Ann, Bob); parent(Old, Young) -> ancestor(Old, Young)"),
    ("misspelt-variable", 1, "employee(person) -> insured(person)"),
    ("misspelt-variable", 1, "employee(?person) -> insured(persn)"),
    ("misspelt-variable", 1, "parent(x, y) -> child(yy, x)"),
    ("misspelt-variable", 1, "forall person. employee(person) -> insured(Person)"),
    ("misspelt-variable", 1, "bird(x) -> flies(y)"),
    ("misspelt-variable", 2, 'tier(Ann, "a"); tier(x, t) & t = a -> ok(x)'),
    ("misspelt-variable never-fires", 2, 'tier(Ann, "a"); tier(x, t) -> ok(x) unless b = t'),
    ("never-fires", 1, "adult(x) & ~adult(x) -> votes(x)"),
    ("never-fires", 1, "bird(x) -> flies(x) unless bird(x)"),
    ("never-fires", 1, "age(x, n) & n > 65 & 18 > n -> retired(x)"),
    ("never-fires", 1, "age(x, n) & n >= 65 & n < 65 -> retired(x)"),
    ("never-fires", 1, "age(x, n) & n = 3 & n != 3 -> odd(x)"),
    ("never-fires", 1, "age(x, n) & n > n -> odd(x)"),
    ("never-fires", 1, "parent(x, y) & y != y -> odd(x)"),
    ("never-fires", 1, "age(x, n) & 3 > 5 -> odd(x)"),
    ("never-fires", 1, "age(x, n) & limit(m) & n > m & m >= n -> odd(x)"),
    ("never-fires", 2, "dog(y) -> ~cat(y); cat(x) & dog(x) -> odd(x)"),
    ("never-fires", 2, "dog(x) -> animal(x); dog(x) & ~animal(x) -> odd(x)"),
    ("never-fires", 2, "unique sort/2; sort(c, meal) & sort(c, hotel) -> odd(c)"),
    ("never-fires", 2, "sort(c1, hotel); sort(c, hotle) -> capped(c)"),
    ("never-fires", 2, "sort(c1, alcohol); claim(c) -> paid(c) unless sort(c, alcohl)"),
    ("type-clash", 3, 'amount(c1, 5); amount(c2, 7); amount(c3, "ten")'),
    ("type-clash", 3, "due(c1, 2027-01-01); due(c2, 2027-01-02); due(c3, 20270103)"),
    ("type-clash", 2, "due(c1, 2027-01-01); due(c, d) & d > 60 -> late(c)"),
    ("type-clash never-fires", 2, "amount(c1, five); amount(c, n) & limit(l) & n <= l -> small(c)"),
    ("type-clash", 2, "due(c1, 2027-01-01); due(c, d) & today - d > 2027-01-31 -> late(c)"),
    ("type-clash", 1, "due(c, d) & d < today & today - d > d -> late(c)"),
    ("type-clash", 2, "due(c1, 2027-01-01); due(c, d) & n = today - d & n > d -> late(c)"),
    ("type-clash", 2, "due(c1, 2027-01-01); due(c, d) & d + 30 > 60 -> late(c)"),
    ("type-clash", 2, "due(c1, 2027-01-01); due(c, d) & d + today > 60 -> late(c)"),
    ("type-clash", 1, "due(c, d) & today > 60 -> late(c)"),
    ("unused-declaration", 2, "user(root); exact usr/1"),
    ("unused-declaration", 2, "user(root); exact user/2"),
    ("type-clash", 2, 'grade(Ann, 7); grade(e, "VII") -> senior(e)'),
    ("type-clash", 3, 'zip(Ann, 456); town("0123", Ely); zip(p, z) & town(z, t) -> lives(p, t)'),
    (
        "type-clash",
        3,
        "Rome: city; Italy: country; capital(Italy, Rome); capital(a, b) -> within(a, b) where a: city, b: country",
    ),
]


@pytest.mark.parametrize(("kinds", "line", "text"), PROBLEMS)
def test_a_mistake_fails_the_check_at_its_line(kinds, line, text):
    report = report_on(text)
    assert {(each.kind, each.statements[0].line) for each in report.problems} == {
        (each, line) for each in kinds.split()
    }
    assert not report.passed


NOTES = [
    ("never-fires", "meal(c) & amount(c, n) & n <= 75 -> reimbursable(c) unless alcoholic(c)"),
    ("never-fires", "sort(c1, hotel); sort(c, flight) -> capped(c)"),
    ("never-fires", "within(x, y) & within(y, z) -> within(x, z)"),
    ("two-arities", "Ann: manager; manager(Bob, Ann)"),
    ("similar-predicates", "county(Kent); country(Peru)"),
    ("similar-names", "born(Ann, Ireland); born(Bob, Ireland); born(Cy, Ireland); born(Di, Iceland)"),
    ("similar-names", "owner(ab12, Ann); owner(AB12, Bob)"),
    ("misspelt-variable", "admin(x) -> reads(x, y); admin(Ann)"),
    ("type-clash", "setting(retries, 3); setting(wait, 5); setting(mode, fast); setting(host, home)"),
    ("type-clash", "Rex: dog; Kia: car; owns(Ann, Rex); owns(Bob, Kia); owns(p, x) -> drives(p) where x: car"),
]


@pytest.mark.parametrize(("kind", "text"), NOTES)
def test_what_a_sound_kb_may_have_is_a_note(kind, text):
    report = report_on(text)
    assert report.passed
    assert {each.kind for each in report.notes} == {kind}


@pytest.mark.parametrize(
    "text",
    [
        "Berlin: city; berlin: car",
        "user(root); user(Root); admin(Root); exact user/1",
        "column waived/1; fee(c1); fee(c) & waived(c) -> free(c)",
        "dog(Rex); cat(Tib); dog(x) -> ~cat(x); dog(x) & cat(y) -> chases(x, y); dog(x) & cat(x) -> false",
        "dog(Rex); cat(Tib); dog(Rex) -> ~cat(Rex); dog(x) & cat(x) -> odd(x)",
        "Marta: staff; Martha: staff; manager(Marta, Martha)",
        "borders(Iran, Turkey); borders(Iraq, Turkey); borders(Gambia, Senegal); borders(Zambia, Angola)",
        "employer(Acme); employee(Ann); tier1(Ann); tier2(Bob); male(Bob); female(Ann)",
        "vip(Ann); vip(c) -> tier(c, gold); tier(c, gold) -> badge(c, gold)",
        "drinks(rina) | jokes(rina); drinks(rina) -> awake(rina)",
        "age(Ann, 65); age(x, n) & n >= 65 & n <= 65 -> retiring(x)",
        "age(Ann, 9); age(x, n) & (n < 18 | n > 65) -> discounted(x)",
        "due(c1, 2027-01-01); due(c, d) & today - d > 60 & d + 90 >= today & 30 + d != d -> late(c)",
        "age(Ann, 9); age(x, n) & age(y, m) & n >= m & m >= n -> peers(x, y)",
        "rank(Ann, 1); rank(p, k) -> based(p, UK)",
        "Rome: capital; capital(x) -> city(x); near(Rome, Ostia); near(a, b) -> served(b) where a: city",
        "admin(Ann); forall x, y. admin(x) -> reads(x, y)",
        "bird(Tweety); forbid bridge birds(x) -> fish(x)",
    ],
)
def test_sound_kbs_have_no_finding(text):
    report = report_on(text)
    assert (report.problems, report.notes, report.incomplete) == ([], [], [])


def test_lookalikes_come_with_the_line_that_tells_them_apart():
    (finding,) = report_on("user(root); user(Root)").problems
    assert "`exact user/1`" in finding.remedy


def test_an_exception_needs_a_source_once_facts_come_from_a_table(tmp_path):
    (tmp_path / "vendor.csv").write_text("Id,Country\nAcme,Peru\n")
    (policy := tmp_path / "policy.kb").write_text("vendor(v) -> payable(v) unless banned(v)\n")
    (finding,) = check(tmp_path).problems
    assert (finding.kind, finding.statements[0].line) == ("no-source", 1)
    policy.write_text(policy.read_text() + finding.remedy.rpartition(": ")[2])
    assert check(tmp_path).passed


def test_a_boolean_in_rdf_is_not_a_predicate_with_two_arities(tmp_path):
    (tmp_path / "g.ttl").write_text("@prefix : <http://example.org/> . :ann :blocked true .")
    report = check(tmp_path)
    assert (report.problems, report.notes) == ([], [])


def test_many_findings_of_a_kind_are_counted():
    report = report_on("; ".join(f"p{number}(x) -> q{number}(y)" for number in range(25)))
    assert len(report.problems) == 20
    assert report.not_shown["misspelt-variable problem"] == 5


def test_a_statement_with_thousands_of_cases_is_not_compared_case_by_case():
    parity = KnowledgeBase.from_text("(" * 12 + "a" + "".join(f" xor p{number})" for number in range(12)))
    assert list(lint(parity, Deadline(60))) == []
