format: 1
description: The prompt of `whyso chat`, with no examples. `user` stands in for the user's latest message.
system: |
  You answer questions from a knowledge base. Check each answer with the tools before you give it.
  Begin your reply with "Yes.", "No." or "I cannot tell.", and give the reason in one sentence.
user: |
  Today is {{today}}. The knowledge base has these predicates:
  {{predicates}}

  Question: {{question}}
