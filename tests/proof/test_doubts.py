"""Each kind of doubtful data: the answer is `unknown`, its note names the cause, and the remedy gives a verdict."""

import json

import pytest

from tests.support import TODAY, ask, reasoner
from whyso import Reasoner, WhysoError
from whyso.checking import check
from whyso.deadline import Deadline, OutOfTime
from whyso.kb.sql.snapshot import Snapshot
from whyso.logic.lookalikes import LookalikeIndex, look_alike
from whyso.logic.tokens import plain_value
from whyso.tools import WhysoToolkit, fact

HIRE = "driver(d) -> hired(d) unless banned(d)\n"
DRIVERS = "Name,Town\nIda,Ely\nJon,Rye\n"
CRATES = """
crate(K1)
crate(K2)
mass(K1, 4)
mass(K2, 9.5)
mass(k, m) & m <= 9 -> toll(k, 1)
mass(k, m) & m >= 10 -> toll(k, 5)
"""


def answer_in(folder, files, query):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    asked = Reasoner(folder, mode="strict", today=TODAY)
    answer = asked.ask(query)
    assert asked.audit(json.loads(json.dumps(answer.to_json()))) == []
    return answer


# The files, the query, what the note says, and the line that settles it with its verdict.
DOUBTS = {
    "an absent row": (
        {"a.kb": HIRE, "driver.csv": DRIVERS, "checks.csv": "Name,Banned\nJon,no\n"},
        "hired(Ida)",
        "banned(Ida) has no value",
        ("closed Banned/1", "proved"),
    ),
    "a stored value that a rule compares": (
        {"a.kb": f"{HIRE}Ida: driver\npoints(Jon, 3)\npoints(d, n) & n > 11 -> banned(d)"},
        "hired(Ida)",
        "points(Ida, _) has no value",
        ("closed points/2", "proved"),
    ),
    "a value that reaches the comparison through a rule": (
        {"a.kb": f"{HIRE}Ida: driver\nfines(Jon, 3)\nfines(d, n) -> points(d, n)\npoints(d, n) & n > 11 -> banned(d)"},
        "hired(Ida)",
        "fines(Ida, _) has no value",
        ("closed fines/2", "proved"),
    ),
    "a member of a total with no row": (
        {"driver.csv": DRIVERS, "trips.csv": "Name,Miles\nIda,50\n", "a.kb": ""},
        "sum(n : miles(d, n) & driver(d)) = 50",
        "Miles(Jon, _) has no value",
        ("closed Miles/2", "proved"),
    ),
    "a member that only a derived condition picks out": (
        {"driver.csv": DRIVERS, "trips.csv": "Name,Miles\nIda,50\n", "a.kb": "town(d, Rye) -> local(d)\n"},
        "sum(n : miles(d, n) & local(d)) = 0",
        "Miles(Jon, _) has no value",
        ("closed Miles/2", "proved"),
    ),
    "a member with no derived value": (
        {"a.kb": CRATES},
        "sum(n : crate(k) & toll(k, n)) = 1",
        "toll(K2, _) has no value",
        ("closed toll/2", "proved"),
    ),
    "a member with no derived value, one rule down": (
        {"a.kb": f"{CRATES}crate(k) & toll(k, n) -> charge(k, n)"},
        "sum(n : charge(k, n)) = 1",
        "toll(K2, _) has no value",
        ("closed toll/2", "proved"),
    ),
    "a counted member with no derived value": (
        {"a.kb": CRATES},
        "count(k : crate(k) & toll(k, n) & n > 2) = 0",
        "toll(K2, _) has no value",
        ("closed toll/2", "proved"),
    ),
    "a predicate with no source": (
        {"a.kb": HIRE, "driver.csv": DRIVERS},
        "hired(Ida)",
        "no column, fact or rule gives banned/1",
        ("closed banned/1", "proved"),
    ),
    "a lookalike in a join": (
        {"a.kb": f"{HIRE}flooded(ELY)\ntown(d, t) & flooded(t) -> banned(d)\n", "driver.csv": DRIVERS},
        "hired(Ida)",
        "Ely may be ELY written another way",
        ("exact town/2", "proved"),
    ),
    "a lookalike beside !=": (
        {"a.kb": "wrote(Ida, P1)\nsigned(IDA, P1)\nwrote(a, p) & signed(b, p) & a != b -> reviewed(p)\n"},
        "reviewed(P1)",
        "Ida may be IDA written another way",
        ("exact wrote/2", "proved"),
    ),
    "a lookalike in a count": (
        {"a.kb": "signed(Ida, P1)\nsigned(IDA, P1)\n"},
        "count(a : signed(a, P1)) = 2",
        "written another way",
        ("exact signed/2", "proved"),
    ),
    "a lookalike key beside unique": (
        {"a.kb": 'unique seat/2\nseat("AB1", 4)\nseat("ab1", 5)\n'},
        'seat("AB1", 5)',
        "AB1 may be ab1 written another way",
        ("exact seat/2", "refuted"),
    ),
    "a table with no header": (
        {"a.kb": HIRE, "driver.csv": DRIVERS, "banned.csv": "Ida\nKim\n"},
        "hired(Ida)",
        "Ida was read as a header",
        None,
    ),
    "a column of two kinds of table": (
        {"a.kb": "van(v) -> ready(v) unless insured(v)\n",
         "van.csv": "No,Insured\n1,no\n", "cab.csv": "No,Insured\n1,yes\n"},
        "ready(1)",
        "Insured(1) is in doubt",
        None,
    ),
    "a text test from another language": (
        {"a.kb": 'plate(V1, "ZZ-4")\nplate(v, p) -> legal(v) unless endsWith(p, "4")\n'},
        "legal(V1)",
        's ends with "X"',
        None,
    ),
    "stored text beside a number": (
        {"a.kb": 'mass(K1, heavy)\nmass(K2, 3)\nmass(k, m) & m > 5 -> big(k)\nclosed big/1\n'},
        "big(K1)",
        "heavy is text",
        None,
    ),
    "an empty cell behind a contrapositive": (
        {"a.kb": f"{HIRE}Ida: driver\n~banned(d) -> insured(d)\nempty insured(Ida)\n"},
        "hired(Ida)",
        "insured(Ida) may have been left out",
        ("insured(Ida)", "proved"),
    ),
    "an empty cell behind a case split": (
        {"a.kb": f"{HIRE}Ida: driver\nlate(Ida) | rude(Ida)\nlate(d) -> banned(d)\nrude(d) & warned(d) -> banned(d)\n"
        "empty warned(Ida)\n"},
        "hired(Ida)",
        "warned(Ida) may have been left out",
        ("~warned(Ida)", "proved"),
    ),
    "a renamed column beside a rule": (
        {"a.kb": f"{HIRE}town(d, Hull) -> banned(d)", "driver.csv": "Name,Is banned,Town\nIda,yes,Ely\nJon,no,Rye\n"},
        "hired(Ida)",
        'no rule reads "Is banned"/1',
        ('"is banned"(d) -> banned(d)', "unknown"),
    ),
    "a renamed column beside a default": (
        {"a.kb": "default points(d, 0) where d: driver\ndriver(d) & points(d) < 5 -> hired(d)",
         "driver.csv": "Name,Points (2026)\nIda,9\nJon,1\n"},
        "hired(Ida)",
        'no rule reads "Points (2026)"/2',
        None,
    ),
    "a renamed field under has": (
        {"a.kb": "r in driver & ~has(r.ban) -> hired(r.name)", "driver.csv": "Name,Ban (why)\nIda,speed\nJon,\n"},
        "hired(Ida)",
        'the field "Ban (why)" may be meant',
        None,
    ),
    "a list that starts with an id": (
        {"a.kb": HIRE, "driver.csv": DRIVERS, "banned.csv": "ID,Person\n1,Ida\n2,Kit\n"},
        "hired(Ida)",
        "Ida is no key of banned/1, but is in Person/2",
        ("exact banned/1", "proved"),
    ),
    "a long list that starts with an id": (
        {"a.kb": HIRE, "driver.csv": DRIVERS,
         "banned.csv": "ID,Person\nB0,Ida\n" + "".join(f"B{at},P{at}\n" for at in range(1, 1500))},
        "hired(Ida)",
        "Ida is no key of banned/1, but is in Person/2",
        None,
    ),
    "a key that is not the first column": (
        {"a.kb": "driver(d) & ~has(banned[d]) -> hired(d)", "driver.csv": DRIVERS, "banned.csv": "ID,Person\n1,Ida\n"},
        "hired(Ida)",
        "Ida is no key of banned/1, but is in Person/2",
        ("exact banned/1", "proved"),
    ),
    "the second part of a list": (
        {"a.kb": HIRE, "driver.csv": DRIVERS, "banned.csv": "Name\nKit\n", "banned_2.csv": "Name\nIda\n"},
        "hired(Ida)",
        "no rule reads banned_2/1",
        None,
    ),
    "the second part of a table of records": (
        {"trips.csv": "ID,Miles\nT1,5\n", "trips part 2.csv": "ID,Miles\nT2,5\n"},
        "sum(t.miles : t in trips) = 5",
        "may hold more rows of trips",
        None,
    ),
    "a row that looks like a footnote": (
        {"a.kb": f'{HIRE}"Ida de la Rue": driver', "banned.csv": "Name,Reason\nJon,speed\n\nIda de la Rue,\n"},
        'hired("Ida de la Rue")',
        "may be a row",
        None,
    ),
    "a row that looks like a title": (
        {"a.kb": HIRE, "driver.csv": DRIVERS, "banned.csv": "Ida\nName,Reason\nJon,speed\n"},
        "hired(Ida)",
        "may be a row",
        None,
    ),
    "a placeholder in JSON": (
        {"trips.json": '[{"id": "T1", "by": "Ida", "miles": 5}, {"id": "T2", "by": "N/A", "miles": 5}]'},
        "sum(t.miles : t in trips & t.by = Ida) = 5",
        '"N/A" may stand for a missing value',
        None,
    ),
    "a placeholder among names": (
        {"a.kb": "driver(d) -> hired(d) unless town(d, Rye)", "driver.csv": "Name,Town\nIda,TBD\nJon,Rye\n"},
        "hired(Ida)",
        "may stand for a missing value",
        ("town(d, TBD) -> moving(d)", "proved"),
    ),
    "a placeholder in a join": (
        {"a.kb": "flooded(Rye)\ndriver(d) & town(d, t) -> hired(d) unless flooded(t)",
         "driver.csv": "Name,Town\nIda,TBD\nJon,Rye\n"},
        "hired(Ida)",
        "may stand for a missing value",
        None,
    ),
    "one row under two spellings of its key": (
        {"trips.csv": "ID,Miles\n123,5\n00123,5\n"},
        "sum(t.miles : t in trips) = 10",
        "written another way",
        None,
    ),
    "a key column that a rule reads as a predicate": (
        {"a.kb": "closed who/2\nclosed miles/2\ndriver(Ida)\n"
         "driver(d) & sum(n : who(t, d) & miles(t, n)) < 9 -> rested(d)", "log.csv": "Who,Miles\nIda,400\nJon,4\n"},
        "rested(Ida)",
        "it is the key of log",
        None,
    ),
    "a table of checks that lost its rows": (
        {"a.kb": HIRE, "driver.csv": DRIVERS, "checks.csv": "Name,Banned\n"},
        "hired(Ida)",
        "has no value",
        ("closed banned/1", "proved"),
    ),
    "an alias in a graph": (
        {"a.kb": f"{HIRE}Ida: driver\n", "g.ttl": "@prefix : <http://e/> . :Pat a :Banned; "
        "<http://www.w3.org/2002/07/owl#sameAs> :Kit . :Kit <http://www.w3.org/2002/07/owl#sameAs> :Ida ."},
        "hired(Ida)",
        "Ida may be Pat",
        None,
    ),
}  # fmt: skip


