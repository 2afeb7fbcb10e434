name: relevance
description: Does the answer address what was asked?
scale: [1, 3]
threshold: 2
criteria:
  - use: relevance
    levels:
      1: Does not address the input, or answers a different question
      2: Addresses only part of the input, or buries the answer in unrelated matter
      3: Addresses the input directly
