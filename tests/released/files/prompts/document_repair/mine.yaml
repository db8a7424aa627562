format: 1
description: Follows the model's translation of a passage, and asks it to correct what the checks found.
user: |
  Some of these are wrong. Translate only these sentences again, and correct the fault.
  {{faults}}
