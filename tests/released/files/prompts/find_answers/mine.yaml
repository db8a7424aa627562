format: 1
description: What an agent reads about the find_answers tool. Only `user` is shown to it.
user: |
  List what satisfies a query in the knowledge base. Put ?x for each value to find:
  "is located in"(?x, Portugal). Join conditions with &: population(?x, ?n) & ?n > 1000.
