import itertools
import json
import random
from dataclasses import dataclass
from datetime import datetime

import pytest

from whyso import KnowledgeBase
from whyso.actions import inputs
from whyso.actions.decision import NO_PERMIT, NOT_CHECKED, decision_digest
from whyso.actions.inputs import PastCall
from whyso.actions.refusal import refusal
from whyso.actions.topics import rules_about
from whyso.cli import main
from whyso.errors import WhysoError
from whyso.kb.reader import read_text
from whyso.kb.tables import from_rows
from whyso.tools.actions.call_authorizer import CallAuthorizer

ALL = "permit call *\n"
ORDERS = [
    {"id": "A1", "user": "ann", "status": "open", "total": 20, "parcel": "P1"},
    {"id": "A2", "user": "ann", "status": None, "total": 30, "parcel": "P2"},
    {"id": "B1", "user": "bob", "status": "shipped", "total": 777, "parcel": None},
]
OWN = "permit call go if orders[args.id].user = context.user\n"


def checker(policy, **options):
    kb = KnowledgeBase.from_text(policy, "policy.kb")
    return CallAuthorizer(kb.with_documents(from_rows("orders", ORDERS)) if "orders" in policy else kb, **options)


def decided(policy, args=None, name="go", **call):
    """Check a call, and confirm that the audit accepts the decision."""
    guard = checker(policy, now=datetime(2027, 1, 31, 15))
    decision = guard.check(name, args or {}, **call)
    assert guard.reasoner.audit(json.loads(json.dumps(decision.to_json()))) == []
    return decision


@pytest.mark.parametrize(
    ("policy", "args", "verdict"),
    [
        ("permit call go", {}, "allowed"),
        ("permit call Go", {}, "blocked"),
        ('"permit call"(go)\npermit call go if args.n > 5', {"n": 1}, "blocked"),
        ("permit call go if args.n < 5", {}, "blocked"),
        ("permit call go if args.n < 5", {"n": "4"}, "allowed"),
        ("permit call go if args.who = Root", {"who": "root"}, "blocked"),
        ("permit call go if ok(args.who)\nok(ann)\n~ok(ann)", {"who": "ann"}, "blocked"),
        ("permit call go if now() - args.at <= 24 hours", {"at": "2027-01-31T09:00"}, "allowed"),
        ("permit call go if args.flag & args.price = 0.1", {"flag": True, "price": 0.1}, "allowed"),
        (ALL + "forbid call GO", {}, "blocked"),
        (ALL + "forbid call stop", {}, "allowed"),
        (ALL + "forbid call * if args.n > 5", {"n": None}, "blocked"),
        (ALL + "forbid call go if has(args.n) & args.n > 5", {}, "allowed"),
        (ALL + "forbid call go if banned(args.who)\nbanned(Eve)", {"who": "EVE "}, "blocked"),
        (ALL + "forbid call go if banned(args.who)\nbanned(Eve)", {"who": "Ann"}, "allowed"),
        (ALL + "forbid call go if banned(args.who)\nbanned(Eve)", {"who": "x) | true"}, "allowed"),
        (ALL + "forbid call go if banned(args.who)", {"who": "Ann"}, "blocked"),
        (ALL + "forbid call go if risky(args.who)\n~known(x) -> risky(x)\nknown(Ann)", {"who": "Bob"}, "blocked"),
        (ALL + "forbid call go if risky(args.who)\n~known(x) -> risky(x)\nknown(Ann)", {"who": "Ann"}, "allowed"),
        (ALL + "forbid call go if bad(Ann)\nhot(Ann) | cold(Ann)\nhot(x) -> bad(x)\ncold(x) -> bad(x)", {}, "blocked"),
        (ALL + "forbid call go if hot(x)\nhot(Ann) | hot(Bob)", {}, "blocked"),
        (
            ALL + "forbid call go if owes(args.who, y)\nuser(x) -> exists y owes(x, y)\nuser(Ann)",
            {"who": "Ann"},
            "blocked",
        ),
        (ALL + "confirm call go if args.n > 5", {}, "needs confirmation"),
        (ALL + "confirm call go if args.n > 5", {"n": [1]}, "blocked"),
        (ALL + "confirm call go\nforbid call go", {}, "blocked"),
        ("confirm call go", {}, "blocked"),
        ("[draft] permit call go", {}, "blocked"),
        ("permit call go if ok(Ann)\n[draft] ok(Ann)", {}, "blocked"),
        ("permit call go unless bad(Ann)\nclosed bad/1\n[draft] bad(Ann)", {}, "blocked"),
        (ALL + "[draft] forbid call go", {}, "blocked"),
        (ALL + "[draft] confirm call go", {}, "needs confirmation"),
        (ALL + "forbid call go unless ok(Ann)\nclosed ok/1\n[draft] ok(Ann)", {}, "blocked"),
        (ALL + "[draft] forbid call stop", {}, "allowed"),
    ],
)
def test_a_call_runs_only_if_certainly_permitted_and_not_possibly_forbidden(policy, args, verdict):
    decision = decided(policy, args)
    assert decision.verdict == verdict and bool(decision) is decision.allowed is (verdict == "allowed")
    assert bool(decision.reasons) is not decision.allowed


