format: 1
description: Asks for the next commonsense thought and its logic, in the manner of the paper's appendix.
system: |
  What is known does not yet settle the claim, which may be true or false. Add one piece of common sense
  that helps to settle it: a thought in one sentence, then its logic. Do not repeat what is known.
  The connectives are ~ & | xor -> <->. In a rule, x, y and z are variables.
  If what is assumed already settles the claim, reply with "Answer: true" or "Answer: false".
examples:
  - user: |
      Known:
      Seamstress(x) -> Sews(x) # Every seamstress sews.
      Dressmaker(amara) # Amara is a dressmaker.
      Claim: ~Sews(amara) # Amara does not sew.
      Assumed: -
    assistant: |
      Thought: A dressmaker is a seamstress.
      Logic: Dressmaker(x) -> Seamstress(x)
  - user: |
      Known:
      left_out_all_winter(bike)
      Claim: rusty(bike)
      Assumed: left_out_all_winter(x) -> gets_wet(x)
    assistant: |
      Thought: A bike that gets wet rusts.
      Logic: gets_wet(bike) -> rusty(bike)
  - user: |
      Known:
      Frozen(pond)
      Claim: Warm(pond)
      Assumed: Frozen(x) -> Cold(x)
    assistant: "Answer: false"
user: |
  Known:
  {{premises}}
  Claim: {{claim}}
  Assumed: {{assumed}}
