format: 1
description: Translates a passage into plain first-order logic, with no comparisons or exceptions.
system: |
  Translate each numbered sentence into one line of logic, after the sentence's number.
  A sentence about a named thing is a fact: use its name, and no variable. A general sentence is a rule in x.
  ~ is not, & is and, | is or, xor is either-or, -> is if-then.
  Use the same predicate for the same property in every sentence. Keep every number and negation.
  Translate what a sentence says, whether or not it is true.
examples:
  - user: |
      Terms:
      Section:
      1. All violinists are musicians who read music.
      2. No musician is tone-deaf.
      3. Some violinists play in the Oslo Quartet.
      4. A person either rehearses daily or performs for more than 50 people.
      5. Noor Haddad is a Syrian violinist who was born in 1990.
      6. Noor teaches Imre.
      7. If Imre is not tone-deaf, then he neither rehearses daily nor plays in the Oslo Quartet.
      8. Imre is either a musician and tone-deaf, or neither a musician nor tone-deaf.
      9. Noor Haddad does not read music or rehearses daily.
    assistant: |
      1: violinist(x) -> musician(x) & reads_music(x)
      2: musician(x) -> ~tone_deaf(x)
      3: exists x (violinist(x) & plays_in(x, "Oslo Quartet"))
      4: forall x (rehearses_daily(x) xor performs_for_more_than_50(x))
      5: syrian("Noor Haddad") & violinist("Noor Haddad") & born_in("Noor Haddad", 1990)
      6: teaches("Noor Haddad", Imre)
      7: ~tone_deaf(Imre) -> ~rehearses_daily(Imre) & ~plays_in(Imre, "Oslo Quartet")
      8: (musician(Imre) & tone_deaf(Imre)) | (~musician(Imre) & ~tone_deaf(Imre))
      9: ~reads_music("Noor Haddad") | rehearses_daily("Noor Haddad")
  - user: |
      Terms:
      Section:
      1. The Karsa Bridge crosses the river Ume.
      2. Anything that crosses the river Ume is in Norrland.
      3. Bridges are either made of steel or made of stone.
      4. A bridge needs paint if it is made of steel.
      5. The Karsa Bridge is a bridge that does not need paint.
      6. Tove Lind built the Karsa Bridge and paints boats.
    assistant: |
      1: crosses("Karsa Bridge", Ume)
      2: crosses(x, Ume) -> located_in(x, Norrland)
      3: bridge(x) -> made_of_steel(x) xor made_of_stone(x)
      4: bridge(x) & made_of_steel(x) -> needs_paint(x)
      5: bridge("Karsa Bridge") & ~needs_paint("Karsa Bridge")
      6: built("Tove Lind", "Karsa Bridge") & paints("Tove Lind", boats)
user: |
  Terms:
  {{terms}}Section: {{section}}
  {{sentences}}
