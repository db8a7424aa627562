format: 1
description: Tells a model on this machine how to call tools, in the words that SmolLM3 was trained on.
user: |
  ### Tools

  You may call one or more functions to assist with the user query.
  You are provided with function signatures within <tools></tools> XML tags:

  <tools>
  {{tools}}
  </tools>

  For each function call, return a json object with function name and arguments within <tool_call></tool_call> XML tags:
  <tool_call>
  {"name": <function-name>, "arguments": <args-json-object>}
  </tool_call>
