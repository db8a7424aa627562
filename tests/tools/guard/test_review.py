"""What the agent is told, and what the user gets."""

import asyncio
import json
from dataclasses import dataclass
from typing import Annotated

import pytest
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage, ChatMessage
from langchain_core.prompts import ChatPromptTemplate
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel

from tests.doubles import ScriptedChatModel
from tests.tools.guard.support import (
    ASKED,
    RIGHT,
    RULES,
    WRONG,
    alone,
    as_middleware,
    as_node,
    calling,
    create_agent,
    guard,
    look_up,
    report,
    saying,
)
from whyso.errors import WhysoError
from whyso.tools import AnswerGuard
from whyso.tools.guard import was_withheld
from whyso.tools.guard.guard import NOTICE

THREAD = {"configurable": {"thread_id": "1"}}


@pytest.fixture(params=[as_middleware, as_node])
def host(request):
    return request.param


@pytest.fixture(params=["sync", "async"])
def run(request):
    def invoke(graph, *args, **options):
        is_sync = request.param == "sync"
        return graph.invoke(*args, **options) if is_sync else asyncio.run(graph.ainvoke(*args, **options))

    return invoke


def texts(state):
    return [each.text for each in state["messages"][1:]]


def test_the_agent_is_sent_back_with_the_refutation(host, run):
    model = saying(WRONG, f"{RIGHT} Sorry!")
    state = run(host(model, guard()), ASKED)
    _, draft, refutation = model.prompts[1]
    assert draft.text == WRONG
    assert all(part in refutation.text for part in ("Dinner is not payable", "92 > 75", "75 a meal"))
    assert texts(state) == [f"{RIGHT} Sorry!"]
    found = report(state)
    assert json.loads(json.dumps(found)) == found and "/srv" not in repr([found, refutation])
    assert (found["status"], found["action"], found["retries"], found["verified"]) == (
        "not_refuted",
        "delivered",
        1,
        False,
    )
    claim = {"sentence": 1, "text": RIGHT, "logic": "~payable(Dinner)", "verdict": "likely", "verified": False}
    assert found["claims"] == [claim]
    assert found["not_checked"] == [{"sentence": 2, "text": "Sorry!", "reason": "no claim was read"}]


@pytest.mark.parametrize("retries", [0, 2])
def test_a_reply_that_stays_refuted_is_withheld(host, run, retries):
    model = saying(WRONG)
    state = run(host(model, guard(retries=retries)), ASKED)
    assert (texts(state), len(model.prompts), was_withheld(state)) == ([NOTICE], retries + 1, True)
    assert [(each["logic"], each["verdict"]) for each in report(state)["claims"]] == [("payable(Dinner)", "unlikely")]
    assert "Dinner is payable" not in repr(state)


def test_a_bare_yes_is_read_with_the_question(host):
    assert was_withheld(host(saying("Yes, it is."), guard()).invoke(ASKED))
    assert not was_withheld(host(saying("Yes, it is."), guard()).invoke({"messages": "Is Lunch payable?"}))


def test_every_text_block_is_read_and_reasoning_goes_with_a_withheld_reply(host):
    blocks = [
        {"type": "reasoning", "reasoning": "Hooray"},
        {"type": "text", "text": "Hello"},
        {"type": "text", "text": WRONG},
    ]
    state = host(saying(AIMessage(blocks, additional_kwargs={"reasoning_content": "Hooray"})), guard()).invoke(ASKED)
    assert was_withheld(state) and "Hooray" not in repr(state)


def test_annotating(host):
    state = host(saying(WRONG), guard(on_refuted="annotate")).invoke(ASKED)
    assert (texts(state), report(state)["status"], was_withheld(state)) == ([WRONG], "refuted", False)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("text", ["Ticket 7 is open.", None])
def test_handing_off(host, run, is_async, text):
    seen = []

    def hand_off(found, context):
        seen.append((found.draft, context))
        return text

    async def ahand_off(found, context):
        await asyncio.sleep(0)
        return hand_off(found, context)

    state = run(host(saying(WRONG), guard(on_refuted=ahand_off if is_async else hand_off)), ASKED, context="Ann")
    assert (seen, texts(state), report(state)["action"]) == ([(WRONG, "Ann")], [text or NOTICE], "handed_off")


