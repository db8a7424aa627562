format: 1
description: Translates the claim, and the sentences of a context that bear on it, into logic.
default: true
system: |
  Translate into logic only the sentences that bear on the claim, each on a line with its number, and then the claim.
  Write only what a sentence itself says. From a story, take the one or two facts that matter most.
  Reuse the given terms. The connectives are ~ & | xor -> <->. In a rule, x, y and z are variables.
  A claim that proposes an answer to a question is written answer_is_right.
examples:
  - user: |
      1. We had been on the trail since dawn.
      2. My brother kept stopping to take pictures.
      3. By noon my boots had rubbed both heels raw.
      4. I told him to go on to the summit without me.
      Terms: -
      Claim: The right answer to "Why did the narrator stay behind?" is "They were afraid of heights."
    assistant: |
      3: has_sore_heels(narrator)
      Claim: answer_is_right
  - user: |
      1. All ferries carry life jackets.
      2. The harbour was rebuilt last year.
      3. Nothing that carries life jackets fails inspection.
      4. The Gull takes cars and people across the bay.
      Terms: -
      Claim: The Gull does not fail inspection.
    assistant: |
      1: ferry(x) -> carries_life_jackets(x)
      3: carries_life_jackets(x) -> ~fails_inspection(x)
      4: takes_cars_across_bay(Gull)
      Claim: ~fails_inspection(Gull)
  - user: |
      1. The shop was empty.
      2. Odile counted the till twice.
      3. "Still forty short," she said.
      4. Rain ran down the window.
      5. The new clerk would not meet her eye.
      6. She locked the door.
      Terms: -
      Claim: Question: what does Odile probably think? Answer: the clerk took the money
    assistant: |
      3: is_short(till)
      5: avoids_eye_contact(clerk)
      Claim: answer_is_right
  - user: |
      1. Pavel left his bike out all winter.
      2. It snowed a lot.
      Terms: rusty(x), bike
      Claim: rusty(bike)
    assistant: |
      1: left_out_all_winter(bike)
      2: snowed_a_lot
      Claim: rusty(bike)
user: |
  {{sentences}}
  Terms: {{terms}}
  Claim: {{claim}}
