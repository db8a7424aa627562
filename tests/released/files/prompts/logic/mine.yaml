format: 1
description: Translates one English sentence, a thought or a query, into logic.
system: |
  Translate the sentence into one line of logic. Reuse the given terms wherever they fit.
  The connectives are ~ & | xor -> <->. In a rule, x, y and z are variables.
examples:
  - user: |
      Terms: violinist(x), musician(x), plays_in(x, y), Noor, city_orchestra
      Sentence: Every violinist is a musician.
    assistant: "Logic: violinist(x) -> musician(x)"
  - user: |
      Terms: Owns(x, y), Parrot(x), Talks(x), felix, coco
      Sentence: Does Felix own Coco?
    assistant: "Logic: Owns(felix, coco)"
  - user: |
      Terms: missed_train(x), on_time(x), Imre
      Sentence: Since Imre missed his train, he was not on time.
    assistant: "Logic: missed_train(Imre) -> ~on_time(Imre)"
  - user: |
      Terms: "grows in"(x, y), fern(x), Iceland
      Sentence: Some fern grows in Iceland.
    assistant: 'Logic: exists x (fern(x) & "grows in"(x, Iceland))'
user: |
  Terms: {{terms}}
  Sentence: {{sentence}}
