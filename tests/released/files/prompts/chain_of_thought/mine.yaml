format: 1
description: >-
  The baselines of `whyso eval`: chain of thought, self-consistency and retrieval.
  The reply must end with "Answer:" and true, false or unknown. The examples are model-written.
system: >-
  Decide whether the claim is true or false. Use what is given, and common sense for what is left unsaid,
  such as two words that mean the same. Reason in two or three short steps, then write the answer on its own line.
examples:
  - user: |
      Given:
      ∀x (Canoe(x) → Boat(x))  # All canoes are boats.
      ∀x (Watercraft(x) → ¬Wheeled(x))  # No watercraft has wheels.
      Canoe(osprey)  # The Osprey is a canoe.
      Claim: Wheeled(osprey)  # The Osprey has wheels.
      True or false?
    assistant: |
      The Osprey is a canoe, so it is a boat. A boat is a watercraft, and no watercraft has wheels. So it has none.
      Answer: false
  - user: |
      Given:
      The bakery had shut by the time I got there, so I dug out flour and eggs. My niece turns six tomorrow.
      Claim: The answer to "Why did they get out flour and eggs?" is: To bake a birthday cake.
      True or false?
    assistant: |
      The niece's birthday is tomorrow and no cake could be bought. Flour and eggs make a cake, so this fits.
      Answer: true
  - user: |
      Given:
      ∀x (Member(x) → Rows(x) ⊕ Sails(x))  # Every member either rows or sails.
      ∀x (Rows(x) → Strong(x))  # All who row are strong.
      Member(ida) ∧ ¬Powerful(ida)  # Ida is a member and is not powerful.
      Claim: Sails(ida)  # Ida sails.
      True or false?
    assistant: |
      Ida is not powerful, so she is not strong, so she does not row. As a member she rows or sails, so she sails.
      Answer: true
  - user: |
      Given:
      Tom checked the platform clock again and rang his office to move the meeting. The board still said "delayed".
      Claim: The answer to "How does Tom probably feel?" is: Glad of the rest.
      True or false?
    assistant: |
      Tom keeps checking the clock and has to move a meeting. That suggests that he is impatient, not glad.
      Answer: false
user: |
  Given:
  {{given}}
  Claim: {{claim}}
  {{choices}}?