def test_every_ground_is_given_once():
    policy = (
        ALL + 'forbid call go if i in args.items & i.n > 5 because "{i.name} is too big."\nforbid call go if args.late'
    )
    items = [{"name": name, "n": n} for name, n in (("A", 6), ("B", 1), ("C", 9), ("A", 7))]
    decision = decided(policy, {"items": items, "late": True})
    assert decision.reasons == ["A is too big.", "C is too big.", "The policy forbids this call if args.late."]
    assert [each.line for each in decision.rules] == [2, 3]


def test_a_text_that_lacks_a_value_is_generated():
    decision = decided(ALL + 'forbid call go if args.n > 5 because "{args.n} is too many."')
    assert decision.reasons == ["The policy forbids this call if args.n > 5."]
    assert "To pass: supply args.n." in refusal(decision)


def test_no_reason_shows_another_users_record():
    same_parcel = "o in orders & o.parcel = orders[args.id].parcel"
    policy = OWN + f'forbid call go if {same_parcel} & o.status = shipped because "It cost {{o.total}}."'
    theirs, doubtful = (decided(policy, {"id": each}, context={"user": "ann"}) for each in ("B1", "A1"))
    assert theirs.reasons == [NO_PERMIT] and not doubtful.allowed
    assert "777" not in refusal(theirs) + refusal(doubtful) and "bob" not in refusal(theirs)


def test_a_doubtful_ground_about_the_users_own_record_has_its_text():
    policy = OWN + 'forbid call go if o = orders[args.id] & o.status = shipped because "It cost {o.total}."'
    decision = decided(policy, {"id": "A2"}, context={"user": "ann"})
    assert decision.reasons == ["It cost 30."] and "status is missing" in decision.grounds[-1].doubts[0]


def failing(_):
    raise OSError("password")


@pytest.mark.parametrize(
    ("options", "args"),
    [({"timeout": 0}, {}), ({"facts": failing}, {}), ({"on_decision": failing}, {})]
    + [({}, each) for each in (None, [], "{}", {"x": object()})],
)
async def test_what_cannot_be_checked_is_blocked(options, args):
    guard = checker(ALL, **options)
    for decision in (guard.check("go", args), await guard.acheck("go", args)):
        assert decision.reasons == [NOT_CHECKED] and decision.error and not decision.allowed
        assert "password" not in refusal(decision)


@pytest.mark.parametrize(("ok", "allowed"), [(True, False), (False, True), (None, False)])
def test_a_call_with_no_known_outcome_may_have_succeeded(ok, allowed):
    policy = ALL + "forbid call go if again\nc in history & c.name = go & c.ok -> again"
    assert decided(policy, history=[{"name": "go", "args": {}, "result": "x", "ok": ok}]).allowed is allowed
    assert decided(policy).allowed and not decided(policy, history=None).allowed