@pytest.mark.parametrize(("files", "query", "cause", "remedy"), DOUBTS.values(), ids=DOUBTS)
def test_a_doubt_gives_unknown_with_its_cause_and_remedy(tmp_path, files, query, cause, remedy):
    answer = answer_in(tmp_path, files, query)
    notes = " ".join(answer.notes).lower()
    assert answer.verdict == "unknown" and cause.lower() in notes
    if remedy:
        line, verdict = remedy
        assert f"`{line.lower()}`" in notes or not line.startswith(("closed", "exact"))
        assert answer_in(tmp_path, {"a.kb": f"{files['a.kb']}\n{line}\n"}, query).verdict == verdict


@pytest.mark.parametrize(
    ("files", "query"),
    [
        ({"a.kb": HIRE, "driver.csv": DRIVERS, "checks.csv": "Name,Banned\nJon,no\n"}, "hired(Jon)"),
        ({"a.kb": HIRE, "driver.csv": DRIVERS, "banned.csv": "Name,Reason\nJon,speed\n"}, "hired(Ida)"),
        ({"a.kb": HIRE, "driver.csv": DRIVERS, "banned.csv": "Name\n"}, "hired(Ida)"),
        ({"a.kb": f"{HIRE}Ida: driver"}, "hired(Ida)"),
        ({"a.kb": HIRE, "driver.csv": DRIVERS, "banned.csv": "Name,By\nJon,Ida\n"}, "hired(Ida)"),
        (
            {"a.kb": HIRE, "driver.csv": DRIVERS, "banned.csv": "Name\nKit\n", "banned_2.csv": "Name\nJon\n"},
            "hired(Ida)",
        ),
        ({"driver.csv": DRIVERS, "trips.csv": "ID,By,Miles\n"}, "sum(n : by(t, Ida) & miles(t, n)) = 0"),
        ({"trips.csv": "ID,Grade\n1,5\n2,9\n"}, "count(t : grade(t, 7)) = 0"),
        ({"a.kb": "banned(Ida)", "banned.json": '["Kit"]'}, '"Ida" in banned'),
        ({"driver.csv": DRIVERS, "trips.csv": "Name,Miles\nIda,50\n"}, "sum(n : miles(d, n)) = 50"),
        ({"a.kb": f'{HIRE}"Roe, Inc.": driver\nbanned("Doe, Inc.")'}, 'hired("Roe, Inc.")'),
        ({"a.kb": "zip(Ida, 501)\nzip(d, z) & area(z) -> near(d)", "area.csv": "Zip code\n007\n501\n"}, "near(Ida)"),
        ({"a.kb": 'due(B1, "2027-02-01")\nshut(2027-02-01)'}, "exists d. due(B1, d) & shut(d)"),
    ],
)
def test_clean_data_keeps_its_verdict(tmp_path, files, query):
    assert answer_in(tmp_path, files, query).verdict == "proved"


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        ("exists c. card(P1, c) & approved(c)", "unknown"),
        ("pay[P1].card in keys(approved)", "unknown"),
        ("pay[P1].card = pay[P1].spare", "unknown"),
        ("pay[P1].card != pay[P1].spare", "unknown"),
        ("pay[P2].card = pay[P3].card", "unknown"),
        ("exists c. card(P4, c) & approved(c)", "proved"),
        ("pay[P1].size > 1000 & pay[P1].size = pay[P2].size & size(P1, 1500000000000)", "proved"),
        ("card(P1, ?c)", "proved"),
    ],
)
def test_two_rounded_ids_are_never_known_to_be_equal(tmp_path, query, verdict):
    pay = "ID,Card,Spare,Size\nP1,4.40012E+17,4.40012E+17,1.5E+12\nP2,5.1234E+17,,1.5E+12\nP3,5.1234E+17,,\nP4,7,,\n"
    files = {"pay.csv": pay, "approved.csv": "Card\n4.40012E+17\n7\n"}
    assert answer_in(tmp_path, files, query).verdict == verdict


