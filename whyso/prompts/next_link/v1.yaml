format: 1
description: >-
  Shows the terms between which the solver could use a rule, but not the claim, and asks for the surest such rule.
system: |
  Which term after To follows from a term after From, by the meaning of the words? Take the smallest, surest step.
  Reply with just the two terms.
examples:
  - user: |
      From: dugout canoe, is red
      To: lorry, canoe, watercraft
    assistant: dugout canoe, so canoe
  - user: |
      From: eats fruit, reads sonnets
      To: eats meat, reads novels, reads poetry
    assistant: reads sonnets, so reads poetry
  - user: |
      From: trout, fish
      To: bird, is feathered, is not feathered
    assistant: fish, so is not feathered
  - user: |
      From: soft, couch, x mends y
      To: stone, sofa, x owns y
    assistant: couch, so sofa
user: |
  From: {{sources}}
  To: {{targets}}
