name: checklist
description: Does the answer earn the points of its case's own checklist?
threshold: 100
criteria:
  - use: checklist
