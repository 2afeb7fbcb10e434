# yaml-language-server: $schema=../../schemas/cases.json
cases:
  - name: finds_the_order
    input: Where is order 1042?
    expected:
      tools_called: [find_order]
      output_contains: [shipped]

  - name: explains_returns
    input: Can I send something back?
    expected:
      output_contains: [30 days]
    # A judge can check that the answer makes these points, in any words. The embedded one downloads its model once.
    # gold:
    #   - Items can be returned for 30 days.
    #   - The money is refunded to the card.
