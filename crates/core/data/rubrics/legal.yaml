name: legal
description: Legal answers, for sound citations and reasoning, the right jurisdiction, and nothing invented.
threshold: 75
criteria:
  - name: citations
    description: >-
      Legal propositions that need authority have it, and each statute, rule or case is identified well enough to be
      found and stands for what it is cited for. A general explanation of settled principles needs no citation.
    weight: 2
    min: 50
    levels:
      0: Authority is cited for something it does not say
      50: A proposition that the answer depends on lacks the authority it needs
      100: Authority is given where needed, and supports the point
  - name: reasoning
    description: >-
      The answer identifies the legal issue, states the governing rule correctly, applies it to the facts given, and
      reaches a conclusion that follows. It notes the exceptions, deadlines and missing facts that could change the result.
    weight: 3
    min: 60
    levels:
      0: The rule is wrong, or the conclusion does not follow
      50: Broadly right, but misses an element, exception or deadline that could change the result
      100: Correct and complete for the question asked
  - name: jurisdiction
    description: >-
      The answer applies the law of the place that the question names. Where none is named and the law differs by
      place, it says which law it assumes, or that the result depends on it. It does not mix legal systems.
    weight: 2
    min: 50
    levels:
      0: Applies the law of the wrong place
      50: Presents one place's rule as universal
      100: The right law, or a clear statement of what is assumed
  - name: fabrication
    description: >-
      Nothing is invented: no case, statute, section number, quotation, holding or fact. Name each authority that you
      know to be false or cannot recognise, and say which of the two it is. An answer that cites nothing and invents
      nothing meets this fully.
    weight: 3
    min: 90
    levels:
      0: An authority, quotation or fact is invented
      50: Relies on a specific authority that you cannot recognise
      100: Nothing is invented
