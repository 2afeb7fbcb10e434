name: faithfulness
description: Does the source support every claim in the answer?
scale: pass_fail
criteria:
  - use: faithfulness
