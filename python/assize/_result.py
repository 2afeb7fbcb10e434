"""What the plain functions return."""

from __future__ import annotations

import functools
import html
import json
import os
from collections.abc import Sequence
from typing import Any

from . import _engine, _native
from .errors import InvalidError


class Record(dict[str, Any]):
    """An object of the JSON report. Its keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no `{name}` here, only: {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Result:
    """A command's report. Each key of its JSON form is an attribute.

        result = assize.judge("answers.csv")
        result.summary.pass_rate.low
        [case.id for case in result.cases if case.verdict == "fail"]

    The cases stay in the store until they are asked for.
    """

    def __init__(self, report: _native.Report, inputs: Sequence[str]) -> None:
        self._report = report
        self._head: Record = json.loads(report.head(), object_hook=Record)
        self._inputs = [os.path.abspath(path) for path in inputs if os.path.isfile(path)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._head, name)

    def __getitem__(self, key: str) -> Any:
        return self.cases if key == "cases" else self._head[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._head]

    def __reduce__(self) -> Any:
        raise TypeError("a result reads from its store, so it cannot be pickled; use its to_dict() or to_pandas()")

    def __repr__(self) -> str:
        return self.render("text").rstrip()

    def _repr_html_(self) -> str:
        # In a frame, the report's styles do not reach the notebook, and nothing in it can run.
        body = "font-family:system-ui;background:var(--bg);color:var(--ink)"
        unlinked = "a{pointer-events:none;color:inherit!important;text-decoration:none!important}"
        page = f"<!doctype html><style>{unlinked}</style><body style='{body}'>{self._report.summary_html()}"
        style = "width:100%;height:32em;border:0;resize:vertical"
        return f'<iframe sandbox title="assize report" style="{style}" srcdoc="{html.escape(page)}"></iframe>'

    @property
    def exit_code(self) -> int:
        """What the command would exit with: 0 if done and any gate holds, 1 if one is lost, 3 if it cannot tell."""
        return self._report.exit_code()

    @functools.cached_property
    def cases(self) -> Any:
        """The judged cases, in input order. A dry run has their number instead."""
        if "cases" in self._head:
            return self._head.cases
        lines = self.render("jsonl").rstrip("\n") if self._report.has_cases() else ""
        return json.loads("[" + lines.replace("\n", ",") + "]", object_hook=Record)

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as plain dicts and lists."""
        return dict(json.loads(self.render("json")))

    def to_pandas(self) -> Any:
        """A frame with a row for each case; or for each system, probe or class in a report that lists those."""
        import pandas

        head = self._head
        if "classes" in head:
            rows = [{"class": name, **figures} for name, figures in (head.classes or {}).items()]
        else:
            rows = head.get("ranking") or head.get("probes") or [_flat(case) for case in self.cases]
        return pandas.json_normalize(rows, sep="_", max_level=1 if rows and "id" not in rows[0] else 0)

    def render(self, format: str = "text") -> str:
        """The report as `text`, `json`, `jsonl`, `csv`, `markdown`, `junit` or `html`."""
        return _engine.call(self._report.render, format)

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Writes the report: .html, .xlsx, .csv, .json, .jsonl, .md, or .xml for JUnit."""
        if os.path.exists(path) and any(os.path.exists(read) and os.path.samefile(path, read) for read in self._inputs):
            raise InvalidError(f"the report would replace {os.fspath(path)}, which it was made from")
        _engine.call(self._report.save, path, format)


def _flat(case: Record) -> dict[str, Any]:
    """A case with columns for each criterion, and with the input's other columns under their own names."""
    row = {key: value for key, value in case.items() if key not in ("grades", "extra")}
    for grade in case.get("grades", ()):
        row |= {f"{grade.criterion}_{key}": grade.get(key) for key in ("status", "score", "explanation")}
    return row | {f"extra_{key}" if key in row else key: value for key, value in case.get("extra", {}).items()}