@pytest.mark.parametrize(("name", "encoding"), [("ООО Ромашка", "cp1251"), ("北京公司", "gbk"), ("Dvořák", "cp1250")])
def test_a_file_in_another_countrys_encoding_hides_no_ban(tmp_path, name, encoding):
    (tmp_path / "banned.csv").write_bytes(f"Name\n{name}\n".encode(encoding))
    files = {"a.kb": HIRE, "driver.csv": f"Name\n{name}\nIda\n"}
    assert [answer_in(tmp_path, files, f'hired("{each}")').verdict for each in (name, "Ida")] == ["unknown", "proved"]


def test_closed_clears_neither_an_empty_cell_nor_a_doubt_from_a_rule(tmp_path):
    files = {"a.kb": f"{HIRE}closed banned/1", "driver.csv": "Name,Banned\nIda,\nJon,no\n"}
    assert answer_in(tmp_path, files, "hired(Ida)").verdict == "unknown"
    assert (
        ask(f"{HIRE}closed banned/1\nIda: driver\npoints(d, n) & n > 11 -> banned(d)", "hired(Ida)").verdict
        == "unknown"
    )


ALIKE = [
    ("Søren Ødegård", "SOREN  ODEGARD"),
    ("ＡＣＭＥ", "acme"),
    ("DE44 5001", "de445001"),
    ("Ann\u00a0Lee", "ann_lee"),
    ("0042", "42"),
    ("INV-007", "inv-7"),
    ("2027-01-05T09:30", "2027-01-05"),
    ("2027-01-05T09:30", "2027-01-05T08:30Z"),
    ("egg; fish", "fish"),
    ("egg, fish", "fish, milk"),
    ("9.87654E+15", "9876543210987654"),
    ("9876543210987650", "9876543210987654"),
    ("Soy, Nuts", "Nuts, Milk, Egg"),
    ("Ely, UK", "1 Elm St, Ely, UK"),
    ("MÃ¼ller", "Muller"),
    *(
        (text, "2026-09-25")
        for text in ("Fri, 25 Sep 2026 10:00:00 GMT", "Fri Sep 25 10:00:00 UTC 2026", "2026年9月25日")
    ),
    *((text, "2026-09-25") for text in ("25th of September 2026", "25 Sept 2026", "25\\09\\2026", "Sep*25*26")),
    *((text, "-5") for text in ("(5)", "-$5.00", "-5 EUR", "CHF -5", "-500%")),
    *(("1", "true"), ("Y", "Yes"), ("0", "no"), ("off", "FALSE")),
    *(("Bo <bo@example.com>", "bo@example.com"), ('"Acme"', "Acme")),
]
UNLIKE = [
    ("A+", "A-"),
    ("T1_11", "T11_1"),
    ("1.05", "1.5"),
    ("2027-01-05T09:30", "2027-01-05T10:30"),
    ("Roe, Inc.", "Doe, Inc."),
    ("Smith, James", "James, Ann"),
    ("9876543210987654", "9876543210987655"),
    ("李", "里"),
    *(("1", "no"), ("Y", "1"), ("<18", ">18"), ("01/02/2027", "02/01/2027"), ("1 Elm St, Ely, UK", "Rye, UK")),
]


