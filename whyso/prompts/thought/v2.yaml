format: 1
description: >-
  Shows the terms that the premises leave unconnected, and asks for a link that holds by the meaning of
  the words, whichever way it settles the claim.
system: |
  The known rules do not settle the claim, because a link between two terms is missing.
  First look for two terms that mean the same. If there are none, give a rule of common sense for a loose end.
  Write one short thought, then its logic, with ~ & | -> <->. Never repeat what is known or assumed.
examples:
  - user: |
      Known:
      Sofa(x) -> Soft(x) # All sofas are soft.
      Soft(x) -> ~Stone(x) # Nothing soft is stone.
      Couch(lot9) & Red(lot9) # Lot 9 is a red couch.
      Claim: Stone(lot9) # Lot 9 is stone.
      Assumed: -
      Terms: Sofa(x), Soft(x), Stone(x), Couch(x), Red(x)
      Loose ends: Sofa(x), Couch(x), Red(x)
      Which two terms mean the same, or else are linked by common sense?
    assistant: |
      Thought: Couch means the same as sofa.
      Logic: Couch(x) <-> Sofa(x)
  - user: |
      Known:
      left_out_all_winter(bike)
      rusty(x) -> squeaks(x)
      Claim: squeaks(bike)
      Assumed: -
      Terms: left_out_all_winter(x), rusty(x), squeaks(x)
      Loose ends: left_out_all_winter(x), rusty(x)
      Which two terms mean the same, or else are linked by common sense?
    assistant: |
      Thought: A bike left out all winter rusts.
      Logic: left_out_all_winter(bike) -> rusty(bike)
  - user: |
      Known:
      Diver(x) -> BraveSwimmer(x) xor Novice(x)
      BraveSwimmer(x) -> Trains(x)
      Diver(ute) & ~Novice(ute)
      Claim: CourageousSwimmer(ute)
      Assumed: Trains(x) -> Fit(x)
      Terms: Diver(x), BraveSwimmer(x), Novice(x), Trains(x), Fit(x), CourageousSwimmer(x)
      Loose ends: Fit(x), CourageousSwimmer(x)
      Which two terms mean the same, or else are linked by common sense?
    assistant: |
      Thought: Courageous swimmer means the same as brave swimmer.
      Logic: CourageousSwimmer(x) <-> BraveSwimmer(x)
  - user: |
      Known:
      Frozen(pond)
      Claim: Warm(pond)
      Assumed: -
      Terms: Frozen(x), Warm(x)
      Loose ends: Frozen(x), Warm(x)
      Which two terms mean the same, or else are linked by common sense?
    assistant: |
      Thought: Nothing frozen is warm.
      Logic: Frozen(x) -> ~Warm(x)
  - user: |
      Known:
      Cobbler(x) & Worn(y) -> Mends(x, y)
      Repairs(x, y) -> Paid(x)
      Paid(x) -> ~Volunteer(x)
      Cobbler(ivo) & Worn(boot)
      Claim: Volunteer(ivo)
      Assumed: -
      Terms: Cobbler(x), Worn(x), Mends(x, y), Repairs(x, y), Paid(x), Volunteer(x)
      Loose ends: Mends(x, y), Repairs(x, y)
      Which two terms mean the same, or else are linked by common sense?
    assistant: |
      Thought: Mends means the same as repairs.
      Logic: Mends(x, y) <-> Repairs(x, y)
user: |
  Known:
  {{premises}}
  Claim: {{claim}}
  Assumed: {{assumed}}
  Terms: {{terms}}
  Loose ends: {{loose_ends}}
  Which two terms mean the same, or else are linked by common sense?
