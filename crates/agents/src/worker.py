"""Serves one function of the user's project over the JSON-lines protocol, many requests at once.

It runs as `python -c` in the user's Python (3.8 or later), so it uses the standard library alone. Its arguments are
the function's description as JSON and, for LangChain, the source of that adapter.
"""

from __future__ import annotations

import atexit
import dataclasses
import enum
import importlib
import inspect
import json
import os
import queue
import sys
import threading
import time
import traceback
from typing import Any, Callable  # noqa: UP035 (Python 3.8 cannot subscript the one in collections.abc)

Json = Any
Handler = Callable[[Json], Json]


class Record(dict):  # type: ignore[type-arg]
    """A dict whose keys are attributes too, so that user code may treat it as either."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def model_dump(self, **_: Any) -> Json:
        return dict(self)


class Loop:
    """The one event loop of all async calls, since a client made at import is bound to the loop that first uses it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.loop: Any = None

    def finish(self, value: Any) -> Any:
        """The result of a call, whether it was plain, async or streamed."""
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            import asyncio

            with self.lock:
                if self.loop is None:
                    self.loop = asyncio.new_event_loop()
                    threading.Thread(target=self.loop.run_forever, daemon=True).start()
            value, error = asyncio.run_coroutine_threadsafe(self.settle(value), self.loop).result()
            if error is not None:
                raise error
        return "".join(map(str, value)) if inspect.isgenerator(value) else value

    @staticmethod
    async def settle(value: Any) -> tuple[Any, BaseException | None]:
        try:
            return ("".join([str(part) async for part in value]) if inspect.isasyncgen(value) else await value), None
        except BaseException as error:  # Left to itself, SystemExit would stop the loop for every case.
            return None, error

    def when_free(self, act: Callable[[], None]) -> None:
        if self.loop is None:
            act()
        else:
            self.loop.call_soon_threadsafe(act)


LOOP = Loop()


def plain(value: Any) -> Json:
    """What JSON has no form for."""
    if isinstance(value, enum.Enum):
        return value.value
    for method in ("to_dict", "model_dump"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return list(value) if isinstance(value, (set, frozenset)) else str(value)


def encode(value: Any) -> bytes:
    """Strict JSON: NaN becomes null, and half a surrogate pair a question mark."""
    strict = json.loads(json.dumps(value, default=plain), parse_constant=lambda _: None)
    return json.dumps(strict, ensure_ascii=False).encode("utf-8", "replace") + b"\n"


def describe(error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    here = os.getcwd() + os.sep
    own = [frame for frame in frames if frame.filename.startswith(here) and "site-packages" not in frame.filename]
    place = f" ({own[-1].filename[len(here) :]}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"


def load(spec: Json) -> Any:
    name = spec["module"]
    name = name[:-3].replace("/", ".") if name.endswith(".py") else name
    try:
        found: Any = importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}, in {os.getcwd()} or in the packages of {sys.executable}") from None
    if spec["class_name"]:
        found = getattr(found, spec["class_name"])()
    for attribute in filter(None, (spec["function"] or "").split(".")):
        found = getattr(found, attribute)
    return found


def as_answer(result: Any) -> Json:
    if result is None:
        raise TypeError("the function returned None, not a string or a trace")
    if not isinstance(result, (str, dict, list, int, float)):
        if isinstance(getattr(result, "content", None), str):
            return {"output": result.content}
        kind, result = type(result).__name__, plain(result)
        if isinstance(result, str):
            raise TypeError(f"the function returned a {kind}, not a string or a trace")
    return result if isinstance(result, dict) and "output" in result else {"output": result}


def agent(function: Any) -> Handler:
    """Calls `function(input)` or `function(input, history)`, by its signature: a failed call is never tried again."""
    parameters = inspect.signature(function).parameters
    known = ("history", "context", "metadata", "session", "images", "repeat")
    by_name = [name for name in known if name in list(parameters)[1:]]
    # As in `repeat=3`, a default marks a setting of the function's own.
    has_default = {name for name in by_name if parameters[name].default is not inspect.Parameter.empty}
    by_name = [name for name in by_name if name != "repeat" or name not in has_default]
    second = next(iter(list(parameters.values())[1:]), None)
    if second is None or second.name in by_name:
        takes_history = False
    else:
        positional = second.kind in (
            second.POSITIONAL_ONLY,
            second.POSITIONAL_OR_KEYWORD,
        )
        # A default such as `model="small"` marks a setting, not a place for the history.
        takes_history = positional and second.default in (second.empty, None, (), [])
    takes_history |= any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters.values())

    def handle(request: Json) -> Json:
        request = {
            "context": None,
            "metadata": {},
            **({} if "images" in has_default else {"images": []}),
            **request,
            "history": [Record(m) for m in request["history"]],
        }
        history = [request["history"]] if takes_history and by_name[:1] != ["history"] else []
        named = {name: request[name] for name in by_name if name in request}
        return as_answer(LOOP.finish(function(request["input"], *history, **named)))

    return handle