@pytest.mark.parametrize(("one", "other"), ALIKE + UNLIKE)
def test_the_index_finds_just_the_values_that_look_alike(one, other):
    expected, pair = (one, other) in ALIKE, [plain_value(one), plain_value(other)]
    for first, second in (pair, pair[::-1]):
        assert look_alike(first, second) == expected
        assert LookalikeIndex({second, "Zoe"}).of(first) == [second] * expected


def test_one_cell_can_show_that_its_whole_column_holds_lists():
    assert LookalikeIndex({"Milk, Nuts"}).of("Soy, Nuts") == []
    assert set(LookalikeIndex({"Milk, Nuts", "Nuts"}).of("Soy, Nuts")) == {"Milk, Nuts", "Nuts"}


def test_an_index_that_runs_out_of_time_goes_on_at_the_next_lookup():
    index = LookalikeIndex({f"a{n}, b{n}" for n in range(3000)})
    with Snapshot(Deadline(0)):
        for _ in range(2):
            with pytest.raises(OutOfTime):
                index.of("b2999")
        assert index.of("b2999") == ["a2999, b2999"]


def test_a_lookalike_proves_nothing():
    assert ask("owner(IDA)\nuser(Ida)\nuser(u) & owner(u) -> allowed", "allowed").verdict == "unknown"


