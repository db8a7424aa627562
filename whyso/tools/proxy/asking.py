"""Offers the guard's `try_call` and `find_rules` beside the tools of the server that it stands in front of."""

import json
from collections.abc import Awaitable, Callable

from pydantic import ValidationError

from whyso.storage import Json
from whyso.tools.actions.call_authorizer import CallAuthorizer


class AskingTools:
    def __init__(self, checker: CallAuthorizer) -> None:
        # Imported here, since LangChain is slow to load and the proxy has no other use for it.
        from whyso.tools.actions.asking import TryCall, asking_tools

        self._tools = {tool.name: tool for tool in asking_tools(checker, lambda _: False)}
        self._try_call = TryCall
        self.names = self._tools.keys()

    def listed_with(self, page: Json) -> Json:
        """Return a page of the server's tools, with ours at the end of the last."""
        theirs = [tool for tool in page.get("tools", ()) if tool.get("name") not in self.names]
        ours = [
            {
                "name": name,
                "description": tool.description,
                "inputSchema": tool.get_input_jsonschema(),
                "annotations": {"readOnlyHint": True, "openWorldHint": False},
            }
            for name, tool in self._tools.items()
        ]
        return page | {"tools": theirs + ours if page.get("nextCursor") is None else theirs}

    async def run(self, params: Json, try_call: Callable[[Json], Awaitable[str]]) -> tuple[str, bool]:
        """Return a call's text, and whether that is an error. `try_call` decides the call that its params describe."""
        arguments = params.get("arguments") or {}
        try:
            if params["name"] == "find_rules":
                return await self._tools["find_rules"].ainvoke(arguments), False
            tried = self._try_call.model_validate(arguments)
            given = json.loads(tried.arguments or "{}")
        except ValidationError as error:
            return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()), True
        except (ValueError, RecursionError):
            return '`arguments` must be a JSON object, such as {"order_id": "A1"}.', True
        return await try_call(params | {"name": tried.tool, "arguments": given}), False
