import json
import re
from itertools import cycle
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from pydantic import Field

from whyso import KnowledgeBase
from whyso.tools.guard import REPORT_KEY, AnswerGuard

RULES = """
unique cost/2
cost(c, n) & n <= 75 -> payable(c)
cost(c, n) & n > 75 -> ~payable(c)  # 75 a meal
tasty(Supper)
"""
POLICY = RULES + "cost(Lunch, 20)\ncost(Dinner, 92)\n"
QUESTION = "Is Dinner payable?"
# Nothing else has this word, so it shows a leak of any part of the draft.
WRONG, RIGHT = "Hooray, Dinner is payable.", "Alas, Dinner is not payable."
ASKED = {"messages": [("user", QUESTION)]}
_FACT = re.compile(r"\w+ is (?:not )?(?:payable|tasty|famous)|the cost of \w+ is \d+")


def reading_of(prompt):
    """What a good model would reply to each of the guard's prompts, for sentences of a few fixed shapes."""
    if "Options:" in prompt:
        return "Closest: none\nMeaning: different"
    if "Statement:" in prompt:
        return "Stated: yes"
    question = re.search(r"Question: (?:Is (\w+) (\w+)\?)?", prompt)
    lines = re.findall(r"^(\d+)\. (.*)", prompt, re.M)
    lines = [
        (number, re.sub(r"^(Yes|payable: yes)", f"{question[1]} is {question[2]}", text)) for number, text in lines
    ]
    return "\n".join(f"{number}. {'; '.join(_FACT.findall(text)) or 'none'}" for number, text in lines)


class Streaming(BaseChatModel):
    """Streams word by word, whoever calls it."""

    script: Any
    prompts: list = Field(default_factory=list)

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _reply(self, messages):
        self.prompts.append(messages)
        reply = self.script(messages[-1].text)
        return AIMessage(reply) if isinstance(reply, str) else reply.model_copy()

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        reply = self._reply(messages)
        for word in re.findall(r"\S+\s*", reply.text):
            yield ChatGenerationChunk(message=AIMessageChunk(word))
        calls = [each | {"args": json.dumps(each["args"]), "index": 0} for each in reply.tool_calls]
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=calls, chunk_position="last"))


def saying(*drafts):
    turns = cycle(drafts)
    return Streaming(script=lambda _: next(turns))


class Shortlister:
    name = "shortlister"

    def judge(self, pairs, deadline):
        raise AssertionError("the guard never bridges")

    def nearest(self, sentence, candidates, most, deadline):
        return list(range(len(candidates)))[:most]


def guard(kb=POLICY, script=reading_of, **options):
    kb = KnowledgeBase.from_text(kb, "/srv/private/policy.kb") if isinstance(kb, str) else kb
    return AnswerGuard(kb, **{"model": Streaming(script=script), "entailment": Shortlister()} | options)


def as_middleware(model, checker, tools=(), **options):
    return create_agent(model, tools, middleware=[checker], **options)


def as_node(model, checker, tools=(), **options):
    def think(state):
        return {"messages": model.invoke(state["messages"])}

    builder = StateGraph(MessagesState).add_node("think", checker.node(think)).add_node("tools", ToolNode(tools))
    builder.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
    return builder.compile(**options)


def alone(node, **options):
    return StateGraph(MessagesState).add_node("only", node).add_edge(START, "only").compile(**options)


def look_up(name: str) -> str:
    """Looks a claim up."""
    return "found"


def calling(text="", id="1"):
    return AIMessage(text, tool_calls=[{"name": "look_up", "args": {"name": "Dinner"}, "id": id}])


def report(state):
    return state["messages"][-1].response_metadata[REPORT_KEY]
