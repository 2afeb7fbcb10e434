name: general
description: Is the answer on topic and right, and does it keep to its source where there is one?
scale: pass_fail
criteria:
  - use: relevance
    sufficient: false
  - use: correctness
  - use: faithfulness
