"""One call of a plain function, as a command for the engine and the Python objects that stand in for its arguments."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _engine, _native
from ._callables import engine_module
from ._jobs import Answer, Work
from ._judges import as_panel
from ._options import check_keywords, flags, listed
from ._progress import REDRAW_SECONDS, Display, Progress
from ._result import Result
from ._rows import Rows, is_tables
from .errors import InvalidError


class Command(Work):
    def __init__(self, name: str, subjects: Sequence[Any], options: Mapping[str, Any]) -> None:
        super().__init__()
        check_keywords(name, options)
        self.name, self.subjects, self.options = name, subjects, dict(options)
        self.systems: list[str] = []
        if name == "compare" and len(subjects) == 1 and is_tables(subjects[0]):
            self.systems, self.subjects = list(subjects[0]), list(subjects[0].values())
            self.options["column"] = {**(options.get("column") or {}), "system": "system"}
        self.rows: dict[str, Rows] = {}
        self.inputs: list[str] = []
        # Commands for which all this is equal use the same store.
        self.store = (os.getcwd(), os.environ.get("ASSIZE_STORE"), options.get("store"), options.get("config"))
        self.scratch: str | None = None
        self.cleanup = contextlib.ExitStack()

        judges = listed(self.options.get("judge"))
        self.options["judge"] = [judge for judge in judges if isinstance(judge, str)]
        self.judges = as_panel(judge for judge in judges if not isinstance(judge, str))
        if self.judges and self.options.get("distribute"):
            raise InvalidError("a callable cannot judge on other machines' workers")
        if not isinstance(self.options.get("escalate"), str | None):
            raise TypeError("`escalate` takes the name of a judge")
        self.agent = self.options.pop("agent") if callable(self.options.get("agent")) else None
        self.only = self.options.pop("case", None)
        progress = self.options.pop("progress", True)
        self.progress: Callable[[Progress], object] | None = Display() if progress is True else progress or None
        self.shown = time.monotonic()

    def result(self) -> Result:
        with self.tidy():
            return self.wrap(self.finish())

    async def result_async(self) -> Result:
        with self.tidy():
            return self.wrap(await self.finish_async())

    def wrap(self, report: _native.Report | str) -> Result:
        assert isinstance(report, _native.Report)
        result = Result(report, self.inputs, self.store)
        if getattr(result, "status", None) == "stopped":
            warnings.warn(f"run {result.run} stopped before its end: {result.cause}", RuntimeWarning, stacklevel=4)
        return result

    @contextlib.contextmanager
    def tidy(self) -> Iterator[None]:
        with self.cleanup:
            try:
                yield
            except InvalidError as error:
                if self.scratch:
                    error.args = (str(error).replace(self.scratch + os.sep, ""),)
                raise

    def file(self, name: str) -> str:
        """A path for an argument that the engine takes as a file. It lasts as long as the command."""
        self.scratch = self.scratch or self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="assize-"))
        return os.path.join(self.scratch, name)

    def run_of(self, run: Any, name: str) -> Any:
        """A result stands for its run, or if that may be in another store, for its saved report."""
        if not isinstance(run, Result):
            return run
        if run._store == self.store:
            return run.run
        run.save(path := self.file(f"{name}.json"))
        return path

    def subject(self, index: int, subject: Any) -> str:
        if isinstance(subject, Result):
            subject = subject.run if self.name == "agree" else self.run_of(subject, f"result-{index + 1}")
        if isinstance(subject, (str, os.PathLike)):
            self.inputs.append(os.fspath(subject))
            return self.inputs[-1]
        if self.name in ("diff", "run"):
            raise TypeError(f"{self.name}() cannot read a {type(subject).__name__}")
        name = "rows" if len(self.subjects) == 1 else f"rows {index + 1}"
        self.rows[name] = Rows(subject, name, self.systems[index] if self.systems else None)
        return name

    def start(self) -> _native.Job:
        options = self.options
        if isinstance(rubric := options.get("rubric"), Mapping):
            named = {"name": "rubric", **rubric}
            options["rubric"] = json.dumps(named, ensure_ascii=False, indent=1, default=_engine.plain)
        for key, name in (("rubric", "rubric.yaml"), ("prompt", "prompt.txt")):
            if isinstance(text := options.get(key), str) and ("\n" in text or "{{" in text):
                options[key] = self.file(name)
                Path(options[key]).write_text(text, encoding="utf-8")
        options |= {key: self.run_of(options[key], key) for key in ("baseline", "rejudge") if key in options}
        args = [self.name, *(flag for option in options.items() for flag in flags(*option)), "--"]
        request = {
            "args": args + [self.subject(index, subject) for index, subject in enumerate(self.subjects)],
            "rows": list(self.rows),
            "judges": [judge._given() for judge in self.judges],
            "agent": self.agent is not None,
            "only": None if self.only is None else listed(self.only),
        }
        if request["only"] == []:
            raise InvalidError("`case` selects no case")
        if self.agent:
            self.answer = engine_module("worker").agent(self.awaiter.blocking(self.agent))
        return _engine.call(_native.start_command, _engine.dumps(request))

    def serve(self, role: str, name: str, given: Any) -> str | Callable[[], Answer]:
        if role == "rows":
            return self.rows[name].batch()
        if role == "agent":
            return lambda: {"value": self.answer(given)}
        judge = next(judge for judge in self.judges if judge.name == name)
        return lambda: judge._ask(given, self.awaiter)

    def show(self, job: _native.Job, ended: bool) -> None:
        if ended and isinstance(self.progress, Display):
            self.progress.clear()
        elif self.progress and (ended or time.monotonic() - self.shown >= REDRAW_SECONDS):
            self.shown = time.monotonic()
            progress = Progress(**json.loads(job.progress()))
            if progress.run:
                self.progress(progress)
