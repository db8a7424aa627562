import json
import re
from itertools import cycle

from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from tests.doubles import ScriptedChatModel, ScriptedEntailment, in_order, never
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
_FACT = re.compile(r"(\w+) is (not )?(payable|tasty|famous)|the cost of (\w+) is (\d+)")
YES, NO = '{"answer": "yes"}', '{"answer": "no"}'


def claims(by_number):
    """A translation of a draft. Each claim is its logic, or a list of conditions that ends with its logic."""

    def claim(parts):
        return {"logic": parts} if isinstance(parts, str) else {"suppose": parts[:-1], "logic": parts[-1]}

    listed = [{"number": number, "claims": list(map(claim, own))} for number, own in by_number.items()]
    return json.dumps({"sentences": listed})


def reading_of(prompt):
    """What a good model would reply to each of the guard's prompts, for sentences of a few fixed shapes."""
    if "Statement:" in prompt:
        return YES
    question = re.search(r"Question: (?:Is (\w+) (\w+)\?)?", prompt)
    found = {}
    for number, text in re.findall(r"^(\d+)\. (.*)", prompt, re.M):
        facts = _FACT.findall(re.sub(r"^(Yes|payable: yes)", f"{question[1]} is {question[2]}", text))
        found[int(number)] = [
            f"cost({thing}, {cost})" if thing else f"{'~' * bool(denied)}{word}({name})" * (word != "famous")
            for name, denied, word, thing, cost in facts
        ]
    return claims(found)


def saying(*drafts):
    turns = cycle(drafts)
    return ScriptedChatModel(script=lambda _: next(turns))


def shortlister():
    """The guard never bridges."""
    return ScriptedEntailment(judge=never, nearest=in_order)


def guard(kb=POLICY, script=reading_of, **options):
    kb = KnowledgeBase.from_text(kb, "/srv/private/policy.kb") if isinstance(kb, str) else kb
    return AnswerGuard(kb, **{"model": ScriptedChatModel(script=script), "entailment": shortlister()} | options)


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
