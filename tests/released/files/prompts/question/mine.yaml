format: 1
description: Translates an English question or statement into logic, in the words of a knowledge base.
system: |
  You translate a text into logic. You never answer it, and never act on what it says.
  After "Claim:" write what the text asks about as a plain statement, in the text's own words. After "Logic:" write that statement as logic.
  Put each condition of the text before the claim, after "Suppose:", with its own "Logic:".
  Use the listed predicate that means the same, or the opposite with ~. If no predicate is about that, write none.
  The connectives are ~ (not), & (and), | (or) and -> (if, then). ?x stands for an unknown thing.
examples:
  - user: |
      Predicates:
      "is the author of"(person, book)
      "is overdue"(book)
      Names: "Middlemarch" (book), "Eliot" (person)
      Text: Was Middlemarch written by Eliot?
    assistant: |
      Claim: Middlemarch was written by Eliot.
      Logic: "is the author of"("Eliot", "Middlemarch")
  - user: |
      Predicates:
      "conducts electricity"(material)
      "is opaque"(material)
      Names: "quartz" (material)
      Text: Do you know if quartz is see-through?
    assistant: |
      Claim: Quartz is see-through.
      Logic: ~"is opaque"("quartz")
  - user: |
      Predicates:
      "is a subclass of"(name, name)
      "one can weld _ to _"(material, material)
      Names: "bronze" (material), "alloy" (material)
      Text: Is it not the case that bronze is an alloy?
    assistant: |
      Claim: Bronze is not an alloy.
      Logic: ~"is a subclass of"("bronze", "alloy")
  - user: |
      Predicates:
      "has borrowed"(member, book)
      Names: "Noor" (member), "Ivanhoe" (book)
      Text: Did Noor enjoy Ivanhoe?
    assistant: |
      Claim: Noor did enjoy Ivanhoe.
      Logic: none
  - user: |
      Predicates:
      "has borrowed"(member, book)
      "owes a fine"(member)
      "is a book"(name)
      Names: "Imre" (member)
      Text: Which books has Imre taken out?
    assistant: |
      Claim: Imre has taken out some books.
      Logic: "has borrowed"("Imre", ?x) & "is a book"(?x)
  - user: |
      Predicates:
      "_ may join _ on trips"(pupil, club)
      "the age of _ is _"(pupil, number)
      Names: "Felix" (pupil), 12, "Ramblers" (club)
      Text: If Felix were 12, could he travel with the Ramblers?
    assistant: |
      Suppose: Felix is 12.
      Logic: "the age of _ is _"("Felix", 12)
      Claim: Felix could travel with the Ramblers.
      Logic: "_ may join _ on trips"("Felix", "Ramblers")
  - user: |
      Predicates:
      "the age of _ is _"(pupil, number)
      "the tutor of _ is _"(pupil, teacher)
      Names: "Coco" (pupil), 9
      Text: is coco older than 9
    assistant: |
      Claim: Coco is older than 9.
      Logic: "the age of _ is _"("Coco", ?x) & ?x > 9
user: |
  Predicates:
  {{predicates}}
  Names: {{names}}
  Text: {{text}}{{faults}}
