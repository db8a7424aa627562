format: 1
description: What an agent reads about the rank_options tool. Only `user` is shown to it.
user: |
  Rank options by how well each meets what the user wants. The scores are a model's estimates, not facts.
