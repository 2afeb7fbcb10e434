"""The types of each request's keywords, for editors and type checkers. `assize COMMAND --help` describes each."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

from ._judges import JudgeLike
from ._progress import Progress

Path = str | os.PathLike[str]
Names = str | Sequence[str]


class Project(TypedDict, total=False):
    store: Path | None
    config: Path | None


class Common(Project, total=False):
    output_file: Path | Sequence[Path] | None


class RankOptions(Common, total=False):
    column: Mapping[str, str] | None
    sheet: str | None
    header_row: int | None
    list: str | None
    questions: Path | None
    skip_bad_rows: bool


class Judging(Common, total=False):
    judge: JudgeLike | Sequence[JudgeLike] | None
    escalate: str | None
    concurrency: int | None
    repeats: int | None
    no_cache: bool
    dry_run: bool
    budget: float | None
    single_call: bool
    batch: bool
    distribute: bool
    redact: bool
    redact_pattern: Names | None
    withhold: Names | None
    meta: Mapping[str, object] | None
    progress: bool | Callable[[Progress], object]


class Gates(TypedDict, total=False):
    min_pass_rate: float | None
    fail_on_warning: bool
    baseline: Path | Any
    margin: float | None


class Rubric(TypedDict, total=False):
    rubric: Path | Mapping[str, Any] | None


class Question(TypedDict, total=False):
    criterion: str | None
    prompt: Path | None


class JudgeOptions(RankOptions, Judging, Gates, Rubric, total=False):
    stop_early: bool


class CompareOptions(RankOptions, Judging, Rubric, Question, total=False):
    min_win_rate: float | None


class AuditOptions(RankOptions, Judging, Rubric, Question, total=False):
    sample: int | None
    seed: int | None


class DiffOptions(Common, total=False):
    margin: float | None


class AgreeOptions(Common, total=False):
    human: Names | None
    predicted: str | None
    level: str | None
    order: Names | None
    by: str | None
    explanation: str | None
    sheet: str | None
    random_sample: bool
    allowance: float | None


class RunOptions(Judging, Gates, total=False):
    suite: Names | None
    tag: Names | None
    case: Names | None
    agent: Names | Callable[..., Any] | None
    workers: int | None
    rejudge: Path | Any
    themes: bool
    verbose: bool
    stop_early: bool


class Callables(TypedDict, total=False):
    """Those that the run began with."""

    judge: JudgeLike | Sequence[JudgeLike] | None
    progress: bool | Callable[[Progress], object]


class ResumeOptions(Common, Gates, Callables, total=False):
    agent: Callable[..., Any] | None
    budget: float | None


class LabelOptions(Project, total=False):
    sample: int | None
    unlabelled: bool
    criterion: Names | None
    output_file: Path | None
    import_: Path | Sequence[Path] | None
    rater: str | None
    sheet: str | None
    export_gold: Path | None
    force: bool


class TuneOptions(Project, Callables, total=False):
    output_file: Path | None
    force: bool
    grader: str | None
    no_calls: bool
    budget: float | None


KEYWORDS: dict[str, Any] = {
    "judge": JudgeOptions,
    "compare": CompareOptions,
    "audit": AuditOptions,
    "rank": RankOptions,
    "diff": DiffOptions,
    "agree": AgreeOptions,
    "run": RunOptions,
    "resume": ResumeOptions,
    "label": LabelOptions,
    "tune": TuneOptions,
}


def check_keywords(command: str, options: Mapping[str, object]) -> None:
    known = KEYWORDS[command].__optional_keys__
    for keyword in options.keys() - known:
        near = difflib.get_close_matches(keyword, known, n=1)
        hint = f"did you mean `{near[0]}`?" if near else f"it takes: {', '.join(sorted(known))}"
        raise TypeError(f"{command}() has no keyword `{keyword}`; {hint}")


def listed(value: Any) -> list[Any]:
    """One value, several or none, as a list."""
    return [] if value is None else list(value) if isinstance(value, (list, tuple, set, frozenset)) else [value]
