"""Waiting for the engine, with or without an event loop, while serving its calls to Python."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable
from typing import Any

from . import _engine, _native
from ._callables import THREADS, Awaiter, describe, in_thread

# How often Ctrl-C and the progress are looked at.
TICK = 0.05

Answer = dict[str, Any]


class Work:
    """One job of the engine. A subclass serves the calls that its kind of job makes."""

    def __init__(self) -> None:
        self.awaiter = Awaiter()

    def start(self) -> _native.Job:
        raise NotImplementedError

    def serve(self, role: str, name: str, given: Any) -> str | Callable[[], Answer]:
        """The answer as JSON, or else a function that gives it, to be run in a thread."""
        raise NotImplementedError

    def show(self, job: _native.Job, ended: bool) -> None:
        """Called at each tick, and at the end."""

    def finish(self) -> _native.Report | str:
        job = self.start()
        try:
            while not job.wait(TICK):
                self._attend(job)
                self.show(job, False)
        except BaseException:
            # The calls in flight are paid for, so they get a moment to end. A second Ctrl-C leaves at once.
            job.cancel()
            while not job.wait(TICK):
                self._attend(job)
            raise
        finally:
            job.abandon()
            self.awaiter.cancel()
            self.show(job, True)
        return _engine.call(job.product)

    async def finish_async(self) -> _native.Report | str:
        self.awaiter = Awaiter(asyncio.get_running_loop())
        job = self.start()
        try:
            while not await in_thread(job.wait, TICK):
                self._attend(job)
                self.show(job, False)
        except BaseException as error:
            job.cancel()
            while not isinstance(error, GeneratorExit) and not await in_thread(job.wait, TICK):
                self._attend(job)
            raise
        finally:
            job.abandon()
            self.awaiter.cancel()
            self.show(job, True)
        return _engine.call(job.product)

    def _attend(self, job: _native.Job) -> None:
        for number, call in job.calls():
            served = self.serve(*json.loads(call))
            if isinstance(served, str):
                job.answer(number, served)
            else:
                THREADS.submit(_answer, job, number, served)


def _answer(job: _native.Job, number: int, serve: Callable[[], Answer]) -> None:
    try:
        answer = _engine.dumps(serve())
    except BaseException as error:
        answer = _engine.dumps({"failed": describe(error)})
    job.answer(number, answer)
