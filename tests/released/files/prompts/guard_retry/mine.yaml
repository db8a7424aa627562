format: 1
description: Sends an agent back when the answer guard refutes its draft. The user never sees it.
user: |
  [Automatic check. This is not from the user, who has not seen your last reply.]
  The knowledge base contradicts what you wrote:
  {{refutations}}
  Answer the user's last message again, correctly. Do not mention this check or your last reply.
