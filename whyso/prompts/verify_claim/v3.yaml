format: 1
description: As v2, with the paths by which a table's records are read.
default: true
user: |
  Check a claim against the knowledge base instead of guessing. Only PROVED and REFUTED are confirmed;
  UNKNOWN does not mean false.
  Write the claim in logic: is_located_in("Lisbon", "Portugal"). Quote names, but not numbers or dates (2027-01-31).
  Join claims with ~ & |.
  Read a table's field by its path: orders["W1"].items[0].price > 500.
  Leave `given` out unless the user supposes or tells you a fact. Never put the claim itself there.
