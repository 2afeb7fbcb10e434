name: is_frugal
input: Can you help?
graders:
  - {type: custom, module: my_agent, function: frugal}
