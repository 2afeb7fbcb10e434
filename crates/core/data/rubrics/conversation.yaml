name: conversation
description: Over the whole conversation, did the assistant reach the user's goal, by its rules and with the right tools?
scale: pass_fail
criteria:
  - use: goal
  - use: rules
  - use: tool_use
  - use: grounding
  - use: memory