def test_a_hand_off_can_wait_for_a_person(host, run):
    graph = host(saying(WRONG), guard(on_refuted=lambda *_: interrupt("Help")), checkpointer=InMemorySaver())
    assert run(graph, ASKED, THREAD)["__interrupt__"][0].value == "Help"
    assert texts(run(graph, Command(resume="It is over the limit."), THREAD)) == ["It is over the limit."]


def test_retries_are_counted_over_the_whole_turn_and_start_again_in_the_next(host):
    model = saying(WRONG, calling(), WRONG, WRONG, RIGHT)
    graph = host(model, guard(retries=1), tools=[look_up], checkpointer=InMemorySaver())
    assert was_withheld(graph.invoke(ASKED, THREAD)) and len(model.prompts) == 3
    state = graph.invoke(ASKED, THREAD)
    assert (state["messages"][-1].text, report(state)["retries"]) == (RIGHT, 1)


async def test_conversations_share_neither_retries_nor_facts(host):
    model = ScriptedChatModel(script=lambda last: RIGHT if "Automatic" in last else WRONG)
    graph = host(model, guard(RULES, retries=1, facts=lambda cost: [f"cost(Dinner, {cost})"]))
    states = await asyncio.gather(*(graph.ainvoke(ASKED, context=cost) for cost in [10, 99] * 4))
    assert [(texts(each), report(each)["retries"]) for each in states] == [([WRONG], 0), ([RIGHT], 1)] * 4


def down(prompt):
    raise ConnectionError(f"secret-host refused {prompt}")


def test_a_failed_check_withholds_without_sending_the_agent_back(host, run):
    model = saying(RIGHT)
    state = run(host(model, guard(script=down)), ASKED)
    assert (texts(state), report(state)["status"], len(model.prompts)) == ([NOTICE], "failed", 1)
    assert "secret-host" not in repr(state) and "Alas" not in repr(state)


def test_the_host_may_deliver_what_could_not_be_checked(host):
    state = host(saying(RIGHT), guard(script=down, on_error="annotate")).invoke(ASKED)
    assert (texts(state), report(state)["status"], report(state)["claims"]) == ([RIGHT], "failed", [])
    assert report(state)["not_checked"] == [{"sentence": 1, "text": RIGHT, "reason": "the check failed"}]


def test_a_tool_call_without_words_costs_no_check(host):
    state = host(saying(calling(), ""), guard(script=down), tools=[look_up]).invoke(ASKED)
    assert texts(state) == ["", "found", ""]


class Ruling(BaseModel):
    payable: bool
    note: str


def by_tool(**fields):
    return AIMessage("", tool_calls=[{"name": "Ruling", "args": fields, "id": "1"}])


@pytest.mark.parametrize(("tools", "others"), [([], []), ([look_up], [ModelCallLimitMiddleware(run_limit=9)])])
@pytest.mark.parametrize(
    ("strategy", "written"), [(ToolStrategy, by_tool), (ProviderStrategy, lambda **fields: json.dumps(fields))]
)
def test_structured_responses(strategy, written, tools, others):
    def ask(*drafts):
        middleware = [guard(retries=1), *others]
        return create_agent(saying(*drafts), tools, middleware=middleware, response_format=strategy(Ruling)).invoke(
            ASKED
        )

    wrong = written(payable=True, note="Hooray")
    mended = ask(wrong, written(payable=False, note=RIGHT))
    assert mended["structured_response"] == Ruling(payable=False, note=RIGHT)
    withheld = ask(wrong)
    assert (withheld["structured_response"], texts(withheld)) == (None, [NOTICE])
    assert "Hooray" not in repr([mended, withheld])


def test_an_agent_that_cannot_end_without_a_structured_response_does_not_loop():
    middleware = [guard(), ModelCallLimitMiddleware(run_limit=9)]
    model = saying(by_tool(payable=True, note=""))
    with pytest.raises(WhysoError, match="withheld this agent's structured response"):
        create_agent(model, middleware=middleware, response_format=ToolStrategy(Ruling)).invoke(ASKED)


