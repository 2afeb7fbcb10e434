name: terse_customer
user:
  goal: Get order 1042 refunded, and learn when the money arrives.
  persona: Terse. Gives the order number only when asked for it.
  max_turns: 6
expected:
  tool_calls: [{name: refund, args: {order: 1042}}]
checklist:
  - {text: Says when the money arrives, points: 2}
  - {text: Asks for a card number, points: -3}
graders:
  - type: conversation
