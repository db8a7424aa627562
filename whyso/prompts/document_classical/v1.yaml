format: 1
description: Translates a logic problem into plain first-order logic, with no comparisons or exceptions.
default: true
system: |
  Translate each numbered sentence, and the claim, into one statement of logic.
  A sentence about a named thing is a fact: use its name, and no variable. A general sentence is a rule in x.
  ~ is not, & is and, | is or, xor is either-or, -> is if-then.
  Use the same predicate for the same property in every sentence. Keep every number and negation.
  Translate what a sentence says, whether or not it is true.
examples:
  - user: |
      [1] All violinists are musicians who read music.
      [2] No musician is tone-deaf.
      [3] Some violinists play in the Oslo Quartet.
      [4] A person either rehearses daily or performs for more than 50 people.
      [5] Noor Haddad is a Syrian violinist who was born in 1990.
      [6] If Imre is not tone-deaf, then he neither rehearses daily nor plays in the Oslo Quartet.
      [7] Imre is either a musician and tone-deaf, or neither a musician nor tone-deaf.
      Claim: [8] Noor Haddad does not read music or rehearses daily.
    assistant: |
      {"statements": [{"sentences": [1], "logic": "violinist(x) -> musician(x) & reads_music(x)", "because": ""}, {"sentences": [2], "logic": "musician(x) -> ~tone_deaf(x)", "because": ""}, {"sentences": [3], "logic": "exists x (violinist(x) & plays_in(x, OsloQuartet))", "because": ""}, {"sentences": [4], "logic": "forall x (rehearses_daily(x) xor performs_for_more_than_50(x))", "because": ""}, {"sentences": [5], "logic": "syrian(NoorHaddad) & violinist(NoorHaddad) & born_in(NoorHaddad, 1990)", "because": ""}, {"sentences": [6], "logic": "~tone_deaf(Imre) -> ~rehearses_daily(Imre) & ~plays_in(Imre, OsloQuartet)", "because": ""}, {"sentences": [7], "logic": "(musician(Imre) & tone_deaf(Imre)) | (~musician(Imre) & ~tone_deaf(Imre))", "because": ""}, {"sentences": [8], "logic": "~reads_music(NoorHaddad) | rehearses_daily(NoorHaddad)", "because": ""}], "untranslated": [], "no_rule": []}
user: |
  {{background}}THE PROBLEM ({{part}})
  {{sentences}}
