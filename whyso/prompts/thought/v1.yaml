format: 1
description: Asks for the next commonsense thought and its logic, in the manner of the paper's appendix.
default: true
system: |
  What is known does not yet settle the claim, which may be true or false. Add one piece of common sense
  that helps to settle it: a thought in one sentence, then its logic. Do not repeat what is known.
  The connectives are ~ & | xor -> <->. In a rule, x, y and z are variables.
  If what is assumed already settles the claim, reply with "Answer: true" or "Answer: false".
examples:
  - user: |
      Text: -
      Known:
      Seamstress(x) -> Sews(x)
      Dressmaker(amara)
      Claim: ~Sews(amara)
      Assumed: -
    assistant: |
      Thought: A dressmaker is a seamstress.
      Logic: Dressmaker(x) -> Seamstress(x)
  - user: |
      Text: By noon my boots had rubbed both heels raw. I told my brother to go on to the summit without me.
      Known:
      has_sore_heels(narrator)
      Claim: answer_is_right  # Question: why did the narrator stay behind? Answer: a fear of heights
      Assumed: -
    assistant: |
      Thought: Sore heels make walking painful, so that was the reason and not a fear of heights.
      Logic: has_sore_heels(narrator) -> ~answer_is_right
  - user: |
      Text: Pavel left his bike out all winter.
      Known:
      left_out_all_winter(bike)
      Claim: rusty(bike)
      Assumed: left_out_all_winter(x) -> gets_wet(x)
    assistant: |
      Thought: A bike that gets wet rusts.
      Logic: gets_wet(bike) -> rusty(bike)
user: |
  Text: {{context}}
  Known:
  {{premises}}
  Claim: {{claim}}
  Assumed: {{assumed}}