def verdict_for_a_user(text, facts, claim, given=()):
    tool = WhysoToolkit(kb=reasoner(text), facts=lambda _: facts).get_tools()[0]
    call = {"type": "tool_call", "id": "1", "name": tool.name, "args": {"claim": claim, "given": list(given)}}
    return tool.invoke(call, {"configurable": {"context": "someone"}}).artifact["verdict"]


@pytest.mark.parametrize("facts", [[fact("caller", "ops")], {"caller": [{"Name": "ops"}]}])
@pytest.mark.parametrize("rule", ["owner(Ops)\ncaller(u) & owner(u) -> allowed", "caller(Ops) -> allowed"])
def test_a_hosts_name_is_never_respelt(rule, facts):
    assert verdict_for_a_user(rule, facts, "allowed") == "unknown"


def test_a_hosts_row_may_lack_a_field_or_a_table():
    text = "unique days/2\ndays(l, n) & n > 9 -> refused(l)\nloan(l) -> granted(l) unless refused(l) unless barred(l)"
    whole, short = {"Loan": "L1", "Days": 2}, {"Loan": "L1"}
    assert verdict_for_a_user(text, {"loan": [whole], "barred": []}, "granted(L1)") == "proved"
    assert verdict_for_a_user(text, {"loan": [short], "barred": []}, "granted(L1)") == "unknown"
    assert verdict_for_a_user(text, {"loan": [whole]}, "granted(L1)") == "unknown"