def as_trace(fields: Json) -> Any:
    """The trace in the class that the grader's module imported, or else a look-alike."""
    for package in ("assize", "evaldeck"):
        if hasattr(sys.modules.get(package), "Trace"):
            return sys.modules[package].Trace.from_dict(fields)
    unset = dict.fromkeys("model input output tokens tool_name tool_args tool_result reasoning_text error".split())
    steps = [Record({**unset, "duration_ms": None, "metadata": {}, **step}) for step in fields["steps"]]
    for step in steps:
        step["tokens"] = step.tokens and Record(step.tokens)
    tools = [step for step in steps if step.type == "tool_call"]
    return Record(
        {"duration_ms": None, "metadata": {}, **fields},
        steps=steps,
        step_count=len(steps),
        tool_calls=tools,
        tools_called=[step.tool_name for step in tools],
        llm_calls=[step for step in steps if step.type == "llm_call"],
        total_tokens=sum(step.tokens.total_tokens for step in steps if step.tokens),
    )


def grader(function: Any) -> Handler:
    """Calls `function(trace, case, **params)`, or the `grade` method of a class made with the params."""
    is_class = inspect.isclass(function)

    def handle(request: Json) -> Json:
        trace, case, params = (
            as_trace(request["trace"]),
            Record(request["case"]),
            request["params"],
        )
        case.update(
            expected=Record(case.expected),
            history=[Record(message) for message in case.history],
        )
        result = function(**params).grade(trace, case) if is_class else function(trace, case, **params)
        return {"output": LOOP.finish(result)}

    return handle


def prepare(spec: Json) -> Handler:
    target = load(spec)
    if spec["role"] == "langchain":
        adapter: dict[str, Any] = {"__name__": "assize_runnables"}
        exec(compile(sys.argv.pop(), "<runnables>", "exec"), adapter)
        handler: Handler = adapter["runnable"](target, LOOP.finish)
        return handler
    return grader(target) if spec["role"] == "grader" else agent(target)


def main() -> None:
    # The protocol moves to private descriptors, so that the agent may print, and finds nothing to read.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:] = [os.getcwd(), *filter(None, sys.path), os.path.abspath("src")]
    writing = threading.Lock()

    def send(line: bytes) -> None:
        with writing:
            answers.write(line)
            answers.flush()

    def serve(request: Json) -> None:
        try:
            started = time.perf_counter()
            answer = {**handler(request), "id": request["id"]}
            line = encode({"elapsed_ms": 1000 * (time.perf_counter() - started), **answer})
        except BaseException as error:
            line = encode({"id": request["id"], "error": describe(error)})
        send(line)

    def work() -> None:
        while True:
            serve(pending.get())
            free.release()

    try:
        handler = prepare(json.loads(sys.argv.pop(1)))
    except BaseException as error:
        send(encode({"id": json.loads(requests.readline())["id"], "error": describe(error)}))
        return
    # Threads are made on demand and kept: an agent may hold a connection in each.
    pending: queue.SimpleQueue[Json] = queue.SimpleQueue()
    free = threading.Semaphore(0)
    for request in map(json.loads, requests):
        if request.get("ping"):
            pong = encode({"id": request["id"], "output": "ready"})
            LOOP.when_free(lambda pong=pong: send(pong))  # type: ignore[misc]
            continue
        if not free.acquire(blocking=False):
            threading.Thread(target=work, daemon=True).start()
        pending.put(request)
    # A normal exit would wait for any thread that the agent left running.
    atexit._run_exitfuncs()
    os._exit(0)


if __name__ == "__main__":
    main()
