format: 1
description: >-
  Asks for the next thought about an English context, and shows the terms that the solver lacks. The side comes first,
  because a small model that begins by restating the claim talks itself into it.
default: true
system: |
  Going by the text and common sense, is the claim likely or unlikely? A claim can be likely though the text never says it.
  Give your side and a brief reason. Then write that as logic: a rule from something known to an open term or its negation.
examples:
  - user: |
      Text: We had been on the trail since dawn. By noon my boots had rubbed both heels raw. I told my brother to go on without me.
      Known:
      sore_heels(narrator)
      Assumed: -
      Open: the_claim_holds
      Claim: the_claim_holds # The right answer to "Why did the narrator stay behind?" is "They had left their boots on the trail."
    assistant: |
      Thought: Unlikely, as sore heels stopped them.
      Logic: sore_heels(narrator) -> ~the_claim_holds
  - user: |
      Text: Odile counted the till twice. "Still forty short," she said. The new clerk would not meet her eye.
      Known:
      is_short(till)
      looks_away(clerk)
      Assumed: -
      Open: the_claim_holds
      Claim: the_claim_holds # Question: what does Odile probably think? Answer: the clerk took the money
    assistant: |
      Thought: Likely, as the clerk acts guilty.
      Logic: looks_away(clerk) -> the_claim_holds
  - user: |
      Text: Everyone who sews owns needles. Amara is a dressmaker.
      Known:
      sews(x) -> owns_needles(x)
      dressmaker(Amara)
      Assumed: -
      Open: sews(x), owns_needles(x)
      Claim: owns_needles(Amara) # Does Amara own needles?
    assistant: |
      Thought: Likely, as dressmakers sew.
      Logic: dressmaker(x) -> sews(x)
  - user: |
      Text: He had been looking forward to the sequel. After ten pages he yawned and shut it.
      Known:
      yawned(reader)
      Assumed: -
      Open: gripped(x)
      Claim: gripped(reader) # The book grips him.
    assistant: |
      Thought: Unlikely, as he is bored.
      Logic: yawned(reader) -> ~gripped(reader)
user: |
  Text: {{context}}
  Known:
  {{premises}}
  Assumed: {{assumed}}
  Open: {{open}}
  Claim: {{claim}}
