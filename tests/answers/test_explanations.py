"""What an answer's text tells a person: the result, the arithmetic, every ground and the way out."""

import json
from datetime import datetime
from decimal import Decimal

import pytest

from tests.support import ask, reasoner
from whyso import Reasoner
from whyso.answers.answer import digest
from whyso.cli import main
from whyso.deadline import Budget, Deadline
from whyso.logic.formulas import TRUE
from whyso.logic.times import Clock
from whyso.prover.explain.ways_out import what_would_pass
from whyso.prover.search.world import World
from whyso.prover.strict import StrictProver
from whyso.tools.summary import summarise

FEES = """
unique fee/2
unique extra/2
default extra(p, 0) where p: parcel
o in orders & p in o.parcels -> parcel(p)
parcel(p) & 20 < p.kilos <= 30 -> extra(p, 100)  # heavy
parcel(p) -> fee(p, 10 * p.kilos + max(30, extra(p)))
    because "{p.kilos} kilos, and at least 30 for handling."
k in keys(orders) -> price(k, sum(fee(p) : p in orders[k].parcels))
"""
ORDERS = [
    {
        "id": "A1",
        "owner": "Ann",
        "status": "sent",
        "gift": False,
        "code": "XL-1",
        "at": "2027-01-29T09:00",
        "parcels": [{"kilos": 7}, {"kilos": 25}, {"kilos": 2}],
    },
    {"id": "B7", "owner": "Bob", "parcels": [{"kilos": 1}]},
]


@pytest.fixture
def shop(tmp_path):
    def open_with(rules=""):
        (tmp_path / "orders.json").write_text(json.dumps(ORDERS))
        (tmp_path / "fees.kb").write_text(FEES + rules)
        return Reasoner(tmp_path, mode="strict", now=datetime(2027, 1, 31, 15))

    return open_with


def test_a_price_comes_first_with_its_arithmetic_and_sources(shop):
    text = str(shop().ask("price(A1, ?x)"))
    lines = text.splitlines()
    assert lines[2] == "  x = 500" and len(lines) <= 18
    for expected in ("100 + 350 + 50 = 500", "10 * 25 = 250, max(30, 100) = 100, 250 + 100 = 350", "20 < 25 <= 30"):
        assert expected in text
    assert "# 25 kilos, and at least 30 for handling." in text and "# heavy" in text
    assert "orders[A1].parcels[1].kilos = 25 [" in text and "orders.json" in text and "500 = 500" not in text


def test_the_full_proof_is_given_on_request(tmp_path, capsys):
    (tmp_path / "a.kb").write_text("p0(Ann)\n" + "\n".join(f"p{at}(x) -> p{at + 1}(x)" for at in range(200)))
    for flags in ([], ["--full"]):
        assert main(["ask", "p200(Ann)", "--kb", str(tmp_path), "--mode", "strict", *flags]) == 0
        text = capsys.readouterr().out
        assert ("Ann is p0" in text, "201 steps in all" in text) == (bool(flags), not flags)


def test_an_agent_gets_a_long_value_whole_and_before_the_reasons():
    name = "Long" * 400
    text = summarise(ask(f"item({name})\nitem(x) -> kept(x)", "kept(?x)").to_json(), 150)
    assert text.splitlines()[2] == f'- x = "{name}"'


def test_an_audit_checks_the_arithmetic_and_the_cited_files(shop):
    asked = shop()

    def audited(old, new):
        saved = json.loads(json.dumps(asked.ask("price(A1, ?x)").to_json()).replace(old, new))
        return asked.audit_report(saved | {"digest": digest(saved)})

    assert audited("", "").problems == audited("", "").changes == []
    assert "`working`" in audited("100 + 350 + 50", "100 + 300 + 100").problems[0]
    assert "orders.json" in audited("orders.json", "other.json").changes[0]