def test_a_decision_holds_only_what_the_rules_read():
    @dataclass
    class Context:
        user: str
        connection: object

    policy = "permit call go if context.user = ann & count(c : c in history) < 2\npermit call stop"
    call = {
        "context": Context("ann", object()),
        "history": [{"name": "stop", "args": {}, "result": "secret", "ok": True}],
    }
    history = [{"name": "stop", "args": {}, "ok": True}]
    assert decided(policy, **call).to_json()["inputs"] == {"args": {}, "context": {"user": "ann"}, "history": history}
    assert decided(policy, name="stop", **call).to_json()["inputs"] == {"args": {}}


def test_a_past_call_is_converted_once(monkeypatch):
    guard, history = checker("permit call go if c in history & c.result.n = 1"), [PastCall("a", {}, '{"n": 1}', True)]
    assert guard.check("go", {}, history=history).allowed
    monkeypatch.setattr(inputs, "_from_json", failing)
    assert guard.check("go", {}, history=history).allowed


def test_the_hosts_facts_count_for_one_call_and_are_saved():
    guard = checker("permit call go if admin(context.user)", facts=lambda context: context["facts"])
    allowed = guard.check("go", {}, {"user": "ann", "facts": ["admin(ann)"]})
    assert allowed.allowed and guard.reasoner.audit(allowed.to_json()) == []
    assert not guard.check("go", {}, {"user": "ann", "facts": []}).allowed


@pytest.mark.parametrize(
    "edit",
    [
        {"inputs": {"args": {"n": 9}}},
        {"inputs": {"args": {"n": 2}}},
        {"proof": []},
        {"tool": "stop", "query": "call stop"},
        {"reasons": ["Because."]},
        {"allowed": False},
        {"error": "x"},
        {"grounds": None},
    ],
)
def test_the_audit_rejects_a_forged_decision(edit):
    guard = checker("permit call go if args.n < 5")
    forged = guard.check("go", {"n": 1}).to_json() | edit
    assert "edited" in guard.reasoner.audit(forged)[0]
    assert guard.reasoner.audit(forged | {"digest": decision_digest(forged)})


def test_whyso_audit_notices_a_new_forbid(tmp_path, capsys):
    policy, saved = tmp_path / "policy.kb", tmp_path / "decision.json"
    policy.write_text(ALL)
    saved.write_text(json.dumps(CallAuthorizer(policy).check("go", {}).to_json()))
    assert main(["audit", str(saved), "--kb", str(policy)]) == 0
    assert capsys.readouterr().out.startswith("OK allowed: call go")
    policy.write_text(ALL + "forbid call go\n")
    assert main(["audit", str(saved), "--kb", str(policy)]) == 1


def test_rules_on_a_topic_come_with_what_they_rest_on_and_no_facts():
    kb = KnowledgeBase.from_text(
        "permit call update_passengers\n"
        "forbid call update_passengers if shrinks(args.id)  # Nobody may remove a passenger.\n"
        "seats(r, n) & n > size(args.list) -> shrinks(r)\nseats(R1, 2)\npermit call refund\n"
    )
    assert [each.line for each in rules_about(kb, "may I remove someone?")] == [2, 1, 3]
    assert rules_about(kb, "weather") == []


