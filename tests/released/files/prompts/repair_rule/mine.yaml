format: 1
description: What an agent reads about the repair_rule tool. Only `user` is shown to it.
user: |
  Propose to accept an assumed rule into the knowledge base, or to reject it for good.
  Use it only when the user says that an assumption is right or wrong. A person must approve it.
