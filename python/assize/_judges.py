"""Any callable as a judge."""

from __future__ import annotations

import copy
import inspect
import uuid
from collections.abc import Callable, Iterable
from typing import Any

from . import _engine
from ._callables import Awaiter, describe
from ._jobs import Answer
from .errors import InvalidError

# Mistakes in the callable itself, which asking again cannot mend.
MISTAKES = (AssertionError, AttributeError, ImportError, NameError, NotImplementedError, SyntaxError, TypeError)


class Judge:
    """A judge made of a callable, plain or async, that takes a prompt and returns the model's reply.

        def ask(prompt: str) -> str:
            return gateway.complete(prompt)

        assize.judge("answers.csv", judge=assize.Judge(ask, name="gateway-2027-01"))

    If its first parameter is called `messages`, it gets chat messages in place of one text. Parameters called
    `system` and `schema` get the shared instructions and the reply's JSON Schema, which may be `None`.

    Replies are stored under `name` and reused in later runs, so change it when the model changes. With no name, and for
    a bare callable, nothing says which model answers, so each run or call asks afresh.
    """

    def __init__(self, function: Callable[..., Any], *, name: str | None = None) -> None:
        if not callable(function):
            raise TypeError(f"a judge is a name or a callable, not {type(function).__name__}")
        if name is not None and not str(name).strip():
            raise InvalidError("a judge's `name` is empty\n  help: name the model that it calls, or give no name")
        self.function = function
        # With no name, the run or call that its replies belong to.
        self._scope = uuid.uuid4().hex if name is None else None
        if name is None:
            name = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.name = f"python:{name}"
        try:
            self._parameters = list(inspect.signature(function).parameters)
        except ValueError:
            self._parameters = []

    def __repr__(self) -> str:
        return f"Judge({self.name!r})"

    def _given(self) -> dict[str, Any]:
        return {"name": self.name, "scope": self._scope}

    def _ask(self, chat: dict[str, Any], awaiter: Awaiter) -> Answer:
        named = {name: chat[name] for name in ("system", "schema") if name in self._parameters[1:]}
        parts = [("system", "" if "system" in named else chat["system"]), ("user", chat["user"])]
        messages = [{"role": role, "content": text} for role, text in parts if text]
        prompt = messages if self._parameters[:1] == ["messages"] else "\n\n".join(m["content"] for m in messages)
        try:
            reply = awaiter.finish(self.function(prompt, **named))
        except Exception as error:
            return _fault(error)
        reply = getattr(reply, "content", reply)
        if isinstance(reply, str):
            return {"value": reply}
        if isinstance(reply, dict) or hasattr(reply, "model_dump"):
            return {"value": _engine.dumps(reply)}
        return {"failed": f"the judge returned {type(reply).__name__}, not the text of a reply"}


JudgeLike = str | Judge | Callable[..., Any]


def as_judge(judge: Judge | Callable[..., Any]) -> Judge:
    """The judge for one run or call. One with no name shares its replies with no other."""
    if not isinstance(judge, Judge):
        return Judge(judge)
    if judge._scope:
        judge = copy.copy(judge)
        judge._scope = uuid.uuid4().hex
    return judge


def as_panel(given: Iterable[Judge | Callable[..., Any]]) -> list[Judge]:
    """The judges of one run. Different callables with no name, such as two lambdas, are told apart by a number."""
    panel = [as_judge(judge) for judge in given]
    taken = {judge.name: judge.function for judge in panel if not judge._scope}
    for judge in (judge for judge in panel if judge._scope):
        stem, number = judge.name, 1
        while taken.setdefault(judge.name, judge.function) != judge.function:
            number += 1
            judge.name = f"{stem}#{number}"
    return panel


def _fault(error: Exception) -> Answer:
    """What the engine should do about an exception. Clients tell their HTTP status in one of a few ways."""
    cause, response = describe(error), getattr(error, "response", None)
    told = (getattr(owner, name, None) for owner in (error, response) for name in ("status_code", "status", "code"))
    status = next((code for code in told if isinstance(code, int) and 400 <= code < 600), None)
    if status == 429:
        headers = getattr(response, "headers", None) or getattr(error, "headers", None) or {}
        wait = str(headers.get("retry-after", ""))
        return {"rate_limited": [cause, float(wait) if wait.replace(".", "", 1).isdecimal() else None]}
    if status in (401, 402, 403, 404):
        return {"stop": cause}
    if status in (400, 413, 422) or isinstance(error, MISTAKES):
        return {"failed": cause}
    return {"transient": cause}
