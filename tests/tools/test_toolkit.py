"""Every tool under LangChain, and the schemas and calls of the other hosts."""

import json

import pytest
from langchain.agents import create_agent
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_tests.integration_tests import ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from tests.doubles import ScriptedEntailment, ScriptedSampler
from tests.pacs.support import thought
from tests.ranking.support import word_reader
from tests.tools.support import POLICY, acall, call, calling, tool, tool_call, tool_messages, toolkit
from whyso import WhysoError
from whyso.tools import WhysoToolkit
from whyso.tools.definitions import TOOL_NAMES, TOOLS
from whyso.tools.page import count_tokens

ARGUMENTS = {
    "verify_claim": {"claim": "payable(Lunch)"},
    "find_answers": {"query": "payable(?c)"},
    "search_vocabulary": {"words": "amount"},
    "weigh_claim": {"claim": "cheap(Lunch)"},
    "rank_options": {"request": "something cold", "options": ["hot soup", "cold juice"]},
    "repair_rule": {"rule": "claim(x) -> expense(x)", "decision": "accept"},
}
BEGINNINGS = dict(zip(ARGUMENTS, ["PROVED", "PROVED", "VOCABULARY", "LIKELY. NOT", "RANKED. NOT", "NOT"], strict=True))


@pytest.fixture
def tools(tmp_path):
    (tmp_path / "policy.kb").write_text(POLICY)
    voters = ScriptedSampler(lambda *_: thought("claim(x) -> cheap(x)"))
    ranks = WhysoToolkit(
        tmp_path, tools=["rank_options"], model=ScriptedSampler(lambda *_: "- It is cold."), entailment=word_reader()
    )
    others = WhysoToolkit(tmp_path, tools=TOOL_NAMES, mode="strict", model=voters, entailment=ScriptedEntailment())
    return {each.name: each for each in (*others.get_tools(), *ranks.get_tools())}


class StandardSuite:
    @pytest.fixture(autouse=True, params=TOOL_NAMES)
    def pick(self, request, tools):
        self.picked = tools[request.param]

    @property
    def tool_constructor(self):
        return self.picked

    @property
    def tool_invoke_params_example(self):
        return ARGUMENTS[self.picked.name]


class TestUnit(StandardSuite, ToolsUnitTests):
    pass


class TestIntegration(StandardSuite, ToolsIntegrationTests):
    pass


@pytest.mark.parametrize("is_async", [False, True])
async def test_parallel_calls_of_every_tool_survive_a_checkpoint(tools, tmp_path_factory, is_async):
    names = [name for name in TOOL_NAMES if name != "repair_rule"] * 2
    calls = [tool_call(name, str(number), **ARGUMENTS[name]) for number, name in enumerate(names)]
    file, config = str(tmp_path_factory.mktemp("runs") / "runs.sqlite"), {"configurable": {"thread_id": "1"}}

    def agent(saver):
        return create_agent(calling(calls), list(tools.values()), checkpointer=saver)

    if is_async:
        async with AsyncSqliteSaver.from_conn_string(file) as saver:
            live = await agent(saver).ainvoke({"messages": "Go."}, config)
    with SqliteSaver.from_conn_string(file) as saver:
        live = live if is_async else agent(saver).invoke({"messages": "Go."}, config)
        stored = tool_messages(agent(saver).get_state(config).values)
    assert [each.content[: len(BEGINNINGS[each.name])] for each in stored] == [BEGINNINGS[name] for name in names]
    assert [each.artifact for each in stored] == [each.artifact for each in tool_messages(live)]


def test_an_agent_goes_on_after_a_mistake():
    turns = [
        [tool_call("verify_claim", **each)] for each in ({"claim": "payable(Lunch"}, {}, ARGUMENTS["verify_claim"])
    ]
    turns = [[turn[0] | {"id": str(number)}] for number, turn in enumerate(turns)]
    unclosed, empty, right = tool_messages(
        create_agent(calling(*turns), toolkit().get_tools()).invoke({"messages": "?"})
    )
    assert "never closed" in unclosed.content and "'claim' is missing" in empty.content
    assert (unclosed.status, empty.status, right.artifact["verdict"]) == ("error", "error", "proved")


def test_the_host_picks_the_tools():
    def names(**options):
        return [each.name for each in toolkit(**options).get_tools()]

    assert names(mode="bridge") == names(model=ScriptedSampler()) == list(TOOL_NAMES[:3])
    assert names(mode="bridge", model=ScriptedSampler()) == list(TOOL_NAMES[:5])
    assert names(tools=["find_answers"]) == names(tools="find_answers") == ["find_answers"]


@pytest.mark.parametrize(
    "options",
    [
        {"tools": ["verify"]},
        {"tools": []},
        {"tools": toolkit().get_tools()},
        {"max_tokens": 10},
        {"facts": ["p(Ann)"]},
        {"facts": lambda: ["p(Ann)"]},
        {"prompts": {"verify": "v1"}},
    ],
)
def test_a_bad_option_is_refused_at_once(options):
    with pytest.raises(WhysoError):
        toolkit(**options)


def test_descriptions_are_short_versioned_and_replaceable(tools, tmp_path):
    assert max(count_tokens(each.description) for each in tools.values()) < 150
    (folder := tmp_path / "prompts" / "verify_claim").mkdir(parents=True)
    (folder / "ours.yaml").write_text("format: 1\ndescription: Ours.\nuser: Check the handbook.\n")
    kit = toolkit(prompt_folder=folder.parent)
    assert tool(kit).description == kit.openai_tools()[0]["function"]["description"] == "Check the handbook."
    assert tool(toolkit(prompt_folder=folder.parent, prompts={"verify_claim": "v1"})).description.startswith("Check a")


