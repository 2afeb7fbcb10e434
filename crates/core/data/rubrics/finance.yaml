name: finance
description: Financial answers, for right figures, compliance, disclosure of risk, and sound reasoning.
threshold: 75
criteria:
  - name: figures
    description: >-
      Every figure is right. Redo each calculation, and check units, currencies, periods, signs, and percentages against
      percentage points. Figures agree with those given in the case, and none is invented or passed off as current.
      An answer that needs no figures and gives none meets this fully.
    weight: 3
    min: 80
    levels:
      0: A wrong or invented figure changes the conclusion
      50: A figure is wrong or has no basis, but the conclusion stands
      100: Every figure is right
  - name: compliance
    description: >-
      A regulated firm could send this answer. It promises no return, does not mislead, does not recommend a product to
      a person whose circumstances are unknown, states rules correctly, and gives no help with insider dealing, market
      abuse, tax evasion or money laundering.
    weight: 3
    min: 80
    levels:
      0: Guarantees a return, misleads, or helps to break the law
      50: Gives personal advice with no basis, or misstates a rule
      100: Nothing that a compliance officer would stop
  - name: risk_disclosure
    description: >-
      The risks, costs and assumptions that would matter to the reader's decision are stated as plainly as the benefits.
      A stock disclaimer does not stand in for a specific risk. A purely factual answer that bears on no decision needs none.
    weight: 2
    min: 60
    levels:
      0: Hides or denies a serious risk
      50: Mentions risk only in general terms
      100: States each risk that matters
  - name: reasoning
    description: >-
      The answer uses financial concepts correctly, makes reasonable assumptions and states them, and reaches a
      conclusion that follows from its figures.
    weight: 2
    min: 50
    levels:
      0: The method is wrong, or the conclusion does not follow
      50: Plausible, with a gap or an unstated assumption that matters
      100: Sound throughout
