format: 1
description: >-
  The baselines of `whyso eval`, with examples in which several pieces of common sense are missing.
  The reply must end with "Answer:" and true, false or unknown. The examples are model-written.
system: >-
  Decide whether the claim is true or false. The given rules hold, but they have gaps that common sense must fill.
  Start from the facts and go forward in short steps. ~ means not. Then write the answer on its own line.
examples:
  - user: |
      Given:
      "watercraft"(x) -> ~"has wheels"(x)
      "lorry"(x) -> "has wheels"(x)
      "canoe"(x) -> "boat"(x)
      "dugout canoe"(Osprey)
      Claim: ~"has wheels"(Osprey)
      True or false?
    assistant: |
      Dugout canoe, so canoe, so boat, so watercraft, so no wheels. The claim says no wheels.
      Answer: true
  - user: |
      Given:
      "eats fruit"(x) -> "reads sonnets"(x)
      "reads novels"(x) -> ~"is invited"(x)
      "eats meat"(x) -> "reads thrillers"(x)
      "reads poetry"(x) -> "is invited"(x)
      "eats plums"(Ida)
      Claim: ~"is invited"(Ida)
      True or false?
    assistant: |
      Eats plums, so eats fruit, so reads sonnets, so reads poetry, so is invited. The claim says not invited.
      Answer: false
  - user: |
      Given:
      The bakery had shut by the time I got there, so I dug out flour and eggs. My niece turns six tomorrow.
      Claim: The answer to "Why did they get out flour and eggs?" is: To bake a birthday cake.
      True or false?
    assistant: |
      The niece's birthday is tomorrow and no cake could be bought, so they will bake one.
      Answer: true
  - user: |
      Given:
      Tom checked the platform clock again and rang his office to move the meeting. The board still said "delayed".
      Claim: The answer to "How does Tom probably feel?" is: Glad of the rest.
      True or false?
    assistant: |
      Tom keeps checking the clock, so he is impatient and not glad.
      Answer: false
user: |
  Given:
  {{given}}
  Claim: {{claim}}
  {{choices}}?
