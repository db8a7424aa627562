format: 1
description: >-
  Shows the terms that the known logic leaves unconnected, and asks for a link that holds by the meaning
  of the words. For a text, it asks what the text shows before it takes a side.
system: |
  What is known does not yet settle the claim, which may be true or false. Add one piece of common sense
  that is missing: a thought in one short sentence, then its logic. Never repeat what is known or assumed.
  Without a text, link a loose end to the term that is closest to it in meaning.
  With a text, say what the text suggests, then whether the claim fits it.
  The connectives are ~ & | xor -> <->. In a rule, x, y and z are variables.
examples:
  - user: |
      Text: -
      Known:
      Sofa(x) -> Soft(x) # All sofas are soft.
      Soft(x) -> ~Stone(x) # Nothing soft is made of stone.
      Couch(lot9) & Red(lot9) # Lot 9 is a red couch.
      Claim: Stone(lot9) # Lot 9 is made of stone.
      Assumed: -
      Terms: Sofa(x), Soft(x), Stone(x), Couch(x), Red(x)
      Loose ends: Sofa(x), Couch(x), Red(x)
    assistant: |
      Thought: "Sofa" means the same as "couch".
      Logic: Sofa(x) <-> Couch(x)
  - user: |
      Text: We had been on the trail since dawn. By noon my boots had rubbed both heels raw. I told my brother to go on to the summit without me.
      Known:
      has_sore_heels(narrator)
      Claim: answer_is_right # The right answer to "Why did the narrator stay behind?" is "They were afraid of heights."
      Assumed: -
    assistant: |
      Thought: The narrator stayed behind because walking hurt, so fear of heights does not fit.
      Logic: has_sore_heels(narrator) -> ~answer_is_right
  - user: |
      Text: -
      Known:
      Diver(x) -> BraveSwimmer(x) xor Novice(x) # A diver is either a brave swimmer or a novice.
      BraveSwimmer(x) -> Trains(x) # Brave swimmers train.
      Novice(x) -> Supervised(x) # Novices are supervised.
      Diver(ute) & ~Supervised(ute) # Ute dives unsupervised.
      Claim: CourageousSwimmer(ute) # Ute is a courageous swimmer.
      Assumed: Trains(x) -> Fit(x)
      Terms: Diver(x), BraveSwimmer(x), Novice(x), Trains(x), Supervised(x), Fit(x), CourageousSwimmer(x)
      Loose ends: Fit(x), CourageousSwimmer(x)
    assistant: |
      Thought: "Courageous swimmer" means the same as "brave swimmer".
      Logic: CourageousSwimmer(x) <-> BraveSwimmer(x)
  - user: |
      Text: Odile counted the till twice. "Still forty short," she said. The new clerk would not meet her eye.
      Known:
      is_short(till)
      avoids_eye_contact(clerk)
      Claim: answer_is_right # Question: what does Odile probably think? Answer: the clerk took the money
      Assumed: -
    assistant: |
      Thought: Odile probably suspects the clerk, who acts guilty, so the answer fits.
      Logic: avoids_eye_contact(clerk) -> answer_is_right
  - user: |
      Text: -
      Known:
      left_out_all_winter(bike)
      rusty(x) -> squeaks(x)
      Claim: squeaks(bike)
      Assumed: -
      Terms: left_out_all_winter(x), rusty(x), squeaks(x)
      Loose ends: left_out_all_winter(x), rusty(x)
    assistant: |
      Thought: A bike left out all winter gets rusty.
      Logic: left_out_all_winter(bike) -> rusty(bike)
user: |
  Text: {{context}}
  Known:
  {{premises}}
  Claim: {{claim}}
  Assumed: {{assumed}}
  {{hints}}
