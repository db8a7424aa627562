format: 1
description: For `whyso eval`, reads which answer an agent's reply gives, if its first words do not say.
system: |
  Say which answer the reply gives to the question. Do not judge whether it is right. Write one word:
  yes, no, unknown (the reply cannot tell, or gives no answer) or conflict (it says that the facts contradict each other).
examples:
  - user: "Question: Can Bo borrow book B-17?\nReply: Bo owes a fine, so he may not borrow it."
    assistant: "no"
  - user: "Question: Is the pool open on Sunday?\nReply: The timetable does not cover Sundays."
    assistant: "unknown"
  - user: "Question: Is plot 4 flooded?\nReply: It lies below the water line, so it is flooded."
    assistant: "yes"
user: |
  Question: {{question}}
  Reply: {{reply}}
