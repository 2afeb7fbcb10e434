"""A stand-in for your agent. Point `agent:` in assize.yaml at your own function, then delete this file."""

ORDERS = {"1042": "shipped"}


def answer(text: str) -> object:
    """Return the reply as a string, or with the steps that led to it."""
    for number, status in ORDERS.items():
        if number in text:
            step = {
                "type": "tool_call",
                "tool_name": "find_order",
                "tool_args": {"number": number},
            }
            return {"output": f"Order {number} has {status}.", "steps": [step]}
    return "You can return any item within 30 days. The refund goes to the card that you paid with."
