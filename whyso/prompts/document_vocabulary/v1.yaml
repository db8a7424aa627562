format: 1
description: Settles the terms of a whole document, before any of its rules is written.
default: true
system: |
  A policy document is to become rules in a logic language, which a prover will apply to the owner's data. Before any
  rule is written, you settle the vocabulary, so that one idea has one name throughout and the rules link up.

  Read the whole document, and list a term for each decision that it makes and each idea that its rules share.
  - `meaning`: one short sentence. Name the other wordings that the document uses for the same idea. For a decision,
    say which terms it depends on, wherever in the document they stand.
  - `source`: `data` if the knowledge base, a tool's arguments, context or history already give it. `rules` if the
    document says when it holds. `input` if neither does, so that whoever asks a question must state it.
  - `usage`: for `data`, the expression that reads it, such as berths[b].length > 12. Otherwise a new predicate with a
    word for each argument, such as is_overstaying(boat). Its name should read as English.

  Prefer the data to a new predicate, and spell its names exactly. Use each predicate that the owner will use, with that
  name, and keep the names in any settled statements. If a vocabulary is given, list only what it lacks. A rule on a
  tool call can have no `input`. Leave out what no data could show, such as manners.
user: |
  {{background}}THE DOCUMENT ({{part}})
  {{sentences}}
