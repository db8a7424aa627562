"""The tools as the OpenAI SDK wants them, for Chat Completions and for Responses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

from whyso.errors import WhysoError
from whyso.storage import Json
from whyso.tools.toolset import ToolResult, ToolSet

Api: TypeAlias = Literal["chat", "responses"]


def tool_specs(toolset: ToolSet, api: Api, strict: bool) -> list[Any]:
    """Describe each tool in the form that the chosen OpenAI API takes."""
    if api not in get_args(Api):
        raise WhysoError(f'there is no API {api!r}. Choose "chat" or "responses"')
    functions = [
        {"name": each.name, "description": each.description, "parameters": each.schema(strict=strict), "strict": strict}
        for each in toolset.unattended()
    ]
    return [{"type": "function", **({"function": each} if api == "chat" else each)} for each in functions]


class ToolReply(dict[str, Any]):
    """The message to send back. The whole result is an attribute, so it is not sent with it."""

    artifact: Json | None = None


@dataclass(frozen=True)
class ToolCall:
    """A tool call from either OpenAI API."""

    api: Api
    id: str
    name: str
    arguments: Any

    @classmethod
    def read(cls, call: Any) -> "ToolCall":
        """Read a call given as the SDK's object or as a dict. Raise `WhysoError` for anything else."""
        if (function := _field(call, "function")) is not None:
            return cls("chat", _field(call, "id"), _field(function, "name"), _field(function, "arguments"))
        if _field(call, "call_id") is None:
            raise WhysoError("pass one item of message.tool_calls, or one function_call item of response.output")
        return cls("responses", _field(call, "call_id"), _field(call, "name"), _field(call, "arguments"))

    def reply(self, result: ToolResult) -> ToolReply:
        """Wrap a result in the message that answers this call."""
        if self.api == "chat":
            reply = ToolReply(role="tool", tool_call_id=self.id, content=result.text)
        else:
            reply = ToolReply(type="function_call_output", call_id=self.id, output=result.text)
        reply.artifact = result.artifact
        return reply


def _field(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