def test_a_what_if_replaces_the_hosts_value():
    text = "unique tier/2\ntier(u, gold) -> lounge(u)"
    assert verdict_for_a_user(text, [fact("tier", "U1", "blue")], "lounge(U1)", ["tier(U1, gold)"]) == "likely"


@pytest.mark.parametrize(
    ("text", "query", "message"),
    [
        ("user(Ida)\npaid(Ida, 5)\nuser(u) -> clear(u) unless paid(u, sum_due)", "clear(Ida)", "sum_due is a name"),
        ("rank(Ida, 5)\nrank(u, n) & n != TOP -> low(u)", "low(Ida)", "const TOP"),
        ("rank(Ida, 5)\nrank(u, n) & n > now -> low(u)", "low(Ida)", r"now\(\)"),
        ("rank(Ida, 5)\nrank(u, n) & n = 1_000 -> low(u)", "low(Ida)", "no separators"),
        ("low(U) :- rank(U, N), N < 1,000.", "true", "no separator"),
        ("cost(A1, $5)\ncost(A2, 5 EUR)", "sum(n : cost(c, n)) = 10", "different currencies"),
        ("cost(A1, £5)", "exists n. cost(A1, n) & n < ¥9", "different currencies"),
    ],
)
def test_a_value_that_cannot_be_meant_is_an_error(text, query, message):
    with pytest.raises(WhysoError, match=message):
        reasoner(text).ask(query)


def test_a_proof_names_no_one_whom_it_does_not_need():
    text = """
    unique cost/2
    closed capped/1
    by(c, p) & cost(c, n) -> due(c, n) unless capped(p)
    ~capped(p) & by(c, p) -> fine(c)
    by(_, p) & t = sum(n : by(c, p) & due(c, n) & fine(c)) -> owes(p, t)
    owes(p, t) & t > 99 -> ~ok(p)
    """ + "".join(f"\nby(C{n}, Person{n})\ncost(C{n}, {n})" for n in range(1, 9))
    saved = json.dumps(ask(text, "owes(Person3, ?t)").to_json())
    assert "Person3" in saved and not any(f"Person{n}" in saved for n in (1, 2, 4, 5, 6, 7, 8))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("2026-12-25", "25/12/2026"),
        ("2026-12-25", "Dec 25th, 2026"),
        ("2026-12-25", "46381"),
        ("2026-12-25", "20261225"),
        ("25.12.2026", "12/25/2026"),
        ("600", "$600"),
        ("1200", "1.200,00"),
        ("123456789", "123-45-6789"),
        ("123", "'123"),
        ("Roe Inc", "Roe, Inc."),
        ("nuts", '["nuts", "soy"]'),
        ("nuts", "{nuts}"),
        ("nuts", "nuts/soy"),
    ],
)
def test_other_spellings_of_dates_numbers_and_lists_are_found_from_either_side(one, other):
    one, other = plain_value(one), plain_value(other)
    assert look_alike(one, other) and look_alike(other, one)
    assert LookalikeIndex({one, "pad"}).of(other) == [one] and LookalikeIndex({other, "pad"}).of(one) == [other]


@pytest.mark.parametrize(
    ("one", "other"), [("01/02/2027", "02/01/2027"), ("docs/a", "docs/b"), ("12-345678", "123-45678")]
)
def test_two_values_in_one_spelling_differ(one, other):
    assert not look_alike(one, other) and LookalikeIndex({one}).of(other) == []


