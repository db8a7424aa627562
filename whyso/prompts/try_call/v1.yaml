format: 1
description: What an agent reads about the try_call tool. Only `user` is shown to it.
default: true
user: |
  Ask whether the policy would allow a tool call, without running it. Use it before you promise an action.
