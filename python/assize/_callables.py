"""Running the user's callables, plain or async, beside the thread that waits for the engine."""

from __future__ import annotations

import asyncio
import contextvars
import functools
import inspect
import os
import queue
import sys
import threading
import types
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from . import _native

T = TypeVar("T")

IDLE_SECONDS = 30


class Threads:
    """Runs each task at once. Its threads are daemons, so a call that hangs cannot keep Python from exiting."""

    def __init__(self) -> None:
        self.tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.idle = threading.Semaphore(0)

    def submit(self, function: Callable[..., T], *args: Any) -> Future[T]:
        future: Future[T] = Future()
        context = contextvars.copy_context()

        def task() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(context.run(function, *args))
                except BaseException as error:
                    future.set_exception(error)

        if not self.idle.acquire(blocking=False):
            threading.Thread(target=self.work, name="assize", daemon=True).start()
        self.tasks.put(task)
        return future

    def work(self) -> None:
        while True:
            try:
                self.tasks.get(timeout=IDLE_SECONDS)()
                self.idle.release()
            except queue.Empty:
                if self.idle.acquire(blocking=False):
                    return


THREADS = Threads()


async def in_thread(function: Callable[..., T], *args: Any) -> T:
    """As `asyncio.to_thread`, whose few threads would limit how many calls are in flight."""
    return await asyncio.wrap_future(THREADS.submit(function, *args))


@functools.cache
def engine_module(name: str) -> Any:
    """Source that the engine runs in worker processes, so that a function is called by the same rules in this one."""
    module = types.ModuleType(f"assize.{name}")
    exec(compile({"worker": _native.WORKER, "langchain": _native.LANGCHAIN}[name], f"<{name}>", "exec"), vars(module))
    return module


def describe(error: BaseException) -> str:
    return str(engine_module("worker").describe(error))


def load(module: str, function: str | None, class_name: str | None = None, folder: str = ".") -> Any:
    """A function of the project in `folder`."""
    if (root := os.path.abspath(folder)) not in sys.path:
        sys.path.append(root)
    return engine_module("worker").load({"module": module, "class_name": class_name, "function": function})


_starting = threading.Lock()


@functools.cache
def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="assize-loop", daemon=True).start()
    return loop


class Awaiter:
    """Lets threads await. It uses the caller's loop where there is one, since a client is bound to its loop."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self.loop = loop
        self.running: set[Future[Any]] = set()

    def finish(self, value: Any) -> Any:
        """The result of a call, whether it was plain, async or streamed."""
        result = value
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            with _starting:
                loop = self.loop or _start_loop()
            future = asyncio.run_coroutine_threadsafe(engine_module("worker").Loop.settle(value), loop)
            self.running.add(future)
            try:
                result, error = future.result()
            finally:
                future.cancel()
                self.running.discard(future)
            if error is not None:
                raise error
        return "".join(map(str, result)) if inspect.isgenerator(result) else result

    def blocking(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function` as a plain one with the same signature."""

        def call(*args: Any, **kwargs: Any) -> Any:
            return self.finish(function(*args, **kwargs))

        call.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        return call

    def cancel(self) -> None:
        for future in list(self.running):
            future.cancel()


def wait_for(work: Awaitable[T]) -> T:
    """Awaits `work` from plain code, also where this thread's own loop is running, as in a notebook."""
    result: T = Awaiter().finish(work)
    return result
