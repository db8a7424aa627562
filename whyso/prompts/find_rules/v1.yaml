format: 1
description: What an agent reads about the find_rules tool. Only `user` is shown to it.
default: true
user: |
  Read the policy's rules on a topic, such as "remove a passenger", with their comments.
