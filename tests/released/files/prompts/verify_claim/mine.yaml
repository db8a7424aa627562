format: 1
description: As v1, with predicates that need no quotes within JSON, and a warning against giving the claim itself.
user: |
  Check a claim against the knowledge base instead of guessing. Only PROVED and REFUTED are confirmed;
  UNKNOWN does not mean false.
  Write the claim in logic: is_located_in("Lisbon", "Portugal"). Quote names, but not numbers or dates (2027-01-31).
  Join claims with ~ & |.
  Leave `given` out unless the user supposes or tells you a fact. Never put the claim itself there.
