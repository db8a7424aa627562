"""A validated call's arguments as rules read them."""

from typing import Any

from langchain_core.tools import BaseTool

from whyso.tools.private_api import ToolArguments, UnvalidatedTool, without_injected


def named_arguments(tool: BaseTool, validated: ToolArguments) -> Any:
    """Name each value that the tool's function gets from the model or from a default."""
    positional, named = validated
    if isinstance(tool, UnvalidatedTool):
        return named["arguments"]
    if positional:
        return dict(zip(tool.args, positional, strict=False))
    if not isinstance(tool.args_schema, type):
        # Without a Pydantic schema, the function or the server behind the tool fills in the defaults.
        defaults = {name: schema["default"] for name, schema in tool.args.items() if "default" in schema}
        named = defaults | named
    return without_injected(tool, named)
