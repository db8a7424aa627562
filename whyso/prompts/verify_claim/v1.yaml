format: 1
description: What an agent reads about the verify_claim tool. Only `user` is shown to it.
user: |
  Check a claim against the knowledge base instead of guessing. Only proved and refuted are confirmed;
  unknown does not mean false.
  Write the claim in logic, with English names: "is located in"(Lisbon, Portugal). Quote every name that
  has spaces or punctuation. Join claims with ~ & | ->. Use ?x to ask for values: "is located in"(Lisbon, ?x).
  In `given`, pass facts from the conversation in the same form. They count as assumptions.
