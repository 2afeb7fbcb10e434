"""An agent in this process, called by the rules of the engine's Python worker."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from . import _engine
from ._callables import Awaiter, engine_module, load
from .config import EvaldeckConfig
from .errors import InvalidError
from .trace import Trace


class Agent:
    def __init__(self, function: Callable[..., Any] | None, config: EvaldeckConfig, awaiter: Awaiter) -> None:
        """With no `function`, it is the config's agent."""
        named = config.agent
        self.handle: Callable[[dict[str, Any]], dict[str, Any]]
        if function is None:
            if not named.module:
                raise InvalidError(
                    "there is no Python agent to test\n  help: pass `agent_func`, or name a `module` and a `function` "
                    "under `agent` in the config; assize.run() also tests commands, URLs and models"
                )
            function = load(named.module, named.function, named.class_name, config._root())
            if (named.framework or "").lower() == "langchain":
                runnable = engine_module("langchain").runnable(function, awaiter.finish)
                self.handle = lambda turn: runnable(turn | {"body": None})
                return
            if named.framework or not callable(function):
                raise InvalidError("the config's agent is neither a function nor of the framework `langchain`")
        blocking = awaiter.blocking(function)

        def keeping_trace(*args: Any, **kwargs: Any) -> Any:
            answer = blocking(*args, **kwargs)
            return {"output": answer.output, "trace": answer} if isinstance(answer, Trace) else answer

        keeping_trace.__signature__ = blocking.__signature__  # type: ignore[attr-defined]
        self.handle = engine_module("worker").agent(keeping_trace)

    def answer(self, request: dict[str, Any]) -> tuple[Trace, dict[str, Any]]:
        """The answer as a trace, and as the engine reads it."""
        began = time.monotonic()
        answer = self.handle(request)
        if isinstance(trace := answer.get("trace"), Trace):
            answer = answer | {"trace": trace.to_dict()}
        else:
            answer = _engine.read("answer", answer)
            trace = Trace.from_dict(answer["trace"] | {"input": request["input"], "output": answer["output"]})
        if trace.duration_ms is None:
            trace.duration_ms = 1000 * (time.monotonic() - began)
        return trace, answer
