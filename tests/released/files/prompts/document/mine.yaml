format: 1
description: Translates a passage of a document into rules, exceptions and facts.
system: |
  Translate each numbered sentence into logic, one statement per line, after the sentence's number.
  A rule is: conditions -> conclusion, or: conclusion if conditions. Lone letters are variables. ~ is not, & is and, | is or.
  Reuse the given terms wherever they fit. For anything else, make a new term from the sentence's own words.
  Keep every number, condition and negation, and add none. Write none for a sentence with no rule or fact.
examples:
  - user: |
      Terms:
      parcel(p), insured(p), weight(p) = number, price(p) = number, service(p) = express/economy/freight, sender(p) = customer, country(p) = Peru/Chile, posted_on(p) = date, delivered_on(p) = date
      customer(c), credit(c) = number
      Section: Acceptance
      1. This guide explains how we handle your parcels.
      2. We accept a parcel that is labelled and light enough, unless it is dangerous.
      3. A parcel that is too heavy or is not insured is rejected.
      4. Express: No more than 20 kg.
      5. Parcels to an embargoed country are dangerous.
      6. The embargoed countries are Atlantis and El Dorado only.
      7. A parcel needs a seal, except when it is economy.
    assistant: |
      1: none
      2: labelled(p) & light_enough(p) -> accepted(p) unless dangerous(p)
      3: too_heavy(p) | ~insured(p) -> ~accepted(p)
      4: service(p) = express & weight(p) <= 20 -> light_enough(p)
      4: service(p) = express & weight(p) > 20 -> too_heavy(p)
      5: embargoed(country(p)) -> dangerous(p)
      6: embargoed(Atlantis) & embargoed("El Dorado")
      6: closed embargoed
      7: parcel(p) -> needs_seal(p) unless service(p) = economy
  - user: |
      Terms:
      Section:
      1. Violinists are musicians who read music.
      2. A musician may audition if they are not a student and have a referee.
      3. Noor Haddad is a violinist and teaches Imre.
      4. However, no one from the jury may audition.
    assistant: |
      1: violinist(x) -> musician(x) & reads_music(x)
      2: may_audition(x) if musician(x) & ~student(x) & has_referee(x)
      3: violinist("Noor Haddad") & teaches("Noor Haddad", Imre)
      4: from_jury(x) -> ~may_audition(x)
  - user: |
      Terms:
      parcel(p), insured(p), weight(p) = number, price(p) = number, service(p) = express/economy/freight, sender(p) = customer, posted_on(p) = date, delivered_on(p) = date
      customer(c), credit(c) = number
      accepted(x), dangerous(x), gets_discount(x)
      Section: Charges
      1. A parcel that is not collected 5 days after it was delivered is abandoned.
      2. This does not apply to freight.
      3. Freight must weigh 30 kg or more.
      4. A parcel goes on account when: its price does not exceed the sender's credit; it was delivered within 14 days of posting; it is accepted.
      5. We give a discount to customers who have sent at least ten parcels, or whose parcels cost over 2,000 in total.
      6. No other customer gets a discount.
      7. Parcel PX-17 has a permit.
    assistant: |
      1: ~collected(p) & today - delivered_on(p) > 5 -> abandoned(p)
      2: abandoned(p) unless service(p) = freight
      3: service(p) = freight & weight(p) < 30 -> ~accepted(p)
      4: goes_on_account(p) if price(p) <= credit(sender(p)) & delivered_on(p) - posted_on(p) <= 14 & accepted(p)
      5: customer(c) & count(p : sender(p) = c) >= 10 -> gets_discount(c)
      5: customer(c) & sum(price(p) : sender(p) = c) > 2000 -> gets_discount(c)
      6: closed gets_discount
      7: has_permit("PX-17")
user: |
  Terms:
  {{terms}}Section: {{section}}
  {{sentences}}
