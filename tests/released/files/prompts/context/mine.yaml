format: 1
description: Translates the claim, and the sentences of a context that bear on it, into logic.
system: |
  Translate the claim into logic as it stands, even if it is false. A claim that proposes an answer to a question is answer_is_right.
  Then translate only the sentences that bear on it, each with its number. Write only what a sentence itself says.
  From a story, take the one or two facts that matter most.
  Reuse the given terms. The connectives are ~ & | xor -> <->. In a rule, x, y and z are variables.
examples:
  - user: |
      1. We had been on the trail since dawn.
      2. By noon my boots had rubbed both heels raw.
      3. I told my brother to go on without me.
      Terms: -
      Claim: The right answer to "Why did the narrator stay behind?" is "They were afraid of heights."
    assistant: |
      Claim: answer_is_right
      2: has_sore_heels(narrator)
  - user: |
      1. All ferries carry life jackets.
      2. The harbour is new.
      3. Nothing that carries life jackets fails inspection.
      4. The Gull takes cars across the bay.
      Terms: -
      Claim: Does the Gull fail inspection?
    assistant: |
      Claim: fails_inspection(Gull)
      1: ferry(x) -> carries_life_jackets(x)
      3: carries_life_jackets(x) -> ~fails_inspection(x)
      4: takes_cars_across_bay(Gull)
  - user: |
      1. Odile counted the till twice.
      2. "Still forty short," she said.
      3. Rain ran down the window.
      4. The new clerk would not meet her eye.
      Terms: -
      Claim: Question: what does Odile probably think? Answer: the clerk took the money
    assistant: |
      Claim: answer_is_right
      2: is_short(till)
      4: avoids_eye_contact(clerk)
  - user: |
      1. Pavel left his bike out all winter.
      2. He never oiled it.
      Terms: bike
      Claim: The bike is not rusty.
    assistant: |
      Claim: ~rusty(bike)
      1: left_out_all_winter(bike)
      2: ~oiled(bike)
user: |
  {{sentences}}
  Terms: {{terms}}
  Claim: {{claim}}
