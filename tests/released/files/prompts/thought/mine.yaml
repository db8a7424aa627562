format: 1
description: >-
  Shows the problem's facts, terms and loose ends but not its rules, so that the model cannot restate a rule
  and has to judge by the meaning of the words.
system: |
  A link between two terms is missing. Usually one of them is a loose end.
  If two terms mean the same, say so. If none do, give a rule of common sense that leads to the claim or against it.
  Write one short thought, then its logic, with ~ & | -> <->. Never repeat what is assumed.
examples:
  - user: |
      Facts: Couch(lot9) & Red(lot9)
      Terms: Sofa(x), Soft(x), Stone(x), Couch(x), Red(x)
      Loose ends: Sofa(x), Couch(x), Red(x)
      Claim: Stone(lot9) # Lot 9 is stone.
      Assumed: -
    assistant: |
      Thought: Couch means the same as sofa.
      Logic: Couch(x) <-> Sofa(x)
  - user: |
      Facts: left_out_all_winter(bike)
      Terms: left_out_all_winter(x), rusty(x), squeaks(x)
      Loose ends: left_out_all_winter(x), rusty(x)
      Claim: squeaks(bike)
      Assumed: -
    assistant: |
      Thought: What is left out all winter rusts.
      Logic: left_out_all_winter(x) -> rusty(x)
  - user: |
      Facts: Diver(ute); ~Novice(ute)
      Terms: Diver(x), BraveSwimmer(x), Novice(x), Trains(x), Fit(x), CourageousSwimmer(x), Licensed(x)
      Loose ends: Fit(x), CourageousSwimmer(x)
      Claim: Licensed(ute)
      Assumed: Trains(x) -> Fit(x)
    assistant: |
      Thought: Courageous swimmer means the same as brave swimmer.
      Logic: CourageousSwimmer(x) <-> BraveSwimmer(x)
  - user: |
      Facts: Trout(spot)
      Terms: Trout(x), Furry(x)
      Loose ends: Trout(x), Furry(x)
      Claim: Furry(spot)
      Assumed: -
    assistant: |
      Thought: No trout is furry.
      Logic: Trout(x) -> ~Furry(x)
  - user: |
      Facts: -
      Terms: Cobbler(x), Worn(x), Mends(x, y), Paid(x), Repairs(x, y), Volunteer(x)
      Loose ends: Worn(x), Repairs(x, y)
      Claim: Volunteer(ivo) # Ivo is a volunteer.
      Assumed: -
    assistant: |
      Thought: Repairs means the same as mends.
      Logic: Repairs(x, y) <-> Mends(x, y)
user: |
  Facts: {{facts}}
  Terms: {{terms}}
  Loose ends: {{loose_ends}}
  Claim: {{claim}}
  Assumed: {{assumed}}
