"""Whyso as tools for an agent.

- `definitions.py`: the tools themselves. Add a new tool there.
- `toolset.py`: runs a call, whatever the host.
- `toolkit.py`, `openai_sdk.py`, `mcp_server.py`: one shell for each host.
- `summary.py`, `failures.py`, `page.py`: the text that the agent reads.
- `trusted.py`: facts that the host supplies.
- `guard/`: checks an agent's replies.
- `actions/`: checks an agent's tool calls.
- `proxy/`: checks the calls to another MCP server.
- `replay.py`, `conversations.py`: check the calls of recorded conversations.
- `agent.py`, `transcript.py`: the agent behind `whyso chat`.
"""

from typing import TYPE_CHECKING

from whyso.lazy import exports

if TYPE_CHECKING:
    from whyso.tools.actions.guard import ActionGuard
    from whyso.tools.agent import create_whyso_agent
    from whyso.tools.guard import AnswerGuard
    from whyso.tools.toolkit import WhysoToolkit
    from whyso.tools.trusted import fact

__all__ = ["ActionGuard", "AnswerGuard", "WhysoToolkit", "create_whyso_agent", "fact"]

__getattr__ = exports(
    __name__,
    ActionGuard="actions.guard",
    AnswerGuard="guard",
    WhysoToolkit="toolkit",
    create_whyso_agent="agent",
    fact="trusted",
)
