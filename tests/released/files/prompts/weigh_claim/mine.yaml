format: 1
description: What an agent reads about the weigh_claim tool. Only `user` is shown to it.
user: |
  Weigh a claim that verify_claim left unknown, by a vote on common sense. It is slow.
  A result of likely or unlikely is not confirmed: tell the user what was assumed.
