"""The tools that a host has picked, and the one way in which every host calls them. It imports no host's library."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from whyso.errors import WhysoError
from whyso.prompts.prompt import Prompt
from whyso.reasoner import Reasoner, prompts_for
from whyso.storage import Json
from whyso.tools.definitions import TOOL_NAMES, TOOLS, RepairRule, Tool
from whyso.tools.failures import describe_arguments, describe_cause, describe_error, without_folders
from whyso.tools.page import DEFAULT_TOKENS, FEWEST_TOKENS
from whyso.tools.trusted import FactsHook, TrustedFacts

_DEFAULT_TOOLS = ("verify_claim", "find_answers", "search_vocabulary")
_DEFAULT_TOOLS_WITH_A_MODEL = ("weigh_claim", "rank_options")


@dataclass(frozen=True)
class ToolResult:
    """The result of one tool call."""

    text: str
    """What the model reads."""
    artifact: Json | None = None
    """The whole result, for the host. None if the call failed."""


@dataclass(frozen=True)
class OfferedTool:
    """A tool, with the prompt that describes it to the model."""

    tool: type[Tool]
    prompt: Prompt

    @property
    def name(self) -> str:
        return self.tool.name

    @property
    def description(self) -> str:
        return self.prompt.content.user.strip()

    def schema(self, *, strict: bool = False) -> Json:
        """Return the JSON Schema of the arguments, using only the keywords that every host accepts.

        In OpenAI's `strict` mode, an optional argument is required and may be null.
        """
        whole, properties = self.tool.model_json_schema(), {}
        for name, written in whole["properties"].items():
            kind = written.get("anyOf", [written])[0] | {"description": written["description"]}
            properties[name] = {key: kind[key] for key in ("type", "items", "enum", "description") if key in kind}
            if strict and name not in whole["required"]:
                properties[name]["type"] = [kind["type"], "null"]
        closed = {"required": list(properties), "additionalProperties": False} if strict else {}
        return {"type": "object", "properties": properties, "required": whole["required"]} | closed


class ToolSet:
    """The tools that a host offers, bound to a reasoner. The arguments are those of `WhysoToolkit`."""

    def __init__(
        self,
        reasoner: Reasoner,
        *,
        tools: Sequence[str] | None = None,
        facts: FactsHook | None = None,
        prompts: Mapping[str, str] | None = None,
        prompt_folder: str | Path | None = None,
        max_tokens: int = DEFAULT_TOKENS,
    ) -> None:
        if tools is None:
            tools = _DEFAULT_TOOLS + (
                _DEFAULT_TOOLS_WITH_A_MODEL if reasoner.model is not None and reasoner.mode != "strict" else ()
            )
        names = [tools] if isinstance(tools, str) else list(tools)
        if not names or any(name not in TOOL_NAMES for name in names):
            raise WhysoError(f"the tools cannot be {names!r:.80}. Pick names from: {', '.join(TOOL_NAMES)}")
        if type(max_tokens) is not int or max_tokens < FEWEST_TOKENS:
            raise WhysoError(f"max_tokens must be a whole number of at least {FEWEST_TOKENS}, not {max_tokens!r}")
        if RepairRule.name in names and not reasoner.kb.paths:
            raise WhysoError("repair_rule saves to a KB's files. Load the KB from a file or folder")
        # Each prompt that was named is loaded, so that a typo shows when the host starts.
        loaded = prompts_for(reasoner, [*reasoner.prompts, *(prompts or ()), *names], prompts, prompt_folder)
        self.definitions = {name: OfferedTool(TOOLS[name], loaded[name]) for name in names}
        self.trusted, self.max_tokens = TrustedFacts(reasoner, facts), max_tokens
        self._paths = reasoner.kb.paths

    def __deepcopy__(self, memo: object) -> "ToolSet":
        """Return this same object.

        Hosts copy a tool to rename it, and the copy should share the loaded KB and models.
        """
        return self

    def unattended(self) -> list[OfferedTool]:
        """Return the tools for a host that cannot pause for a person. Raise `WhysoError` if one needs approval."""
        if RepairRule.name in self.definitions:
            raise WhysoError("repair_rule needs LangGraph to ask a person for approval. Leave it out for this host")
        return list(self.definitions.values())

    def call(
        self, name: str, arguments: Any, context: Any = None, ask_a_person: Callable[[Json], Any] | None = None
    ) -> ToolResult:
        """Run a tool. `arguments` is a mapping or its JSON text, and `context` goes to the `facts` hook.

        A `WhysoError` is not raised. It comes back as text that the model can act on.
        """
        try:
            call = self._parse_call(name, arguments)
            scope = replace(self.trusted.scope(context), ask_a_person=ask_a_person)
            return self._result(call, call.run(scope))
        except WhysoError as error:
            return self._failure(error)

    async def acall(
        self, name: str, arguments: Any, context: Any = None, ask_a_person: Callable[[Json], Any] | None = None
    ) -> ToolResult:
        """Run a tool as `call` does, off the event loop. Cancelling it stops the work."""
        try:
            call = self._parse_call(name, arguments)
            scope = replace(await self.trusted.ascope(context), ask_a_person=ask_a_person)
            return self._result(call, await call.arun(scope))
        except WhysoError as error:
            return await asyncio.to_thread(self._failure, error)

    def _parse_call(self, name: str, arguments: Any) -> Tool:
        """Validate a call's name and arguments. Raise `WhysoError` with advice for the model."""
        if not isinstance(name, str) or name not in self.definitions:
            raise WhysoError(f"There is no tool {name!r:.60}. Call one of: {', '.join(self.definitions)}.")
        tool = self.definitions[name].tool
        try:
            return tool.model_validate(json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {})
        except ValidationError as error:
            raise WhysoError(describe_arguments(tool, error)) from None
        except (ValueError, RecursionError):
            raise WhysoError(describe_arguments(tool, None)) from None

    def _result(self, call: Tool, artifact: Json) -> ToolResult:
        notes = [without_folders(note, self._paths) for note in artifact.get("notes", ())]
        return ToolResult(call.describe(artifact | {"notes": notes}, self.max_tokens), artifact)

    def _failure(self, error: WhysoError) -> ToolResult:
        return ToolResult(
            describe_error(without_folders(describe_cause(error, self.trusted.reasoner), self._paths), self.max_tokens)
        )
