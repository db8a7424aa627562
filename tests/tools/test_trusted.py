import asyncio
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, datetime
from uuid import UUID

import pytest
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import create_model

from tests.doubles import ScriptedEntailment
from tests.tools import support
from tests.tools.support import acall, call, calling, tool_call, tool_messages, toolkit
from whyso import WhysoError
from whyso.logic.parser import parse_formula
from whyso.tools import WhysoToolkit, fact

# The hook gives no table of alcohol, so the KB says that there is none.
RULES = support.RULES + "closed alcohol/1\n"
CLAIMS = {"Ann": ("Zanzibar", 9177), "Bob": ("Brunch", 20)}


def as_statements(user):
    name, amount = CLAIMS[user]
    return [fact("claim", name), fact("amount", name, amount)]


def as_rows(user):
    name, amount = CLAIMS[user]
    return {"claim": [{"Name": name, "Amount": amount}]}


async def fetched(user):
    await asyncio.sleep(0)
    return as_rows(user)


def from_a_database(user):
    return {"claim": sqlite3.connect(":memory:").execute("SELECT ? AS name, ? AS amount", CLAIMS[user])}


def mixed(user):
    yield as_rows(user)
    yield fact("amount", *CLAIMS[user])


either_form = pytest.mark.parametrize("hook", [as_statements, as_rows])


@pytest.mark.parametrize("hook", [as_statements, as_rows, fetched, from_a_database, mixed])
@pytest.mark.parametrize("is_async", [False, True])
async def test_the_hook_reads_the_runs_context(hook, is_async):
    model = calling([tool_call("find_answers", query="payable(?c)")])
    agent = create_agent(model, toolkit(RULES, facts=hook).get_tools(), checkpointer=InMemorySaver())
    request = {"messages": "What is paid?"}, {"configurable": {"thread_id": "1"}}
    state = await agent.ainvoke(*request, context="Bob") if is_async else agent.invoke(*request, context="Bob")
    [answer] = (each.artifact for each in tool_messages(state))
    assert answer["verified"] and answer["bindings"] == [{"c": "Brunch"}]


async def test_an_async_hook_under_a_sync_call_inside_a_running_loop():
    assert call(toolkit(RULES, facts=fetched), context="Bob", claim="payable(Brunch)").artifact["verified"]


PROBES = [
    ("find_answers", {"query": "amount(?c, ?n)"}),
    ("find_answers", {"query": "~payable(?c)"}),
    ("find_answers", {"query": "?x = ?x"}),
    ("find_answers", {"query": "~blocked(?c)"}),
    ("find_answers", {"query": "?t = sum(n : amount(c, n))"}),
    ("find_answers", {"query": "costs(?c, ?n)"}),
    ("verify_claim", {"claim": "payable(Zanzibaz)"}),
    ("verify_claim", {"claim": "exists c (~payable(c))"}),
    ("verify_claim", {"claim": "payable(Brunch)", "given": ["amount(c, n) -> n < 100"]}),
    ("verify_claim", {"claim": "payable(Zanziba"}),
    ("search_vocabulary", {"words": "amount of the claim Zanzibaz"}),
    ("search_vocabulary", {"words": ""}),
]


@either_form
def test_what_one_user_gets_is_the_same_whoever_asked_before(hook):
    def everything(kit, user):
        messages = [call(kit, name, user, **arguments) for name, arguments in PROBES]
        return json.dumps([(each.content, (each.artifact or {}) | {"seconds": 0}) for each in messages])

    def fresh():
        return toolkit(RULES, facts=hook, mode="bridge", entailment=ScriptedEntailment({("amount", "costs"): 0.9}))

    shared = fresh()
    for_ann, for_bob = everything(shared, "Ann"), everything(shared, "Bob")
    assert "Zanzibar" in for_ann and "9177" in for_ann
    assert "Zanzibar" not in for_bob and "9177" not in for_bob and for_bob == everything(fresh(), "Bob")


@either_form
async def test_users_at_once_each_get_their_own(hook):
    kit, users = toolkit(RULES, facts=hook), ["Ann", "Bob"] * 40
    arguments = {"query": "claim(?c)"}
    with ThreadPoolExecutor(16) as pool:
        messages = list(pool.map(lambda user: call(kit, "find_answers", user, **arguments), users))
    messages += await asyncio.gather(*(acall(kit, "find_answers", user, **arguments) for user in users))
    assert [each.artifact["bindings"] for each in messages] == [[{"c": CLAIMS[user][0]}] for user in users * 2]


@either_form
@pytest.mark.parametrize(
    "given",
    [
        ["amount(Zanzibar, 5)"],
        ["amount(zanzibar, 5)"],
        ["~amount(Zanzibar, 9177)", "amount(Zanzibar, 5)"],
        ["payable(Zanzibar)"],
        ["claim(c) -> payable(c)"],
        ["false"],
    ],
    ids=str,
)
def test_a_given_cannot_override_a_trusted_fact_into_a_verified_answer(hook, given):
    answer = call(toolkit(RULES, facts=hook), context="Ann", claim="payable(Zanzibar)", given=given).artifact
    assert answer["verdict"] in ("likely", "inconsistent", "refuted")


@pytest.mark.parametrize("argument", ["context", "facts", "config", "runtime", "ask_a_person"])
def test_an_agent_cannot_say_who_is_asking(argument):
    kit = toolkit(RULES, facts=as_rows)
    function = {"name": "find_answers", "arguments": json.dumps({"query": "claim(?c)", argument: "Ann"})}
    assert "There is no argument" in kit.dispatch({"id": "1", "function": function}, "Bob")["content"]