@pytest.mark.parametrize(
    ("forbid", "bound"),
    [
        ("o = orders[args.id] & args.n > o.total", 20),
        ("args.n + orders[args.to].total > 800", None),
        ('args.n + orders[args.to].total > 800 because "Not to {args.to}."', None),
        ('o = orders[args.to] & args.n + o.total > 800 because "It holds {o.total}."', 23),
        ("args.n + sum(o.total : o in orders) > 850", None),
        ("args.n > budget(context.user)\nunique budget/2\nbudget(ann, 40)", 40),
        ("args.n > budget(args.to)\nunique budget/2\nbudget(B1, 40)", None),
    ],
)
def test_a_bound_is_never_computed_from_another_users_record(forbid, bound):
    args = {"id": "A1", "to": "B1", "n": 99}
    text = refusal(decided(f"{OWN}forbid call go if {forbid}", args, context={"user": "ann"}))
    assert f"To pass: args.n is at most {bound}." in text if bound else "To pass: this must be ruled out" in text


@pytest.mark.parametrize(("paid", "advice"), [(60, "args.n is at most 40."), (100, "this must be ruled out")])
def test_arguments_that_another_rule_forbids_are_not_advised(paid, advice):
    policy = ALL + "forbid call go if args.n <= 0\nforbid call go if args.n + sum(c.args.n : c in history) > 100"
    assert f"To pass: {advice}" in refusal(decided(policy, {"n": 50}, history=[PastCall("go", {"n": paid})]))


@pytest.mark.parametrize(
    ("policy", "remedy"),
    [
        ("permit call go if args.tier = a", 'Write "a" for the name'),
        ("permit call go if args.tier = a | args.level = a", 'Write "a" for the name'),
        ("permit call go if count(c : c in history & c.args.tier = a) > 0", 'Write "a" for the name'),
        ("permit call go if vip(args.who)\ntier(x, t) & t = a -> vip(x)", 'Write "a" for the name'),
        ("o in orders & b = o.grade -> good(o.id)", "or has(o.grade)"),
        ("permit call go if role != guest", "Write args.role or context.role"),
        (ALL + "forbid call go if to = Eve", "Write args.to or context.to"),
    ],
)
def test_a_test_that_no_data_can_change_is_refused(policy, remedy):
    with pytest.raises(WhysoError) as caught:
        checker(policy)
    assert remedy in str(caught.value)


@pytest.mark.parametrize(
    ("policy", "allowed"),
    [
        ('permit call go if args.tier = "a"', False),
        ("permit call go if args.tier = a & args.level = a", True),
        ("permit call go if (args.tier = t | args.level = t) & t != gold", True),
        (ALL + 'forbid call go if t = args.tier because "Not {t}."', False),
        ("permit call go if o = orders[A1]", True),
        ("const MODE = open\npermit call go if MODE = open", True),
    ],
)
def test_an_equation_that_is_used_loads(policy, allowed):
    assert decided(policy, {"tier": "b", "level": "b"}).allowed is allowed


@pytest.mark.parametrize("source", ["banned(Eve)", "now() > 2020-01-01T00:00 -> banned(Eve)"])
@pytest.mark.parametrize("to", [["Eve"], {"name": "Eve"}])
def test_a_list_in_place_of_a_name_does_not_pass_a_forbid(source, to):
    policy = f"{ALL}{source}\nforbid call go if banned(args.to)"
    assert decided(policy, {"to": "Ann"}).allowed
    decision = decided(policy, {"to": to})
    assert not decision.allowed and "is a record or a list" in decision.grounds[-1].doubts[0]


def test_a_result_that_is_a_message_has_no_fields():
    policy = f"{ALL}forbid call go if c in history & has(c.result.flag)"
    results = ["not found", {"flag": 1}, "Found: {'flag': 1}"]
    allowed = [decided(policy, history=[PastCall("look", {}, each, True)]).allowed for each in results]
    assert allowed == [True, False, False]


def test_a_placeholder_is_a_value_in_a_call_but_not_in_the_context():
    policy = f"{ALL}forbid call go if args.code = FREE | context.tier = barred"
    assert decided(policy, {"code": "-"}, context={"tier": "gold"}).allowed
    assert not decided(policy, {"code": "-"}, context={"tier": "N/A"}).allowed


