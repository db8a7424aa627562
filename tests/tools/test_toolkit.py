import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests
from langgraph.checkpoint.memory import InMemorySaver

from whyso import KnowledgeBase
from whyso.tools import WhysoToolkit

POLICY = """
unique amount/2
closed blocked/1
Lunch: claim
Dinner: claim
amount(Lunch, 20)
amount(Dinner, 92)
claim(c) & amount(c, n) & n <= 75 -> payable(c) unless alcohol(c)  # 75 a meal
amount(c, n) & n > 75 -> ~payable(c)
"""


def tool(text=POLICY):
    return WhysoToolkit(kb=KnowledgeBase.from_text(text, "/srv/private/policy.kb"), mode="strict").get_tools()[0]


def call(claim, given=None, text=POLICY):
    arguments = {"claim": claim, "given": given}
    return tool(text).invoke({"type": "tool_call", "id": "1", "name": "verify_claim", "args": arguments})


class StandardSuite:
    @property
    def tool_constructor(self):
        return tool()

    @property
    def tool_invoke_params_example(self):
        return {"claim": "payable(Lunch)"}


class TestUnit(StandardSuite, ToolsUnitTests):
    pass


class TestIntegration(StandardSuite, ToolsIntegrationTests):
    pass


def test_only_the_claim_is_required():
    parameters = convert_to_openai_tool(tool())["function"]["parameters"]
    assert (set(parameters["properties"]), parameters["required"]) == ({"claim", "given"}, ["claim"])


def test_the_text_gives_the_reason_and_the_artifact_the_whole_answer():
    message = call("payable(Dinner)")
    assert message.content.startswith("REFUTED")
    assert "92 > 75" in message.content and "policy.kb:9" in message.content and "/srv" not in message.content
    assert message.artifact["verified"] and json.loads(json.dumps(message.artifact)) == message.artifact


@pytest.mark.parametrize(
    ("claim", "given", "verdict"),
    [
        ("flies(Pig)", ["flies(Pig)"], "likely"),
        ("payable(Dinner)", ["amount(Dinner, 5)"], "likely"),
        ("payable(Dinner)", '["amount(Dinner, 5)"]', "likely"),
        ("payable(Dinner)", "amount(Dinner, 5)", "likely"),
        # The premise is in no step of this proof. It only makes the name known.
        ("blocked(Zed)", ["claim(Zed)"], "unlikely"),
    ],
)
def test_an_agent_cannot_verify_a_claim_by_giving_it(claim, given, verdict):
    message = call(claim, given)
    assert (message.artifact["verdict"], message.artifact["verified"]) == (verdict, False)
    assert len(message.artifact["assumptions"]) == 1 and "NOT confirmed" in message.content


def test_a_needless_premise_does_not_spoil_a_proof():
    assert call("payable(Lunch)", ["claim(Tea)"]).artifact["verdict"] == "proved"


def test_a_malformed_claim_comes_back_with_a_correction():
    message = call("payable(EXP-1003)")
    assert message.status == "error" and '"EXP-1003"' in message.content


def test_the_text_is_bounded_and_says_when_it_is_cut():
    chain = "p0(Ann)\n" + "\n".join(f"p{at}(x) -> p{at + 1}(x)" for at in range(500))
    message = call("p500(Ann)", text=chain)
    assert len(message.content) <= 2000 and "[cut" in message.content and len(message.artifact["proof"]) == 501


def test_parallel_calls_do_not_see_each_others_premises():
    shared = tool()
    amounts = list(range(40, 120))
    with ThreadPoolExecutor(16) as pool:
        texts = pool.map(
            lambda n: shared.invoke({"claim": "payable(Lunch)", "given": [f"amount(Lunch, {n})"]}), amounts
        )
    assert [text.split(".")[0] for text in texts] == ["PROVED" if n <= 75 else "UNLIKELY" for n in amounts]


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@pytest.mark.parametrize("is_async", [False, True])
async def test_inside_a_checkpointed_agent_that_corrects_its_claim(is_async):
    def asks(number, claim):
        return AIMessage("", tool_calls=[{"name": "verify_claim", "args": {"claim": claim}, "id": str(number)}])

    model = ScriptedModel(messages=iter([asks(1, "payable(Lunch"), asks(2, "payable(Lunch)"), AIMessage("Yes.")]))
    agent = create_agent(model, [tool()], checkpointer=InMemorySaver())
    request, config = {"messages": [("user", "Is lunch paid?")]}, {"configurable": {"thread_id": "1"}}
    await agent.ainvoke(request, config) if is_async else agent.invoke(request, config)
    wrong, right = (each for each in agent.get_state(config).values["messages"] if isinstance(each, ToolMessage))
    assert wrong.status == "error" and "never closed" in wrong.content
    assert right.artifact["verdict"] == "proved" and right.artifact["proof"][-1]["comment"] == "75 a meal"
