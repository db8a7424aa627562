from langchain_core.messages import AIMessage, ToolMessage

from tests.doubles import ScriptedChatModel
from whyso import KnowledgeBase
from whyso.tools import WhysoToolkit

RULES = """
unique amount/2
closed blocked/1
claim(c) & amount(c, n) & n <= 75 -> payable(c) unless alcohol(c)  # 75 a meal
amount(c, n) & n > 75 -> ~payable(c)
"""
POLICY = RULES + "Lunch: claim\nDinner: claim\namount(Lunch, 20)\namount(Dinner, 92)\n"


def toolkit(text=POLICY, **options):
    return WhysoToolkit(kb=KnowledgeBase.from_text(text, "/srv/private/policy.kb"), **{"mode": "strict"} | options)


def tool_call(name, id="1", **arguments):
    return {"type": "tool_call", "id": id, "name": name, "args": arguments}


def tool(kit, name="verify_claim"):
    return next(each for each in kit.get_tools() if each.name == name)


def call(kit, name="verify_claim", context=None, **arguments):
    return tool(kit, name).invoke(tool_call(name, **arguments), {"configurable": {"context": context}})


async def acall(kit, name="verify_claim", context=None, **arguments):
    return await tool(kit, name).ainvoke(tool_call(name, **arguments), {"configurable": {"context": context}})


def calling(*turns):
    """A chat model that makes each turn's tool calls, and then stops."""
    replies = iter([*(AIMessage("", tool_calls=calls) for calls in turns), AIMessage("Done.")])
    return ScriptedChatModel(script=lambda _: next(replies), disable_streaming=True)


def tool_messages(state):
    return [each for each in state["messages"] if isinstance(each, ToolMessage)]