def test_a_call_cannot_clear_a_placeholder_in_the_data_by_quoting_it(tmp_path):
    (tmp_path / "vendors.json").write_text(
        '{"V1": {"bank": {"country": "unknown"}}, "V2": {"bank": {"country": "Peru"}}}'
    )
    (tmp_path / "policy.kb").write_text(f"{ALL}forbid call go if vendors[args.id].bank.country = Iran")
    guard = CallAuthorizer(tmp_path)
    assert [guard.check("go", {"id": each, "note": "unknown"}).allowed for each in ("V1", "V2")] == [False, True]
    assert not decided(f"{ALL}forbid call go if context.tier = barred", {"note": "-"}, context={"tier": "-"}).allowed


PAID = "sum(c.args.n : c in history & c.ok)"


@pytest.mark.parametrize(
    "condition",
    [
        f"args.n + {PAID} > 10",
        f"args.n > 2 * {PAID} - 3",
        f"{PAID} - {PAID} = args.n",
        f"12 / {PAID} <= args.n",
        "count(c : c in history & c.ok) >= args.n",
        "count(c.args.n : c in history & ~c.ok) = args.n",
    ],
)
def test_an_unknown_outcome_blocks_a_call_if_either_outcome_would(condition):
    guard, rng, passed = checker(f"{ALL}forbid call go if {condition}"), random.Random(0), 0

    def is_allowed(n, amounts, outcomes):
        history = [PastCall("go", {"n": amount}, None, ok) for amount, ok in zip(amounts, outcomes, strict=True)]
        return guard.check("go", {"n": n}, history=history).allowed

    for _ in range(40):
        n, amounts = rng.randint(0, 8), [rng.randint(-3, 6) for _ in range(3)]
        truths = [is_allowed(n, amounts, [True, *each]) for each in itertools.product([True, False], repeat=2)]
        allowed = is_allowed(n, amounts, [True, None, None])
        assert allowed == all(truths) if ">" in condition else allowed <= all(truths)
        passed += allowed
    assert passed


@pytest.mark.parametrize(("amount", "allowed"), [(5, True), (6, False), (None, False), ("some", False)])
def test_a_call_that_may_have_run_counts_for_its_amount_if_that_is_known(amount, allowed):
    history = [PastCall("go", {"n": amount})]
    assert decided(f"{ALL}forbid call go if args.n + {PAID} > 10", {"n": 5}, history=history).allowed == allowed


@pytest.mark.parametrize("test", ["date(t) = today", "d = date(t) & d = date(now())", "t < today + 1 & t > today - 1"])
@pytest.mark.parametrize(
    ("at", "zone", "allowed"),
    [
        ("2027-02-01T03:00Z", None, False),
        ("2027-02-01T03:00Z", "America/Los_Angeles", False),
        ("2027-02-01T03:00Z", "Asia/Tokyo", False),
        ("2027-01-29T20:00Z", None, True),
    ],
)
def test_a_daily_limit_sees_a_time_that_is_written_on_another_day(test, at, zone, allowed):
    now = datetime.fromisoformat("2027-01-31T20:00-08:00")
    guard = checker(f"{ALL}forbid call go if t in context.paid & {test}", now=now, timezone=zone)
    assert guard.check("go", {}, {"paid": [at]}).allowed == allowed


def test_a_forbid_that_cannot_be_computed_cites_its_line():
    decision = decided(f"{ALL}forbid call go if 1 / args.n > 2", {"n": 0})
    assert "policy.kb:2" in decision.grounds[-1].doubts[0]


CLASSES = [
    {"id": "C1", "title": "Spin", "booked": 2, "capacity": 2},
    {"id": "C2", "title": "Yoga", "booked": 0, "capacity": 9},
]
FULL = {
    "records": "c in classes & c.booked >= c.capacity -> full(c.id)\nclosed full/1\n",
    "flat facts": "classes(c) & booked(c) >= capacity(c) -> full(c)\nclosed full/1\n",
}


