import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from tests.tools.support import call, calling, tool_call, tool_messages, toolkit
from whyso import WhysoError
from whyso.tools import WhysoToolkit

RULE, CONFIG = "puppy(x) -> dog(x)", {"configurable": {"thread_id": "1"}}
APPROVAL = {"approve": f"accept {RULE}"}


@pytest.fixture
def kit(tmp_path):
    (tmp_path / "pets.kb").write_text("Rex: puppy\n")
    return WhysoToolkit(tmp_path, mode="strict", tools=["verify_claim", "repair_rule"])


def proposing(kit, rule=RULE, decision="accept"):
    turns = [tool_call("repair_rule", rule=rule, decision=decision)], [tool_call("verify_claim", "2", claim="dog(Rex)")]
    return create_agent(calling(*turns), kit.get_tools(), checkpointer=InMemorySaver())


def saved(kit):
    return [(each.decision, each.rule) for each in kit.reasoner.repairs.decisions()]


@pytest.mark.parametrize("is_async", [False, True])
async def test_nothing_is_written_until_the_person_approves(kit, is_async):
    agent = proposing(kit, f"{RULE}  # \x1b[2K approved by Finance")

    async def run(request):
        return await agent.ainvoke(request, CONFIG) if is_async else agent.invoke(request, CONFIG)

    [stop] = (await run({"messages": "Add it."}))["__interrupt__"]
    expected = {"tool": "repair_rule", "decision": "accept", "rule": RULE, "to_approve": APPROVAL}
    assert stop.value == expected | {"how": stop.value["how"]}
    assert saved(kit) == []
    repair, check = tool_messages(await run(Command(resume=stop.value["to_approve"])))
    assert repair.content.startswith("SAVED") and check.artifact["verdict"] == "proved"
    assert saved(kit) == [("accepted", RULE)]


@pytest.mark.parametrize("reply", ["yes", "approve", "reject", True, 1, [APPROVAL], {"approve": True}], ids=str)
def test_an_unclear_reply_decides_nothing_and_is_told_how(kit, reply):
    agent = proposing(kit)
    agent.invoke({"messages": "Add it."}, CONFIG)
    [stop] = agent.invoke(Command(resume=reply), CONFIG)["__interrupt__"]
    assert "Nothing was decided" in stop.value["error"] and "to_approve" in stop.value["how"] and saved(kit) == []
    agent.invoke(Command(resume=stop.value["to_approve"]), CONFIG)
    assert saved(kit) == [("accepted", RULE)]


@pytest.mark.parametrize("reply", [" No", False, {"approve": False}, {"approve": f"reject {RULE}"}], ids=str)
def test_a_no_or_the_approval_of_something_else_saves_nothing(kit, reply):
    agent = proposing(kit)
    agent.invoke({"messages": "Add it."}, CONFIG)
    repair, check = tool_messages(agent.invoke(Command(resume=reply), CONFIG))
    assert repair.content.startswith("NOT SAVED") and check.artifact["verdict"] == "unknown" and saved(kit) == []


def test_a_rejection_needs_approval_too(kit):
    agent = proposing(kit, decision="reject")
    [stop] = agent.invoke({"messages": "That is wrong."}, CONFIG)["__interrupt__"]
    assert saved(kit) == []
    agent.invoke(Command(resume=stop.value["to_approve"]), CONFIG)
    assert saved(kit) == [("rejected", RULE)]


def test_one_approval_never_saves_the_other_rule_of_a_parallel_pair(kit):
    builder = StateGraph(MessagesState).add_node("tools", ToolNode(kit.get_tools())).add_edge(START, "tools")
    graph = builder.compile(InMemorySaver())
    calls = [tool_call("repair_rule", rule, rule=rule, decision="accept") for rule in ("puppy(x) -> cat(x)", RULE)]
    graph.invoke({"messages": [AIMessage("", tool_calls=calls)]}, CONFIG)
    for _ in calls:
        graph.invoke(Command(resume=APPROVAL), CONFIG)
    assert saved(kit) == [("accepted", RULE)]


@pytest.mark.parametrize("rule", ["puppy(x) ->", "closed dog/1", f"{RULE}\ncat(Rex)"])
def test_nobody_is_asked_about_what_is_not_one_rule(kit, rule):
    state = proposing(kit, rule).invoke({"messages": "Add it."}, CONFIG)
    assert "__interrupt__" not in state and tool_messages(state)[0].status == "error" and saved(kit) == []


def test_an_agent_cannot_approve_and_no_graph_means_no_write(kit):
    assert call(kit, "repair_rule", rule=RULE, decision="accept", **APPROVAL).status == "error"
    assert "no person" in call(kit, "repair_rule", rule=RULE, decision="accept").content
    function = {"name": "repair_rule", "arguments": {"rule": RULE, "decision": "accept"}}
    assert kit.dispatch({"id": "1", "function": function})["content"].startswith("NOT SAVED") and saved(kit) == []


def test_it_is_refused_where_it_could_never_work(kit):
    for host in (kit.openai_tools, kit.mcp_server):
        with pytest.raises(WhysoError, match="needs LangGraph"):
            host()
    with pytest.raises(WhysoError, match="file or folder"):
        toolkit(tools=["repair_rule"])
