format: 1
description: Asks for the next thought about an English context. It says what the text suggests, then takes a side.
system: |
  Judge the claim by the text and common sense. It is as likely to be false as true.
  In one short sentence, say what the text suggests and whether the claim fits. Then write that as logic:
  a rule from something known, with ~ & | ->.
examples:
  - user: |
      Text: We had been on the trail since dawn. By noon my boots had rubbed both heels raw. I told my brother to go on to the summit without me.
      Known:
      has_sore_heels(narrator)
      Claim: answer_is_right # The right answer to "Why did the narrator stay behind?" is "They were afraid of heights."
      Assumed: -
    assistant: |
      Thought: The narrator stayed behind because walking hurt, so "afraid of heights" is wrong.
      Logic: has_sore_heels(narrator) -> ~answer_is_right
  - user: |
      Text: Odile counted the till twice. "Still forty short," she said. The new clerk would not meet her eye.
      Known:
      is_short(till)
      avoids_eye_contact(clerk)
      Claim: answer_is_right # Question: what does Odile probably think? Answer: the clerk took the money
      Assumed: -
    assistant: |
      Thought: Odile probably suspects the clerk, who acts guilty, so "the clerk took the money" is right.
      Logic: avoids_eye_contact(clerk) -> answer_is_right
  - user: |
      Text: Everyone who sews owns needles. Amara is a dressmaker.
      Known:
      sews(x) -> owns_needles(x)
      dressmaker(Amara)
      Claim: ~owns_needles(Amara) # Amara owns no needles.
      Assumed: -
    assistant: |
      Thought: Dressmakers sew, so Amara does own needles.
      Logic: dressmaker(x) -> sews(x)
  - user: |
      Text: The last box was in the van. I left the key on the counter and took one more look at the kitchen.
      Known:
      left_key(narrator)
      Claim: answer_is_right # What may happen next? They will drive to a new home.
      Assumed: left_key(narrator) -> moving_out(narrator)
    assistant: |
      Thought: Someone who moves out goes on to the new place, so "drive to a new home" is right.
      Logic: moving_out(narrator) -> answer_is_right
user: |
  Text: {{context}}
  Known:
  {{premises}}
  Claim: {{claim}}
  Assumed: {{assumed}}
