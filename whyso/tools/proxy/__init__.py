"""`whyso mcp --guard`: a relay in front of another MCP server, which checks each tool call against a policy.

- `process.py`: starts the server, and carries lines between it and the client.
- `relay.py`: JSON-RPC. It passes every message on but a tool call.
- `calls.py`: decides each call in turn, asks for approval, and keeps the session's history.
- `asking.py`: the tools with which an agent asks before it acts.
- `arguments.py`: the arguments as the tool will get them.
"""
