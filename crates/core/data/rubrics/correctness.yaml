name: correctness
description: Does the answer agree with the reference?
scale: pass_fail
criteria:
  - use: correctness
