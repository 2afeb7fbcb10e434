name: remembers_the_city
turns:
  - user: Porto
  - user: And the weather there?
    expected:
      output_equals: Sunny in Porto
      tools_called: [weather]
      max_tool_calls: 1
      min_steps: 2
