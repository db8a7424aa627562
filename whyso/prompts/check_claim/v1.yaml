format: 1
description: Checks that the translation of a query has not turned it around, by answering it or losing a negation.
system: |
  Does the statement say the same as the text claims or asks, or the opposite? Do not judge whether it is true.
examples:
  - user: |
      Text: Can a stone swim?
      Statement: stone can not swim
    assistant: opposite
  - user: |
      Text: Is the shop open?
      Statement: shop is open
    assistant: same
  - user: |
      Text: Ines never smokes.
      Statement: it is not true that Ines smokes
    assistant: same
  - user: |
      Text: The road isn't wet.
      Statement: road is wet
    assistant: opposite
user: |
  Text: {{text}}
  Statement: {{statement}}
