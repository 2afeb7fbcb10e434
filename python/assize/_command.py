"""One call of a plain function, as a request's keywords and the Python objects that stand in for some of them."""

from __future__ import annotations

import json
import math
import os
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from . import _engine, _native
from ._callables import engine_module
from ._jobs import Answer, Work
from ._judges import as_panel
from ._options import check_keywords, listed
from ._progress import REDRAW_SECONDS, Display, Progress
from ._result import Result
from ._rows import Rows, is_tables
from .errors import InvalidError

# The keywords that name a run, for which a result may stand.
RUNS = ("base", "new", "baseline", "rejudge", "run", "subject")


class Command(Work):
    """`subjects` are the function's positional arguments, under the names that the request has for them."""

    def __init__(self, name: str, options: Mapping[str, Any], **subjects: Any) -> None:
        super().__init__()
        check_keywords(name, options)
        self.name, self.rows = name, dict[str, Rows]()
        self.inputs: list[str] = []
        self.keywords = {key.rstrip("_"): value for key, value in {**options, **subjects}.items() if value is not None}

        judges = listed(self.keywords.pop("judge", None))
        if names := [judge for judge in judges if isinstance(judge, str)]:
            self.keywords["judge"] = names
        self.judges = as_panel(judge for judge in judges if not isinstance(judge, str))
        if not isinstance(self.keywords.get("escalate", ""), str):
            raise TypeError("`escalate` takes the name of a judge")
        if not listed(self.keywords.get("case", "")):
            raise InvalidError("`case` selects no case")
        self.agent = self.keywords.pop("agent") if callable(self.keywords.get("agent")) else None

        progress = self.keywords.pop("progress", True)
        self.progress: Callable[[Progress], object] | None = Display() if progress is True else progress or None
        self.shown = time.monotonic()

    def result(self) -> Result:
        return self.wrap(self.finish())

    async def result_async(self) -> Result:
        return self.wrap(await self.finish_async())

    def wrap(self, report: _native.Report | str) -> Result:
        assert isinstance(report, _native.Report)
        result = Result(report, self.inputs)
        if getattr(result, "status", None) == "stopped":
            warnings.warn(f"run {result.run} stopped before its end: {result.cause}", RuntimeWarning, stacklevel=4)
        return result

    def input(self, given: Any, name: str = "rows", system: str | None = None) -> str:
        """The path of a file, or else the name under which the engine asks for the rows of an iterable."""
        if isinstance(given, (str, os.PathLike)):
            self.inputs.append(os.fspath(given))
            return self.inputs[-1]
        if self.name in ("diff", "run"):
            raise TypeError(f"{self.name}() cannot read a {type(given).__name__}")
        self.rows[name] = Rows(given, name, system)
        return name

    def several_inputs(self, given: Any) -> list[str]:
        """A dict of tables names the systems."""
        systems: list[Any] = [None] * len(given)
        if self.name == "compare" and len(given) == 1 and is_tables(given[0]):
            systems, given = list(given[0]), list(given[0].values())
            self.keywords["column"] = {**self.keywords.get("column", {}), "system": "system"}
        names = ["rows"] if len(given) == 1 else [f"rows {index + 1}" for index in range(len(given))]
        return list(map(self.input, given, names, systems))

    def start(self) -> _native.Job:
        keywords = self.keywords
        results = {key: keywords[key] for key in RUNS if isinstance(keywords.get(key), Result)}
        keywords |= {
            key: self.input(keywords[key])
            for key in keywords.keys() & {"file", "base", "new", "subject"} - results.keys()
        }
        keywords |= {key: result.run for key, result in results.items()}
        keywords |= {key: self.several_inputs(keywords[key]) for key in keywords.keys() & {"files", "paths"}}
        if isinstance(rubric := keywords.get("rubric"), Mapping):
            named = {"name": "rubric", **rubric}
            keywords["rubric"] = json.dumps(named, ensure_ascii=False, indent=1, default=_engine.plain)
        # As JSON, NaN would be null, which is an option that was not given.
        keywords |= {key: "NaN" for key, value in keywords.items() if isinstance(value, float) and math.isnan(value)}
        if self.agent:
            self.answer = engine_module("worker").agent(self.awaiter.blocking(self.agent))
        request = {
            "name": self.name,
            "keywords": keywords,
            "rows": list(self.rows),
            "judges": [judge._given() for judge in self.judges],
            "agent": self.agent is not None,
        }
        reports = [result._report for result in results.values()]
        return _engine.call(_native.start_command, _engine.dumps(request), reports)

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
