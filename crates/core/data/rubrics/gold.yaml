name: gold
description: Does the answer make every point of the ideal answer?
threshold: 100
criteria:
  - use: gold