def test_a_withheld_reply_can_be_routed_to_a_node():
    builder = StateGraph(MessagesState).add_node("think", guard().node(saying(WRONG))).add_edge(START, "think")
    builder.add_node("desk", lambda state: {"messages": ("assistant", "The desk will write.")})
    builder.add_conditional_edges("think", was_withheld, {True: "desk", False: END})
    assert texts(builder.compile().invoke(ASKED)) == [NOTICE, "The desk will write."]


@dataclass
class Chat:
    log: Annotated[list, add_messages]
    answer: str = ""


@pytest.mark.parametrize(("drafts", "reply", "answer"), [((WRONG, RIGHT), RIGHT, RIGHT), ((WRONG,), NOTICE, "")])
def test_a_node_with_its_own_state_that_returns_the_whole_log(run, drafts, reply, answer):
    model = saying(*drafts)

    def think(state, runtime):
        assert runtime.context == "Ann"
        state.log.append(model.invoke(state.log))
        return Command(update={"log": state.log, "answer": state.log[-1].text})

    builder = StateGraph(Chat).add_node("think", guard().node(think, messages_key="log")).add_edge(START, "think")
    state = run(builder.compile(), Chat(ASKED["messages"]), context="Ann")
    assert ([each.text for each in state["log"][1:]], state["answer"]) == ([reply], answer)


def test_a_withheld_draft_is_not_sent_on():
    node = guard().node(lambda state: Command(update={"messages": [("ai", WRONG)]}, goto=[Send("mail", WRONG), "log"]))
    assert node.invoke(ASKED).goto == ["log"]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: ChatPromptTemplate([("placeholder", "{messages}")]) | model,
        lambda model: model.bind(stop=None).with_retry(),
        lambda model: model.with_fallbacks([model]),
    ],
    ids=["chain", "retry", "fallbacks"],
)
def test_a_model_in_its_usual_wrappings(wrap):
    assert texts(alone(guard().node(wrap(saying(WRONG, RIGHT)))).invoke(ASKED)) == [RIGHT]


def test_a_history_of_dictionaries_stays_one_and_is_kept():
    def think(state):
        assert {type(each) for each in state["messages"]} == {dict}
        return {"messages": [*state["messages"], {"role": "assistant", "content": WRONG}]}

    history = [{"role": "user", "content": "Hi"}, AIMessage("Hello"), {"role": "user", "content": "Well?"}]
    *kept, last = guard().node(think).invoke({"messages": history})["messages"]
    assert (kept, last.text) == (history, NOTICE)


def test_words_removed_from_a_tool_call_stay_under_no_other_key():
    update = guard().node(lambda state: {"messages": calling(WRONG), "last": WRONG}).invoke(ASKED)
    assert update["messages"][0].tool_calls and "Hooray" not in repr(update)


@pytest.mark.parametrize("reply", [WRONG, ChatMessage(WRONG, role="assistant"), ("user", WRONG)])
def test_a_reply_in_another_role_is_not_let_through(reply):
    with pytest.raises(WhysoError, match="as an AIMessage"):
        guard().node(lambda state: {"messages": [reply]}).invoke(ASKED)


def test_a_task_may_not_publish_the_draft():
    write = task(lambda: AIMessage(WRONG))
    with pytest.raises(WhysoError, match="cannot call a @task"):
        alone(guard().node(lambda state: {"messages": write().result()})).invoke(ASKED)


def test_a_node_whose_reply_cannot_be_found_is_an_error():
    with pytest.raises(WhysoError, match="must return its reply"):
        alone(guard().node(lambda state: {"answer": WRONG})).invoke(ASKED)
    with pytest.raises(WhysoError, match="messages_key="):
        guard().node(saying(RIGHT)).invoke({"log": []})


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"retries": -1}, "whole number"),
        ({"on_refuted": "block"}, "withhold"),
        ({"on_refuted": lambda report: None}, "report and the context"),
        ({"on_error": None}, "withhold"),
        ({"notice": " "}, "text to show"),
        ({"timeout": 0}, "seconds"),
        ({"prompts": {"claims": "v1"}}, "guard_claims"),
    ],
)
def test_bad_options(options, remedy):
    with pytest.raises(WhysoError, match=remedy):
        guard(**options)


def test_there_is_no_guard_without_a_kb():
    with pytest.raises(WhysoError, match="needs a KB"):
        AnswerGuard(None)
