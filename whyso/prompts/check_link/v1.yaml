format: 1
description: Judges one proposed link by itself, without the problem or the claim.
system: |
  Is the rule true, by the meaning of its words or by common knowledge? Answer yes or no.
examples:
  - user: If x is canoe, then x is boat.
    assistant: "yes"
  - user: If x eats fruit, then x eats meat.
    assistant: "no"
  - user: If x is trout, then x is not feathered.
    assistant: "yes"
  - user: If x is tall, then x is musician.
    assistant: "no"
  - user: If x reads sonnets, then x reads poetry.
    assistant: "yes"
  - user: If x sings, then it is not true that x wins a prize.
    assistant: "no"
  - user: If x is oak, then x is not metallic.
    assistant: "yes"
  - user: If x lawyers, then x attorneys.
    assistant: "yes"
  - user: If x is automobile, then x is car.
    assistant: "yes"
user: "{{rule}}"
