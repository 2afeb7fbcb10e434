# yaml-language-server: $schema=schemas/config.json

# The system under test. It can also be a `command`, a `url`, or a `model` with a `prompt`.
agent:
  module: example_agent
  function: answer

test_dir: tests/evals

# The judge for graders that name none. Without this it is `embedded`, which runs on this machine and needs no key.
# judge: openai

# Without these, every case must pass.
# thresholds:
#   min_pass_rate: 0.9
