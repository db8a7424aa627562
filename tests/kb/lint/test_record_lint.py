"""Each mistake in a rule over records is found, and sound rules in every form pass."""

from random import Random

import pytest

from tests.logic.support import kb_with
from tests.logic.test_records import policy, shop
from whyso.checking import check

ORDERS = {
    "W1": {"user": "Ann", "status": "pending", "gift": True, "at": "2027-01-30T16:00", "on": "2027-01-30", "note": None}
    | {"items": [{"price": 5, "size": "large"}, {"price": 7, "size": 4}], "tags": ["fragile"]},
    "W2": {
        "user": "Bob",
        "status": "shipped",
        "gift": False,
        "at": "2027-01-02T10:00",
        "on": "2027-01-02",
        "items": [],
    },
}
FACTS = "B1: bag\nweight(B1, 60)\nunique weight/2\nsent(B1, 2027-01-30T16:00)\nborn(Ann, 2000-02-29)\n"
FACTS += "permit call ship\n"


def findings(text, **options):
    kb = kb_with(FACTS + text, orders=ORDERS, users={"Ann": {"tier": "gold"}, "Bob": {"tier": "none"}})
    report = check(kb, timezone="UTC", **options).to_json()
    assert not report["incomplete"]
    return [
        (part[:-1], each["kind"], f"{each['message']} {each['remedy']}")
        for part in ("problems", "notes")
        for each in report[part]
    ]


@pytest.mark.parametrize(
    ("condition", "severity", "kind", "words"),
    [
        ("u in user", "problem", "no-table", "closest is users"),
        ("o.staus = pending", "problem", "no-field", "closest is status"),
        ("has(o.stats)", "problem", "no-field", "closest is status"),
        ("has(o.coupon) & o.coupon > 3", "note", "no-field", "coupon"),
        ("users[o.user].teir = gold", "problem", "no-field", "closest is tier"),
        ("users[Cy].tier = gold", "problem", "no-field", "Cy"),
        ("sum(i.cost : i in o.items) > 3", "problem", "no-field", "cost"),
        ("o.items.price > 3", "problem", "type-clash", "o.items is a list"),
        ("o.user.tier = gold", "problem", "type-clash", "o.user is a name"),
        ("o.status > 3", "problem", "type-clash", "the name pending"),
        ("o.status = 3", "problem", "type-clash", "the name pending"),
        ("o.status", "problem", "type-clash", "the name pending"),
        ("c in o.status", "problem", "type-clash", "the name pending"),
        ("sum(i.size : i in o.items) > 3", "problem", "type-clash", "the name large"),
        ("o.on > 3", "problem", "type-clash", "the date o.on with the number 3"),
        ("now() - o.at > 24", "problem", "type-clash", "duration"),
        ("today - o.at > 3 days", "problem", "type-clash", "a date - a time"),
        ("sent(B1, t) & now() - t > 24", "problem", "type-clash", "duration"),
        ("o.status = pendng", "problem", "no-value", "Write pending"),
        ("o.status in {shipped, pendng}", "problem", "no-value", "Write pending"),
        ("fragle in o.tags", "problem", "no-value", "Write fragile"),
        ("o.status != cancelled", "note", "no-value", "cancelled"),
        ("i in o.items & i.price > 9 & i.price < 3", "problem", "never-fires", "no value meets both"),
        ('startswith(o.user, "A")', "problem", "never-fires", "starts with"),
    ],
)
def test_a_mistake_is_found_once(condition, severity, kind, words):
    for rule in (f"o in orders & {condition} -> odd(o.user)", f"forbid call ship if o = orders[args.id] & {condition}"):
        [found] = [each for each in findings(rule) if each[1] != "conflict"]
        assert found[:2] == (severity, kind)
        assert words in found[2]


def test_a_because_text_and_a_constant_are_checked():
    text = 'const LIMIT = 5\no in orders -> odd(o.user) because "It is {o.statsu}."'
    assert [each[:2] for each in findings(text)] == [("problem", "no-field"), ("note", "unused-declaration")]


def test_a_table_may_come_from_the_host():
    assert findings("b in bans -> banned(b.user)", inputs=["bans"]) == []


@pytest.mark.parametrize(
    "text",
    [
        "permit call *\npermit call a, bb\nconfirm call cc if args.n > 3 & c in history & c.ok & c.name = a1",
        'forbid call ship if context.user starts with "x" unless bag(args.id) because "No, {context.user}."',
        "const LOW = 5\nconst HIGH = LOW * 2\nconst ONE = 1\nlimit(B1, ONE)\nLOW < weight(b) <= HIGH -> light(b)",
        "weight(b) > 50 -> fee(b, 100)\ndefault fee(b, 0) where b: bag\nsum(fee(b) : bag(b)) > 3 -> dear",
        "default fee(b, 0)",
        'berth("4WQ150", aisle)\nberth("8JX2WO", aisle)\nberth("429815", aisle)',
        'zip(Ann, "10001")\nzip(Bob, "94105")\nzip(Cy, "02134")',
        "born(p, d) & today - d >= 18 years & d + 18 years <= today -> adult(p)",
        "sent(b, t) & now() - t <= 24 hours & t + 1 day > today & date(t) != today -> fresh(b)",
        "born(p, d) & d = max(e : born(_, e)) -> youngest(p)",
        "o in orders & o.gift & o.gift = true & o.gift != no & has(o.note) & o.note contains rush -> odd(o.user)",
        "o in orders & o.on < now() & today - o.on > 3 days & o.at > today & size(o.items) > 0 -> odd(o.user)",
        "o in orders & count(x : x in o.tags & x = fragile) < sum(x.price : x in o.items) -> odd(o.user)",
        'bag(b) & b contains "1" & b in {B1, B2} & b not in keys(orders) & b contains b -> odd(b)',
        "o in orders & i in o.items & i.size = large & args.size = i.size -> odd(o.user)",
    ],
)
def test_a_sound_rule_has_no_findings(text):
    assert findings(text) == []


def test_a_whole_policy_has_no_problems():
    orders, users = shop(random := Random(1))
    report = check(kb_with(policy(random), orders=orders, users=users))
    assert report.passed, str(report)


@pytest.mark.parametrize(("table", "kinds"), [("Name\nBob\n", []), ("Name,Why\nBob,fraud\n", ["type-clash"])])
@pytest.mark.parametrize("rule", ["Bob in banned -> alarm", "user(u) & u not in banned -> ok(u)"])
def test_a_name_can_be_in_a_table_of_one_column(tmp_path, table, kinds, rule):
    (tmp_path / "banned.csv").write_text(table)
    (tmp_path / "rules.kb").write_text(f"user(Bob)\n{rule}\n")
    assert [each["kind"] for each in check(tmp_path).to_json()["problems"]] == kinds