@pytest.mark.parametrize("deep", [False, True])
def test_a_host_with_two_kbs_can_rename_a_tool(deep):
    renamed = tool(toolkit()).model_copy(update={"name": "check_expenses"}, deep=deep)
    assert renamed.invoke(tool_call("check_expenses", claim="payable(Lunch)")).artifact["verified"]


@pytest.mark.parametrize("arrow", ["->", "→", "=>"])
@pytest.mark.parametrize(("amount", "is_noted"), [(20, True), (92, False)])
async def test_an_implication_that_holds_for_a_false_condition_says_so(arrow, amount, is_noted):
    claim = f"amount(Dinner, {amount}) {arrow} ~payable(Dinner)"
    for result in (call(toolkit(), claim=claim), await acall(toolkit(), claim=claim)):
        assert result.artifact["verified"] and ("its condition is false" in result.content) == is_noted


def test_only_the_claim_is_required():
    parameters = convert_to_openai_tool(tool(toolkit(facts=lambda _: [])))["function"]["parameters"]
    assert (set(parameters["properties"]), parameters["required"]) == ({"claim", "given"}, ["claim"])


def test_schemas_keep_to_openais_strict_mode(tools):
    kit = toolkit(tools=TOOL_NAMES[:5])
    converted = [convert_to_openai_tool(each, strict=True)["function"] for each in tools.values()]
    for function in (*converted, *(each["function"] for each in kit.openai_tools()), *kit.openai_tools("responses")):
        schema = function["parameters"]
        assert function["strict"] and schema["additionalProperties"] is False
        assert schema["required"] == list(schema["properties"]) == list(TOOLS[function["name"]].model_fields)
        for name, argument in schema["properties"].items():
            assert argument["description"] and argument.get("default") is None
            assert ("null" in json.dumps(argument)) != TOOLS[function["name"]].model_fields[name].is_required()
            kind = argument.get("anyOf", [argument])[0]
            assert "object" not in kind["type"] and kind.get("items", {"type": "string"}) == {"type": "string"}


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("verify_claim", '{"claim": "payable(Lunch)", "given": null}', "PROVED"),
        ("verify_claim", '{"claim": "payable(Lunch)", "given": [""]}', "PROVED"),
        ("find_answers", '{"query": "claim(?c)", "offset": "1"}', "Answers 2 to 2"),
        ("verify_claim", '{"claim": "payable(', "not one JSON object"),
        ("verify_claim", '["payable(Lunch)"]', "not one JSON object"),
        ("verify_claim", "[" * 100_000, "not one JSON object"),
        ("verify_claim", "", "'claim' is missing"),
        ("verify_claim", '{"claim": " "}', "'claim' is empty"),
        ("verify_claim", '{"claim": 7}', "'claim' should be a valid string"),
        ("verify_claim", '{"claim": "p(\\"\\ud800\\")"}', "ERROR"),
        ("verify_claim", '{"claim": "p", "given": [{"a": 1}]}', "An item of 'given'"),
        ("verify_claim", '{"claim": "p", "mode": "abduce"}', "There is no argument 'mode'"),
        ("verify_claim", '{"claim": "p", "kb": "other.kb", "model": "x"}', "takes claim, given (optional)"),
        ("verify_claim", json.dumps({"claim": "p" * 2001}), "the limit is 2,000"),
        ("verify_claim", json.dumps({"claim": "p", "given": ["p"] * 101}), "the limit is 100"),
        ("weigh_claim", '{"claim": "p"}', "Call one of: verify_claim, find_answers, search_vocabulary."),
        (None, None, "There is no tool"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_the_dispatcher_always_has_a_reply(name, arguments, words):
    kit, function = toolkit(), {"name": name, "arguments": arguments}
    chat = kit.dispatch({"id": "c1", "type": "function", "function": function})
    assert chat == {"role": "tool", "tool_call_id": "c1", "content": chat["content"]}
    assert words in chat["content"] and (chat.artifact is None) == chat["content"].encode().startswith(b"ERROR")
    responses = await kit.adispatch({"type": "function_call", "id": "fc1", "call_id": "c1", **function})
    assert responses == {"type": "function_call_output", "call_id": "c1", "output": chat["content"]}


@pytest.mark.parametrize("name", TOOL_NAMES)
def test_the_example_in_an_error_is_a_right_call(name):
    assert TOOLS[name].model_validate(TOOLS[name].example)


def test_an_edit_is_picked_up_and_a_broken_one_is_reported(tmp_path):
    (file := tmp_path / "policy.kb").write_text("bird(Tweety)\n")
    kit = WhysoToolkit(tmp_path, mode="strict")
    file.write_text("bird(Tweety)\nbird(Polly)\nbird(x) ->\n")
    for name in TOOL_NAMES[:3]:
        broken = call(kit, name, **ARGUMENTS[name])
        assert broken.status == "error" and "policy.kb:3" in broken.content and str(tmp_path) not in broken.content
        assert "not at fault" in broken.content
    file.write_text("bird(Polly)\n")
    assert (
        call(kit, claim="bird(Polly)").artifact["verified"] and not call(kit, claim="bird(Tweety)").artifact["verified"]
    )


@pytest.mark.parametrize(("name", "key"), [("verify_claim", "claim"), ("find_answers", "query")])
def test_a_quoted_variable_is_a_variable(name, key):
    assert call(toolkit(), name, **{key: 'amount("Lunch", "?n")'}).artifact["bindings"] == [{"n": 20}]
