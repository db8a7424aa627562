format: 1
description: Follows the model's draft of a document, and asks it to correct or decline what the checks found.
default: true
user: |
  The draft was loaded and checked. These faults were found:
  {{findings}}

  The checks cannot read the document, so compare each fault with it. Never drop a condition or a rule, change a number
  or invent a rule just to silence a check.
  - `declined`: each fault where the draft says what the document says, with the reason. A person will read it.
  - `edits`: each statement to change, with its number, its sentences, its whole new logic and its `because`. Empty logic deletes it.
  - `statements`: any new ones.
  - `untranslated`, `no_rule`: any further sentences that get no statement.
  Whatever you do not mention stays as it is.
