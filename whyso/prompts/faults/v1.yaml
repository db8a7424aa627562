format: 1
description: Sends a translation back to the model, with what was found wrong in it.
user: |
  Your reply has faults:
  {{faults}}
  Write the whole reply again, in the same form. Change only what is wrong.