CLAIM = "unique amount/2\nunique age/2\namount(C1, 92)\nage(C1, 70)\n~receipt(C1)\n"
REFUSALS = {
    "denials": """
        amount(c) > 75 -> ~ok(c)
        age(c) > 60 -> ~ok(c)
        ~receipt(c) -> ~ok(c)
        amount(c) <= 75 & age(c) <= 60 & receipt(c) -> ok(c)""",
    "closed": """
        closed ok/1
        amount(c) <= 75 -> cheap(c)
        cheap(c) & age(c) <= 60 & receipt(c) -> ok(c)""",
    "unless": """
        amount(c) > 75 -> excluded(c)
        age(c) > 60 -> excluded(c)
        ~receipt(c) -> excluded(c)
        amount(c, _) -> ok(c) unless excluded(c)""",
    "passed on": """
        amount(c) > 75 -> excluded(c)
        age(c) > 60 -> excluded(c)
        excluded(c) -> ~ok(c)
        ~receipt(c) -> ~ok(c)
        receipt(c) -> ok(c) unless excluded(c)""",
}


@pytest.mark.parametrize("rules", REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_gives_each_ground_once_and_a_way_out_that_works(rules):
    answer = ask(CLAIM + rules, "ok(C1)")
    assert len(answer.blocked) == 3
    for text in (str(answer), summarise(answer.to_json())):
        assert (text.count("92 > 75"), text.count("70 > 60")) == (1, 1)
        assert "the amount of C1 is at most 75" in text and "the age of C1 is at most 60" in text
    assert str(answer).count("C1 is not receipt") == 1
    changes = [each["way_out"]["change"] for each in answer.blocked]
    assert ask(CLAIM.replace("~receipt(C1)", "") + rules, "ok(C1)", given=changes).verdict == "proved"


def test_the_way_out_may_be_another_rule():
    text = """closed refundable/1
        unique reason/2
        hours(R1, 30)
        insured(R1)
        reason(R1, plans)
        hours(r, n) & n <= 24 & cheap(r) -> refundable(r)
        insured(r) & reason(r, health) -> refundable(r)"""
    assert "It would hold if R1 reason health." in str(ask(text, "refundable(R1)"))


def test_no_way_out_is_offered_that_another_rule_closes():
    text = "closed ok/1\nunique amount/2\namount(C1, 92)\namount(c) <= 75 -> ok(c) unless amount(c) < 80"
    assert "92 > 75" in (shown := str(ask(text, "ok(C1)"))) and "It would hold" not in shown


@pytest.mark.parametrize(
    ("condition", "ground", "way_out"),
    [
        ("o.status = open", "sent != open", "orders[A1].status is open"),
        ("o.status in {open, held}", "sent not in {open, held}", "orders[A1].status is open"),
        ("o.gift", "orders[A1].gift = ", "orders[A1].gift is true"),
        ("o.parcels[1].kilos * 2 < 40", "25 * 2 = 50, 50 >= 40", "orders[A1].parcels[1].kilos is below 20"),
        ("sum(p.kilos : p in o.parcels) <= 30", "7 + 25 + 2 = 34, 34 > 30", "kilos is at most 3"),
        ("fee(o.parcels[1]) <= 300", "350 > 300", None),
        ("extra(o.parcels[0]) > 0", "0 <= 0", None),
        ("now() - o.at <= 24 hours", "54 hours > 24 hours", None),
        ('o.code starts with "S"', '"XL-1" starts with "S"', None),
        ("has(o.note)", "has(", None),
        ("vetted(o.owner)", "Ann is vetted", "Ann is vetted"),
        ("limit(o.owner) > 3", "limit(Ann, _) has no value", None),
        ("forall p (p in o.parcels -> p.kilos < 20)", "25 >= 20", "kilos is below 20"),
    ],
)
def test_each_form_of_condition_is_explained(shop, condition, ground, way_out):
    declared = "closed ok/1\nclosed vetted/1\nunique limit/2\nclosed limit/2\n"
    answer = shop(f"{declared}o = orders[k] & k in keys(orders) & {condition} -> ok(k)").ask("ok(A1)")
    text = str(answer)
    assert answer.verdict == "refuted" and ground in text and "Bob" not in text
    assert "'" not in json.dumps([answer.blocked, answer.near_proofs])
    assert way_out in text.splitlines()[-1] if way_out else "It would hold" not in text


def test_a_missing_term_is_suggested_with_a_value_that_passes():
    assert ask("unique fee/2\nbag(B1)\nbag(b) & fee(b) * 2 <= 50 -> ok(b)", "ok(B1)").missing == ["fee(B1, 25)"]


def test_a_hosts_own_terms_are_not_unknown():
    answer = reasoner("owns(u, o) -> may(u, o)").ask("may(Ann, A2)", facts=["owns(Ann, A1)", "colour(A1, red)"])
    assert [each["name"] for each in answer.unknown_terms] == ["A2"]


@pytest.mark.parametrize(
    ("effect", "condition", "order", "expected"),
    [
        ("permit", "orders[args.id].owner = context.user & args.n <= orders[args.id].parcels[0].kilos", "A1", "7"),
        ("permit", "orders[args.id].owner = context.user & args.n <= orders[args.id].parcels[0].kilos", "B7", None),
        ("forbid", "args.n + 100 > 500", "A1", "400"),
        ("forbid", "o = orders[args.id] & p = o.parcels[0] & args.n > p.kilos", "A1", "7"),
    ],
)
def test_what_would_make_a_call_pass_shows_nothing_of_another_users_record(shop, effect, condition, order, expected):
    kb = shop(f"{effect} call refund if {condition}").kb
    inputs = {"args": {"id": order, "n": Decimal(900)}, "context": {"user": "Ann"}}
    world = World(StrictProver(kb).theory, (), Clock.read(None, None, None), Budget(Deadline()), inputs=inputs)
    [formula] = [each.content.condition for each in kb.statements if each.text.startswith(effect)]
    found = what_would_pass(world, formula) if effect == "permit" else what_would_pass(world, TRUE, [formula])
    assert found == (expected and f"args.n is at most {expected}")


def test_a_because_text_shows_a_constants_value():
    text = 'const LIMIT = 75\namount(C1, 92)\namount(c, n) & n > LIMIT -> over(c) because "{n} is above {LIMIT}."'
    assert "# 92 is above 75." in str(ask(text, "over(C1)"))


def test_a_wrong_value_is_shown_beside_the_computed_one(shop):
    assert [each["reason"] for each in shop("closed price/2").ask("price(A1, 450)").blocked] == ["450 != 500"]


@pytest.mark.parametrize(("count", "shown"), [(13, "... (13 in all) = 26"), (5000, "over 5,000 rows")])
def test_a_long_total_gives_its_number_of_members(count, shown):
    answer = ask("".join(f"cost(C{at}, 2)\n" for at in range(count)), "?t = sum(n : cost(c, n))")
    assert shown in str(answer)


def test_a_missing_derived_value_is_named():
    text = "unique weight/2\nclosed weight/2\nclosed heavy/1\norder(O3)\nbig(O1)\nbig(o) -> weight(o, 9)\n"
    answer = ask(text + "order(o) & weight(o) > 5 -> heavy(o)", "heavy(O3)")
    assert [each["reason"] for each in answer.blocked] == ["weight(O3, _) has no value"]


@pytest.mark.parametrize(
    ("also", "way_out"),
    [("", "is on or after 2027-02-24."), (" & weekday(d) <= 5", "2027-02-24.")],
)
def test_a_way_out_gives_a_bound_only_if_the_values_past_it_pass_too(also, way_out):
    kb = f"unique start/2\nstart(Leave, 2027-02-22)\nstart(r, d) & d >= 2027-02-24{also} -> granted(r)"
    (line,) = [each for each in str(ask(kb, "granted(Leave)")).splitlines() if each.startswith("It would hold")]
    assert line.endswith(way_out)
    assert ("on or after" in line) == (not also)