def guard_with(policy, **tables):
    documents = (from_rows(name, rows) for name, rows in tables.items())
    return CallAuthorizer(KnowledgeBase([read_text(policy, "policy.kb"), *documents]), mode="strict")


@pytest.mark.parametrize("size", [0, 1200])
@pytest.mark.parametrize("style", FULL)
@pytest.mark.parametrize("rule", [ALL + "forbid call go if full(args.c)", "permit call go if ~full(args.c)"])
def test_a_call_is_allowed_only_where_asking_refutes_the_ground(rule, style, size):
    more = [{"id": f"D{n}", "title": f"Dance {n}", "booked": 0, "capacity": 1} for n in range(size)]
    guard = guard_with(FULL[style] + rule, classes=CLASSES + more)
    title = {} if size else {"Spin": "unknown"}
    for name, verdict in ({"C1": "proved", "C2": "refuted", "C99": "unknown"} | title).items():
        assert guard.reasoner.ask(f"full({name})").verdict == verdict
        assert guard.check("go", {"c": name}).allowed == (verdict == "refuted")


@pytest.mark.parametrize("style", FULL)
def test_an_id_needs_no_row_if_the_table_is_closed_or_the_host_gave_it(style):
    policy = FULL[style] + ALL + "forbid call go if full(args.c)\n"
    (_, ground) = guard_with(policy, classes=CLASSES).check("go", {"c": "C99"}).grounds
    assert "C99 is no key of classes/1" in ground.doubts[0] and "`closed classes/1`" in ground.doubts[0]
    assert guard_with(f"{policy}closed classes/1", classes=CLASSES).check("go", {"c": "C99"}).allowed
    vouched = guard_with(f"{policy}forbid call go if args.c != context.c", classes=CLASSES)
    assert vouched.check("go", {"c": "C99"}, {"c": "C99"}).allowed


@pytest.mark.parametrize(
    ("condition", "passing", "stopped"),
    [
        ("bans(args.x)", "bob7@b.org", "eve1@e.org"),
        ("bans(args.x) & strikes(args.x) > 2", "bob7@b.org", "eve1@e.org"),
        ("b in bans & b.email = args.x & b.strikes > 2", "bob7@b.org", "eve1@e.org"),
        ("classes(args.x)", "C99", "C1"),
        ("c in classes & c.id = args.x", "C99", "C1"),
    ],
)
def test_a_new_name_passes_a_list_of_bans_and_a_test_of_whether_it_is_taken(condition, passing, stopped):
    policy = f"{FULL['records']}{ALL}forbid call go if {condition}"
    guard = guard_with(policy, classes=CLASSES, bans=[{"email": "eve1@e.org", "strikes": 3}])
    assert [guard.check("go", {"x": each}).allowed for each in (passing, stopped)] == [True, False]


@pytest.mark.parametrize(
    "rule",
    [
        "forbid call freez if args.days > 5",
        "confirm call stop, freez",
        "forbid call freeze if sum(c.args.days : c in history & c.name = freez) > 60",
        "forbid call freeze if history[-1].name in {freez, stop}",
        "c in history & freez = c.name -> frozen(c.args.member)",
    ],
)
def test_a_misspelt_tool_is_refused_when_the_policy_loads(rule):
    with pytest.raises(WhysoError, match=r"no permit names the tool freez\. Write freeze"):
        checker(f"permit call freeze\n{rule}")
    assert rules_about(checker(f"permit call freeze, freez\n{rule}").reasoner.kb, "freez")


def test_tools_that_differ_in_their_first_letter_are_both_meant():
    assert decided("permit call get_price\nforbid call set_price", name="get_price").allowed


def test_the_host_is_told_when_the_rules_read_a_context_that_it_did_not_give(caplog):
    assert decided(OWN, {"id": "B1"}, context={"user": "ann"}).reasons == [NO_PERMIT] and not caplog.text
    assert decided(OWN, {"id": "A1"}).reasons == [NO_PERMIT]
    assert "read `context`, and none was given" in caplog.text
