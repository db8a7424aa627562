format: 1
description: >-
  Shows the pairs of terms whose link would settle the claim, but not the claim, and asks for a link that holds
  by the meaning of the words.
system: |
  Choose the pair whose two terms are closest in meaning: synonyms, if there are any, or else opposites.
  Say how they are related, then write that as logic. If neither term decides the other by its meaning alone,
  the logic is "none".
examples:
  - user: |
      Assumed: -
      Pairs:
      Soft(x), Couch(x)
      Sofa(x), Red(x)
      Sofa(x), Couch(x)
      Soft(x), Furniture(x)
    assistant: |
      Thought: Sofa and Couch are synonyms.
      Logic: Sofa(x) <-> Couch(x)
  - user: |
      Assumed: -
      Pairs:
      tall(x), musician(x)
      musician(x), violinist(x)
    assistant: |
      Thought: musician and violinist are a class and a kind of it.
      Logic: violinist(x) -> musician(x)
  - user: |
      Assumed: -
      Pairs:
      has_wheels(x), fast(x)
      blue(x), fast(x)
    assistant: |
      Thought: has_wheels and fast are only loosely related.
      Logic: none
  - user: |
      Assumed: -
      Pairs:
      BraveSwimmer(x), CourageousSwimmer(x)
      Diver(x), CourageousSwimmer(x)
      Diver(x), Licensed(x)
    assistant: |
      Thought: BraveSwimmer and CourageousSwimmer are synonyms.
      Logic: BraveSwimmer(x) <-> CourageousSwimmer(x)
  - user: |
      Assumed: -
      Pairs:
      deep(x), full(x)
      empty(x), full(x)
    assistant: |
      Thought: empty and full are opposites.
      Logic: empty(x) -> ~full(x)
  - user: |
      Assumed: -
      Pairs:
      Cobbler(x), Volunteer(x)
      Owns(x, y), Repairs(x, y)
      Paid(x), Volunteer(x)
      Mends(x, y), Repairs(x, y)
      Worn(x), Paid(x)
    assistant: |
      Thought: Mends and Repairs are synonyms.
      Logic: Mends(x, y) <-> Repairs(x, y)
user: |
  Assumed: {{assumed}}
  Pairs:
  {{pairs}}