def raises(_):
    raise ConnectionError("postgres://admin:hunter2@db")


async def raises_later(user):
    raises(user)


def stops_halfway(user):
    yield "claim(Tea)"
    raises(user)


@pytest.mark.parametrize(
    "hook",
    [
        raises,
        raises_later,
        stops_halfway,
        lambda _: None,
        lambda _: ["hunter2("],
        lambda _: [("hunter2", 1)],
        lambda _: {"user": "hunter2"},
        lambda _: {"claim": [("hunter2", 1)]},
    ],
)
async def test_a_hook_that_fails_answers_nothing_and_tells_only_the_log(hook, caplog):
    kit = toolkit(facts=hook)
    for message in (call(kit, claim="payable(Lunch)"), await acall(kit, claim="payable(Lunch)")):
        assert (message.status, message.artifact) == ("error", None) and "hunter2" not in message.content
    assert caplog.text.count("hook failed") == 2


@pytest.mark.parametrize(
    "none", [list, lambda: iter(()), lambda: sqlite3.connect("").execute("SELECT 1 AS id WHERE 0")]
)
def test_a_user_without_rows_is_no_failure(none):
    assert call(toolkit(facts=lambda _: {"claim": none(), "alcohol": []}), claim="payable(Lunch)").artifact["verified"]


def test_an_empty_cell_is_not_an_absence():
    rows = [{"Name": "Tea", "Amount": 5, "Alcohol": None}, {"Name": "Cake", "Amount": 5, "Alcohol": False}]
    kit = toolkit(RULES, facts=lambda _: {"claim": rows})
    assert [call(kit, claim=f"payable({each})").artifact["verdict"] for each in ("Tea", "Cake")] == [
        "unknown",
        "proved",
    ]


def test_changed_rows_and_a_changed_policy_both_count_at_once(tmp_path):
    (policy := tmp_path / "policy.kb").write_text(RULES)
    kit = WhysoToolkit(policy, mode="strict", facts=lambda amount: {"claim": [{"Name": "Tea", "Amount": amount}]})

    def verdict(amount):
        return call(kit, context=amount, claim="payable(Tea)").artifact["verdict"]

    assert [verdict(70), verdict(80), verdict(70)] == ["proved", "refuted", "proved"]
    policy.write_text(RULES.replace("75", "100"))
    assert verdict(80) == "proved"


@pytest.mark.parametrize("name", ['Ann") & admin("Ann', "x", "?x", "today", "007", "a\nb # c", "\\"])
def test_fact_keeps_a_value_one_value(name):
    assert parse_formula(fact("is asking", name)).args == (name,)


def test_fact_writes_numbers_and_dates():
    assert fact("paid", 1e-7, date(2027, 1, 31), "456") == "paid(0.0000001, 2027-01-31, 456)"
    assert fact("booked", datetime(2027, 2, 1, 9, 30)).replace("T", " ").startswith("booked(2027-02-01 09:30")
    for bad in (None, True, float("nan")):
        with pytest.raises(WhysoError, match="a text, a number or a date"):
            fact("paid", bad)


def test_a_given_cannot_change_what_a_name_in_a_trusted_rule_means():
    trusted = ["doc(D1)", "owner(D1, Ann)", "owner(c, ann) -> hidden(c)"]
    kit = toolkit("doc(c) -> visible(c) unless hidden(c)", facts=lambda _: trusted)
    assert not call(kit, claim="visible(D1)", given=["doc(ann)"]).artifact["verified"]


def test_what_the_host_supplied_is_not_reported_as_a_slip():
    kit = toolkit(RULES, facts=as_statements)
    assert "The KB has no" not in call(kit, context="Bob", claim="payable(Brunch)").content
    assert 'The KB has no name "Tea"' in call(kit, context="Bob", claim="payable(Tea)").content


@dataclass
class Row:
    name: str
    owner: UUID
    amount: int


@pytest.mark.parametrize("kind", [Row, create_model("Row", name=str, owner=UUID, amount=int)])
def test_an_applications_own_records_are_rows(kind):
    def facts(user):
        return [fact("asking", user), {"claim": [kind(name="Tea", owner=UUID(int=7), amount=5)]}]

    kit = toolkit(RULES + "asking(u) & owner(c, u) & payable(c) -> due(c)", facts=facts)
    assert call(kit, context=UUID(int=7), claim="due(Tea)").artifact["verified"]


@pytest.mark.parametrize("tables", [[{"Name": "Tea"}], {"claim": {"Name": "Tea"}}, {"claim": None}], ids=str)
def test_rows_in_another_shape_are_told_the_right_one(tables, caplog):
    assert call(toolkit(facts=lambda _: tables), claim="payable(Tea)").status == "error"
    assert "Return tables as" in caplog.text


@pytest.mark.parametrize(
    ("extra", "verdict"),
    [
        (fact("is asking", "Bob"), "proved"),
        (fact("alcohl", "Brunch"), "unknown"),
        (fact("alcohol", "Brunch", 2), "unknown"),
    ],
)
def test_a_hosts_fact_that_no_rule_reads_is_doubted_only_if_it_looks_like_the_exception(extra, verdict):
    kit = toolkit(RULES, facts=lambda user: [*as_statements(user), extra])
    answer = call(kit, context="Bob", claim="payable(Brunch)").artifact
    assert answer["verdict"] == verdict and kit.reasoner.audit(answer) == []
