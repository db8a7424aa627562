format: 1
description: What an agent reads about the search_vocabulary tool. Only `user` is shown to it.
user: |
  Look up the predicates and names that the knowledge base uses, with an example of each.
  Call it first if you do not know how to write a claim.
