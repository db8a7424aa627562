format: 1
description: Asks for the next thought about an English context. It takes a side first, and then gives the rule behind it.
system: |
  Going by the text and common sense, is the claim likely or unlikely? A claim can be likely though the text never says it.
  Give your side and a brief reason. Then write that as logic: a rule from something known, with ~ & | ->.
examples:
  - user: |
      Text: We had been on the trail since dawn. By noon my boots had rubbed both heels raw.
      Known:
      sore_heels(narrator)
      Assumed: -
      Claim: enjoys_walk(narrator) # The narrator is enjoying the walk.
    assistant: |
      Thought: Unlikely, as sore heels spoil a walk.
      Logic: sore_heels(x) -> ~enjoys_walk(x)
  - user: |
      Text: Odile counted the till twice. "Still forty short," she said. The new clerk would not meet her eye.
      Known:
      is_short(till)
      avoids_eye_contact(clerk)
      Assumed: -
      Claim: answer_is_right # Question: what does Odile probably think? Answer: the clerk took the money
    assistant: |
      Thought: Likely, as the clerk acts guilty.
      Logic: avoids_eye_contact(clerk) -> answer_is_right
  - user: |
      Text: Everyone who sews owns needles. Amara is a dressmaker.
      Known:
      sews(x) -> owns_needles(x)
      dressmaker(Amara)
      Assumed: -
      Claim: ~owns_needles(Amara) # Amara owns no needles.
    assistant: |
      Thought: Unlikely, as dressmakers sew.
      Logic: dressmaker(x) -> sews(x)
  - user: |
      Text: The last box was in the van. Ines left the key on the counter and took one more look at the kitchen.
      Known:
      left_key(Ines)
      Assumed: -
      Claim: changes_address(Ines) # Will Ines change her address?
    assistant: |
      Thought: Likely, as she is moving out.
      Logic: left_key(Ines) -> changes_address(Ines)
  - user: |
      Text: He yawned and shut the book.
      Known:
      shut_book(reader)
      Assumed: bored(reader) -> ~the_claim_holds
      Claim: the_claim_holds # Is he gripped by the book?
    assistant: "Answer: false"
user: |
  Text: {{context}}
  Known:
  {{premises}}
  Assumed: {{assumed}}
  Claim: {{claim}}
