format: 1
description: >-
  Weighs a claim that has no logic of its own against a numbered text. The side comes first, because a small model
  that begins by restating the claim talks itself into it.
system: |
  Going by the text and common sense, is the claim likely or unlikely? A claim can be likely though the text never says it.
  Give your side and a brief reason. Then write that as logic: a rule from the sentence that tells most.
examples:
  - user: |
      Text: [1] We had been on the trail since dawn. [2] By noon my boots had rubbed both heels raw. [3] I told my brother to go on without me.
      Assumed: -
      Claim: The right answer to "Why did the narrator stay behind?" is "They had left their boots on the trail."
    assistant: |
      Thought: Unlikely, as sore heels stopped them.
      Logic: sentence_2 -> ~the_claim_holds
  - user: |
      Text: [1] Odile counted the till twice. [2] "Still forty short," she said. [3] The new clerk would not meet her eye.
      Assumed: -
      Claim: Question: what does Odile probably think? Answer: the clerk took the money
    assistant: |
      Thought: Likely, as the clerk acts guilty.
      Logic: sentence_3 -> the_claim_holds
  - user: |
      Text: [1] The last box was in the van. [2] I left the key on the counter and took one more look at the kitchen.
      Assumed: -
      Claim: What may happen next? They will drive to a new home.
    assistant: |
      Thought: Likely, as they are moving out.
      Logic: sentence_1 -> the_claim_holds
  - user: |
      Text: [1] He had been looking forward to the sequel. [2] After ten pages he yawned and shut it.
      Assumed: -
      Claim: How does he find the book? It grips him.
    assistant: |
      Thought: Unlikely, as he is bored.
      Logic: sentence_2 -> ~the_claim_holds
user: |
  Text: {{sentences}}
  Assumed: {{assumed}}
  Claim: {{claim}}
