format: 1
description: Asks a hosted model to begin with given text. The embedded model has that text written for it.
user: |
  {{message}}

  Begin your reply with exactly this text, and continue it:
  {{start}}
