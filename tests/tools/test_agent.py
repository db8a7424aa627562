import json
import re
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from tests.doubles import ScriptedSampler
from tests.test_docs import blocks
from tests.tools.players import KB, call, last_words, playing, tool_server
from whyso import KnowledgeBase
from whyso.errors import LimitError
from whyso.models import sampling
from whyso.models.embedded import sampler as embedded
from whyso.tools.agent import HISTORY_TOKENS, MOST_PREDICATES, MOST_ROUNDS, create_whyso_agent

ROOT = Path(__file__).parents[2]
SCRIPT = {"Is": call('dog("Pip")'), "PROVED": "Yes.", "": "Hello."}


def agent_for(model, kb=KB, **options):
    return create_whyso_agent(KnowledgeBase.from_text(kb), model=model, mode="strict", **options)


def ask(agent, question, **config):
    return agent.invoke({"messages": [("user", question)]}, {"configurable": config})["messages"]


def test_all_before_the_question_is_the_same_for_every_question():
    player = playing(SCRIPT)
    agent = agent_for(player)
    assert ask(agent, "Is Pip a dog?")[2].artifact["verdict"] == "proved"
    ask(agent, "May a cat enter?")
    first, last = player.requests[0].messages, player.requests[-1].messages
    assert first[:-1] == last[:-1]
    assert first[-1][1].partition("Closest")[0] == last[-1][1].partition("Closest")[0]
    assert "\nis_on_a_lead(name)\nmay_enter(name)\n" in first[-1][1]


def test_a_large_kb_shows_the_predicates_that_the_question_touches():
    player = playing(SCRIPT)
    ask(agent_for(player, "".join(f"a{n}(Ann)\n" for n in range(500)) + "zookeeper(Ann)"), "Who is a zookeeper?")
    listed = re.findall(r"^\w+\(name\)$", player.requests[0].messages[-1][1], re.M)
    assert len(listed) == MOST_PREDICATES
    assert "zookeeper(name)" in listed


@pytest.mark.parametrize(
    ("claim", "fits"),
    [
        ('may_enter("Pip")', True),
        ('~"is a high-cost city"("Köln")', True),
        ('"größe"("Pip", -1.5) & due("Pip", 2027-01-31)', True),
        ("dog(?x)", False),
        ("is_excluded(EXP-1019)", False),
        ('"Pip" is_a_dog', False),
        ("dog(1)", False),
    ],
)
def test_the_embedded_model_is_held_to_the_syntax_of_logic(claim, fits):
    player = playing(SCRIPT)
    ask(agent_for(player), "Is Pip a dog?")
    written = json.dumps(call(claim), ensure_ascii=False).removeprefix('{"name":')
    assert bool(re.fullmatch(player.requests[1].pattern, written)) == fits


def test_a_query_has_variables_and_a_number_may_come_first_where_the_kb_is_keyed_by_numbers():
    player = playing(SCRIPT)
    ask(agent_for(player, "shipped(456)"), "Is 456 shipped?")
    query = {"name": "find_answers", "arguments": {"query": "weight(456, ?n) & ?n > 1.5"}}
    assert re.fullmatch(player.requests[1].pattern, json.dumps(query).removeprefix('{"name":'))


def test_a_hosted_model_gets_the_examples_as_calls_and_is_told_when_to_stop():
    with tool_server({"": call("dog(Pip)")}) as server, pytest.raises(LimitError, match="still calling tools"):
        ask(agent_for(server.chat_model()), "Is Pip a dog?")
    assert [body.get("tool_choice") for body in server.bodies] == [None] * MOST_ROUNDS + ["none"]
    _, _, asks, result, *_ = server.bodies[0]["messages"]
    assert asks["tool_calls"][0]["id"] == result["tool_call_id"]


def test_a_long_conversation_is_cut_at_a_turn():
    player = playing(SCRIPT)
    agent = agent_for(player, checkpointer=InMemorySaver(), prompts={"agent": "v1"})
    for number in range(6):
        ask(agent, f"Is {number} {'so ' * (HISTORY_TOKENS // 2)}?", thread_id="1")
    heard = [last_words(text)[:4] for role, text in player.requests[-1].messages if role == "user"]
    assert heard == ["Is 3", "PROV", "Is 4", "PROV", "Is 5", "PROV"]


@pytest.mark.parametrize("code", blocks("python", [ROOT / "docs/agents.md"])[-1:])
def test_the_examples_of_the_manual_run(code, monkeypatch, capsys):
    player = playing({"Can": call('reimbursable("EXP-1003")'), "REFUTED": "No."})
    monkeypatch.setitem(embedded._shared, sampling.DEFAULT_MODEL.removeprefix("local:"), player)
    monkeypatch.chdir(ROOT)
    exec(code, {})
    assert capsys.readouterr().out == "No.\n"


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_made_up_result_is_replaced_by_a_real_call(is_async):
    def script(last, draw):
        if draw.request.prefill:
            return ' "verify_claim", "arguments": {"claim": "cat(Pip)"}}'
        return "No." if "REFUTED" in last else "PROVED. The claim is confirmed."

    agent, state = agent_for(ScriptedSampler(script)), {"messages": [("user", "Is Pip a cat?")]}
    messages = (await agent.ainvoke(state) if is_async else agent.invoke(state))["messages"]
    assert [each.text[:8] for each in messages] == ["Is Pip a", "", "REFUTED.", "No."]


@pytest.mark.parametrize("is_async", [False, True])
async def test_the_prompt_has_the_hosts_instructions_and_this_users_columns(is_async):
    player = playing(SCRIPT)
    agent = agent_for(player, system_prompt="Be brief.", facts=lambda user: {"orders": [{"Order": "A1", user: 3}]})
    state = {"messages": [("system", "Be French."), ("user", "Hi")]}
    await agent.ainvoke(state, context="total") if is_async else agent.invoke(state, context="total")
    (_, system), *_, (_, question) = player.requests[0].messages
    assert "knowledge base.\n\nBe brief.\n\nBe French.\n\n### Tools" in system
    assert "\ntotal(orders, number)" in question
