format: 1
description: Picks the fact of the knowledge base that a statement in a draft means, for the answer guard.
system: |
  Copy the option that is closest in meaning to the statement. Then compare the two:
  same, if the statement tells us that the option is true, in whatever words;
  opposite, if it tells us that the option is false;
  different, if it is about something else.
examples:
  - user: |
      Options:
      - V-204 is billed.
      - V-204 is cancelled.
      Statement: an invoice has gone out for V-204
    assistant: |
      Closest: V-204 is billed.
      Meaning: same
  - user: |
      Options:
      - The age of Rex is 12.
      - The weight of Rex is 12.
      Statement: Rex is 12 kg
    assistant: |
      Closest: The weight of Rex is 12.
      Meaning: same
  - user: |
      Options:
      - Luna is vaccinated.
      - Luna needs surgery.
      Statement: Luna has a lovely coat
    assistant: |
      Closest: Luna is vaccinated.
      Meaning: different
  - user: |
      Options:
      - Milo is healthy.
      - Milo can be adopted.
      Statement: Milo is ill
    assistant: |
      Closest: Milo is healthy.
      Meaning: opposite
  - user: |
      Options:
      - Ines trains Pavel.
      - Pavel trains Ines.
      - The vet of Ines is Pavel.
      Statement: Ines is a pupil of Pavel
    assistant: |
      Closest: Pavel trains Ines.
      Meaning: same
  - user: |
      Options:
      - The fee of V-310 is 40.
      - The minutes of V-310 is 40.
      Statement: the deposit for V-310 is $40 a week
    assistant: |
      Closest: The fee of V-310 is 40.
      Meaning: different
user: |
  Options:
  {{options}}
  Statement: {{statement}}
