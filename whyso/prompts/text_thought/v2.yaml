format: 1
description: Asks for the next thought about an English context. It states the evidence before it weighs the claim.
system: |
  Judge the claim by the text and common sense. Half of all claims are false: they borrow words from the text but get something wrong.
  In one short sentence, say what the text itself shows, then whether the claim is supported.
  Then write that as logic: a rule from something known, with ~ & | ->.
examples:
  - user: |
      Text: We had been on the trail since dawn. By noon my boots had rubbed both heels raw. I told my brother to go on without me.
      Known:
      has_sore_heels(narrator)
      Claim: answer_is_right # The right answer to "Why did the narrator stay behind?" is "They had left their boots on the trail."
      Assumed: -
    assistant: |
      Thought: The text shows that the narrator stopped because of sore heels, not lost boots, so it is not supported.
      Logic: has_sore_heels(narrator) -> ~answer_is_right
  - user: |
      Text: Odile counted the till twice. "Still forty short," she said. The new clerk would not meet her eye.
      Known:
      is_short(till)
      avoids_eye_contact(clerk)
      Claim: answer_is_right # Question: what does Odile probably think? Answer: the clerk took the money
      Assumed: -
    assistant: |
      Thought: The text shows missing money and a clerk who acts guilty, so it is supported.
      Logic: avoids_eye_contact(clerk) -> answer_is_right
  - user: |
      Text: Everyone who sews owns needles. Amara is a dressmaker.
      Known:
      sews(x) -> owns_needles(x)
      dressmaker(Amara)
      Claim: ~owns_needles(Amara) # Amara owns no needles.
      Assumed: -
    assistant: |
      Thought: The text shows that Amara is a dressmaker, and dressmakers sew, so it is not supported.
      Logic: dressmaker(x) -> sews(x)
  - user: |
      Text: The last box was in the van. I left the key on the counter and took one more look at the kitchen.
      Known:
      left_key(narrator)
      Claim: answer_is_right # What may happen next? They will drive to a new home.
      Assumed: -
    assistant: |
      Thought: The text shows someone moving out, who would go on to a new home, so it is supported.
      Logic: left_key(narrator) -> answer_is_right
  - user: |
      Text: The choir sang until ten. My throat was raw, but I would not have missed it.
      Known:
      raw_throat(narrator)
      Claim: answer_is_right # Why was their throat raw? They had caught a cold at the choir.
      Assumed: -
    assistant: |
      Thought: The text shows hours of singing and never mentions a cold, so it is not supported.
      Logic: raw_throat(narrator) -> ~answer_is_right
  - user: |
      Text: He yawned and shut the book.
      Known:
      shut_book(reader)
      Claim: the_claim_holds # Is he gripped by the book?
      Assumed: bored(reader) -> ~the_claim_holds
    assistant: "Answer: false"
user: |
  Text: {{context}}
  Known:
  {{premises}}
  Claim: {{claim}}
  Assumed: {{assumed}}