@pytest.mark.parametrize(("premise", "verdict"), [("driver[Ida].banned", "refuted"), ("~driver[Jon].banned", "proved")])
def test_a_what_if_on_a_yes_no_field_replaces_its_flat_fact(tmp_path, premise, verdict):
    (tmp_path / "a.kb").write_text(f"{HIRE}closed hired/1")
    (tmp_path / "driver.csv").write_text("Name,Banned\nIda,no\nJon,yes\n")
    asked = Reasoner(tmp_path, mode="strict")
    answer = asked.ask(f"hired({premise[-11:-8]})", given=[premise])
    assert answer.verdict == verdict
    audit = asked.audit_report(answer.to_json())
    assert not audit.problems and "in place of" in str(audit)


def test_a_table_of_one_column_is_a_list_of_names(tmp_path):
    files = {"banned.csv": "Name\nKit\nJon\n", "driver.csv": DRIVERS}
    verdicts = [answer_in(tmp_path, files, f'"{name}" in banned').verdict for name in ("Jon", "Ida")]
    assert verdicts == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("query", "note"),
    [("trips[T1].day < today", "trips[T1].day is missing. Supply it"), ("trips[T1].legs.length = 1", "Write size(")],
)
def test_a_missing_field_names_its_true_cause(tmp_path, query, note):
    answer = answer_in(tmp_path, {"trips.json": '{"T1": {"Day": null, "legs": [4]}, "T2": {"legs": []}}'}, query)
    assert answer.verdict == "unknown" and note in " ".join(answer.notes)


def test_a_what_if_is_cited_only_for_the_field_that_it_sets(tmp_path):
    (tmp_path / "trips.json").write_text('{"T1": {"car": {"seats": 2}, "miles": 5}, "T2": {"miles": 1}}')
    asked = Reasoner(tmp_path, mode="strict")
    answer = asked.ask("trips[T1].miles > trips[T1].car.seats", given=["trips[T1].car.seats = 4"])
    places = [str(each) for step in answer.proof for each in step.get("reads", ())]
    assert answer.verdict == "proved" and ["premise" in each for each in places] == [False, True]


@pytest.mark.parametrize("exception", ["fined(d, amount)", "fined(d, n) & n = LIMIT", "fined(d, n) & n > LIMIT"])
def test_a_name_in_place_of_a_number_fails_only_the_questions_that_depend_on_it(exception):
    asked = reasoner(f"Ida: driver\nfined(Ida, 50)\ndriver(d) -> hired(d) unless {exception}\ndriver(d) -> adult(d)")
    assert asked.ask("adult(Ida)").verdict == "proved"
    with pytest.raises(WhysoError, match=r"test.kb:3: \w+ is a name, and stands where a number should"):
        asked.ask("hired(Ida)")
    report = check(asked)
    assert not report.passed and "stands where a number should" in str(report)


@pytest.mark.parametrize(("depot", "verdict"), [("Depot7", "unknown"), ("DEPOT 7", "unknown"), ("Yard", "proved")])
def test_one_of_many_rules_is_found_by_a_lookalike_of_its_conclusion(tmp_path, depot, verdict):
    rules = "".join(f"town(d, Ely) -> barred(d, Depot{number})\n" for number in range(60))
    files = {
        "a.kb": f"{rules}driver(d) & depot(d, p) -> hired(d) unless barred(d, p)",
        "driver.csv": f"Name,Town,Depot\nIda,Ely,{depot}\n",
    }
    assert answer_in(tmp_path, files, "hired(Ida)").verdict == verdict


@pytest.mark.parametrize(("extra", "verdict"), [("", "proved"), ("lost(id)", "unknown")])
def test_a_header_is_no_row_just_because_records_have_a_field_of_that_name(tmp_path, extra, verdict):
    files = {"bills.csv": "id,amount\n1,5\n2,7\n", "rooms.json": '[{"id": "R1", "seats": 4}]', "a.kb": extra}
    assert answer_in(tmp_path, files, "sum(b.amount : b in bills) = 12").verdict == verdict


def test_a_header_may_be_a_row_if_a_record_has_it_as_a_value(tmp_path):
    files = {"banned.csv": "Ida\nJon\n", "rooms.json": '[{"id": "R1", "staff": [{"Ida": 1, "who": "Ida"}]}]'}
    assert answer_in(tmp_path, files, "count(b : banned(b)) = 1").verdict == "unknown"
