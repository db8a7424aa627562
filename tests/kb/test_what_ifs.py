"""What-ifs that cannot do what they were meant to, and the remedies for other first attempts."""

import json

import pytest

from whyso import Reasoner, WhysoError
from whyso.checking import check

SPIN = {"id": "C1", "booked": 2, "capacity": 2, "open": True, "level": 1, "starts": "2027-02-01T16:30Z"}
FULL = "const MOST = 9\nc in classes & c.booked >= c.capacity -> full(c.id)\nclosed full/1\n"


@pytest.fixture
def gym(tmp_path):
    def load(rules=FULL, **options):
        (tmp_path / "classes.json").write_text(json.dumps([SPIN | {"guests": [{"member": "M1"}]}]))
        (tmp_path / "rules.kb").write_text(rules)
        return Reasoner(tmp_path, mode="strict", **options)

    return load


@pytest.mark.parametrize(
    ("premise", "message"),
    [
        ("classes[C1].capacty = 3", 'no field "capacty".*closest is "capacity"'),
        ('classes[C1]["capacty"] = 3', 'no field "capacty"'),
        ("classes[C1].size = 3", 'no field "size"'),
        ("classes[C1].guests[0].membr = M2", 'closest is "member"'),
        ("clases[C1].capacity = 3", 'no table "clases".*closest is "classes"'),
    ],
)
def test_a_what_if_on_a_path_that_nothing_has_or_reads_is_refused(gym, premise, message):
    with pytest.raises(WhysoError, match=message):
        gym().ask("full(C1)", given=[premise])


def test_a_what_if_may_set_any_field_that_exists_or_is_read(gym):
    asked = gym(f"{FULL}c in classes & has(c.note) -> noted(c.id)")
    assert asked.ask("full(C1)", given=["classes[C1].capacity = 3"]).verdict == "refuted"
    assert asked.ask("full(C1)", given=["classes[C1].guests[0].member = M2"]).verdict == "proved"
    assert asked.ask("noted(C1)", given=["classes[C1].note = late"]).verdict == "proved"
    assert asked.ask("classes[C1].size > 2", given=["classes[C1].size = 3"]).verdict == "proved"


def test_a_what_if_that_contradicts_the_kb_names_the_remedy(gym):
    (note,) = gym().ask("open(C1)", given=["~open(C1)"]).notes
    assert gym().ask("open(C1)", given=[note.partition(": ")[2]]).verdict == "refuted"
    answer = gym().ask("full(C1)", given=["MOST = 30"])
    assert answer.verdict == "inconsistent" and "MOST is a constant" in answer.notes[0]


def test_the_time_of_day_is_read_in_the_hosts_zone(gym):
    query = "?h = hour(classes[C1].starts) & ?m = minute(classes[C1].starts) & ?n = hour(now())"
    asked = gym(timezone="Europe/Berlin", now="2027-01-31T15:00")
    assert asked.ask(query).bindings == [{"h": 17, "m": 30, "n": 15}]
    with pytest.raises(WhysoError, match="where a time should"):
        asked.ask("hour(today) = 0")
    with pytest.raises(WhysoError, match="now cannot be"):
        gym(now="2027-01-31")


def test_a_kb_keeps_its_own_function_called_hour(gym):
    asked = gym("unique hour/2\nhour(C1, 8)")
    assert asked.ask("hour(C1) = 8 & @hour(classes[C1].starts) = 16").verdict == "proved"


def test_check_finds_the_hour_that_two_rules_share(gym):
    rules = "unique fee/2\nat(v, t) & hour(t) <= 17 -> fee(v, 5)\nat(v, t) & hour(t) >= 17 -> fee(v, 8)\nunique at/2"
    (problem,) = check(gym(rules), inputs=["at"]).problems
    assert problem.kind == "overlap" and "T17:" in problem.message


def test_a_name_among_a_list_of_records_is_pointed_to_their_field(gym):
    remedy = "r in classes[C1].guests & r.member = M1"
    with pytest.raises(WhysoError) as error:
        gym().ask("M1 in classes[C1].guests")
    assert remedy in str(error.value)
    assert remedy in str(check(gym("M1 in classes[C1].guests -> busy(C1)")))


def test_true_beside_a_number_is_pointed_to_one(gym):
    with pytest.raises(WhysoError, match="write 1 for true"):
        gym("c in classes & c.level = true -> easy(c.id)").ask("easy(C1)")


@pytest.mark.parametrize(
    ("limit", "notes"),
    [
        ("", 1),
        ("forbid call pay if args.n > 50", 1),
        ("forbid call pay if args.n < 0", 0),
        ("forbid call * if 0 >= args.n", 0),
    ],
)
def test_check_notes_a_cap_that_a_negative_amount_would_raise(gym, limit, notes):
    cap = "forbid call pay if args.n + sum(c.args.n : c in history & c.args.to = args.to) > 99"
    found = check(gym(f"permit call pay\n{cap}\n{limit}")).notes
    assert [each.remedy[-10:] for each in found if each.kind == "negative-amount"] == ["args.n < 0"] * notes
