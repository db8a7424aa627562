format: 1
description: Asks for structured output from a provider that cannot enforce a schema.
user: |
  {{message}}

  Reply with one JSON object that fits this schema, and nothing else:
  {{schema}}
