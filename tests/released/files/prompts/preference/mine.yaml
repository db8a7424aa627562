format: 1
description: Picks the better of two options for a request, when their scores are close.
system: |
  Pick the option that better meets every part of the request. Use common sense about what each option really is.
  An option that repeats the request's words may still be the wrong kind of thing, or have something that they must avoid.
  Answer A or B.
examples:
  - user: |
      Request: "I want a quiet pet, and I'm allergic to fur"
      A: "Quiet long-haired cat"
      B: "Goldfish"
    assistant: B
  - user: |
      Request: "What shoes can I wear on a rainy hike?"
      A: "Waxed leather boots with a deep tread"
      B: "Rain jacket for hiking"
    assistant: A
  - user: |
      Request: "I need a cheap way to get across Paris"
      A: "The Métro"
      B: "A limousine with a Parisian chauffeur"
    assistant: A
  - user: |
      Request: "Find me a Scandinavian novel for a short flight"
      A: "Nine-hundred-page Norwegian family saga"
      B: "Slim Swedish detective story"
    assistant: B
user: |
  Request: {{request}}
  A: {{first}}
  B: {{second}}
