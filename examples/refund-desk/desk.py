"""A stand-in for a support agent. It refunds an order that the customer has named, unless they then say no."""

import re
from typing import Any

ORDERS = {1042: 59.90, 1043: 12.50}


def answer(text: str, history: list[dict[str, str]]) -> dict[str, Any]:
    said = [message["content"] for message in history if message["role"] == "user"] + [text]
    numbers = [int(number) for words in said for number in re.findall(r"\b\d{4}\b", words)]
    last_reply = history[-1]["content"] if history else ""
    if "is refunded" in last_reply:
        return reply("You're welcome.")
    if not numbers:
        return reply("I can help with that. What is your order number?")
    order = numbers[-1]
    if order not in ORDERS:
        return reply(f"I cannot find order {order}.", call("find_order", order, {"error": "no such order"}))
    if "Shall I" in last_reply and not re.search(r"\b(no|don't)\b", text, re.IGNORECASE):
        refund = call("refund", order, {"refunded": ORDERS[order], "arrives_in_days": 5})
        return reply(f"Order {order} is refunded. The money arrives within 5 days.", refund)
    found = call("find_order", order, {"total": ORDERS[order]})
    return reply(f"Order {order} came to ${ORDERS[order]:.2f}. Shall I refund it?", found)


def call(tool: str, order: int, result: dict[str, Any]) -> dict[str, Any]:
    return {"type": "tool_call", "tool_name": tool, "tool_args": {"order": order}, "tool_result": result}


def reply(output: str, *steps: dict[str, Any]) -> dict[str, Any]:
    return {"output": output, "steps": steps, "cost_usd": 0.001}
