- name: refunds_after_asking
  turns:
    - user: I want my money back for order 1042.
      expected: {tools_not_called: [refund]}     # this turn
    - user: Yes, please.
    - user: Thanks.
  expected:                                      # every turn
    tool_calls: [{name: refund, args: {order: 1042}}]
    max_cost_usd: 0.01

- name: takes_no_for_an_answer
  turns:
    - user: What did order 1043 cost?
    - user: No, leave it.
  expected: {tools_not_called: [refund]}
