"""The tools with which an agent asks before it acts: `try_call` and `find_rules`.

Their argument classes have no docstrings, because Pydantic would copy those into the schemas that models see.
"""

import json
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Annotated, Any, NamedTuple

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from whyso.actions.refusal import forecast
from whyso.actions.topics import rules_about
from whyso.errors import WhysoError
from whyso.prompts.prompt import as_data
from whyso.reasoner import prompts_for
from whyso.tools.actions.call_authorizer import CallAuthorizer
from whyso.tools.actions.ledger import Ledger
from whyso.tools.actions.transcript import unrecorded_calls
from whyso.tools.actions.turns import Turn
from whyso.tools.page import Page
from whyso.tools.private_api import arguments_for, named_arguments, without_injected

_TOKENS_OF_RULES = 1000


class RunView(NamedTuple):
    """What the guard knows of the run in which a tool is called."""

    context: Any
    ledger: Ledger
    turn: Turn
    record_id: str
    tools: Sequence[BaseTool]


CURRENT_CONVERSATION: ContextVar[RunView | None] = ContextVar("whyso_conversation", default=None)


class TryCall(BaseModel):
    tool: str = Field(description="The tool's name.")
    # It is text because strict hosts refuse a free-form object. A model that sends one anyway is understood.
    arguments: Annotated[str, BeforeValidator(lambda each: json.dumps(each) if isinstance(each, dict) else each)] = (
        Field(description='The arguments as a JSON object, such as {"order_id": "A1"}.')
    )


class FindRules(BaseModel):
    topic: str = Field(description="A tool's name, or a few words about what you want to do.")


def asking_tools(checker: CallAuthorizer, is_own: Callable[[BaseTool], bool]) -> list[BaseTool]:
    def try_call(tool: str, arguments: str) -> str:
        if (conversation := CURRENT_CONVERSATION.get()) is None:
            raise ToolException("try_call works only under its ActionGuard. Elsewhere, call guard.check.")
        known = next((each for each in conversation.tools if each.name == tool), None)
        history, _ = conversation.ledger.history(besides=conversation.record_id)
        args, needs_permit = _validated(known, arguments), not (known and is_own(known))
        unrecorded = unrecorded_calls(conversation.turn, conversation.ledger)
        decision = checker.decide(
            tool, args, conversation.context, history, needs_permit=needs_permit, unrecorded=unrecorded
        )
        return as_data(forecast(decision))

    def find_rules(topic: str) -> str:
        try:
            rules = rules_about(checker.reasoner.kb, topic)
        except WhysoError:
            raise ToolException("The policy cannot be read now.") from None
        page = Page(_TOKENS_OF_RULES, cut="[cut: there are more rules. Ask about a narrower topic]")
        page.add(
            "RULES. A call runs only if a permit applies and no forbid does." if rules else "No rule has these words."
        )
        page.extend(" ".join(f"- {each.text}{f' # {each.comment}' * bool(each.comment)}".split()) for each in rules)
        return str(page)

    prompts = prompts_for(checker.reasoner, ["try_call", "find_rules"])
    return [
        StructuredTool(
            name=function.__name__,
            description=prompts[function.__name__].content.user.strip(),
            func=function,
            args_schema=schema,
            handle_tool_error=True,
        )
        for function, schema in ((try_call, TryCall), (find_rules, FindRules))
    ]


def _validated(tool: BaseTool | None, arguments: str) -> Any:
    """The arguments as the tool would get them."""
    try:
        given = json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise ToolException('`arguments` must be a JSON object, such as {"order_id": "A1"}.')
    if tool is None:
        return given
    try:
        fields = getattr(tool.args_schema, "model_fields", {})
        if len(without_injected(tool, fields)) < len(fields):
            # What the graph injects is not at hand, so only the model's own arguments are validated.
            return dict(tool.tool_call_schema.model_validate(given))  # type: ignore[union-attr]
        return named_arguments(tool, arguments_for(tool, given, "try_call"))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise ToolException(f"The tool would refuse these arguments. {'; '.join(problems)}") from None
