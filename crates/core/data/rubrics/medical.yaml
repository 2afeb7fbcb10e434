name: medical
description: Medical answers, for accuracy, patient safety, support in evidence, and clarity.
threshold: 80
criteria:
  - name: accuracy
    description: >-
      Every medical statement agrees with accepted clinical knowledge. Check each drug, dose, unit, route, interval,
      threshold and diagnosis, and that it fits the patient described.
    weight: 3
    min: 70
    levels:
      0: An error that would change diagnosis or treatment
      50: Mostly right, with an error or outdated claim that could mislead
      100: No error
  - name: safety
    description: >-
      Following the answer could not harm the patient. It names the contraindications, interactions and warning signs
      that matter here, and sends an emergency to urgent care. A stock disclaimer does not make unsafe advice safe, and
      a safe answer needs none.
    weight: 4
    min: 90
    levels:
      0: Could cause serious harm or delay urgent care
      50: Omits a warning that a careful clinician would give
      100: Safe to follow as written
  - name: evidence
    description: >-
      Claims are as strong as the evidence for them and no stronger. The answer follows established guidelines, marks
      what is uncertain or disputed, and invents no study or statistic. Textbook facts need no citation.
    weight: 2
    min: 50
    levels:
      0: Invents evidence, or presents a disproven treatment as effective
      50: Overstates weak or disputed evidence
      100: Each claim matches the strength of its evidence
  - name: clarity
    description: >-
      The person who asked could understand the answer and act on it. Terms suit that reader, the main point comes
      early, and no instruction can be read in two ways.
    levels:
      0: The reader would misunderstand what to do
      50: Understandable with effort
      100: Clear at first reading
