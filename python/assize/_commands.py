"""The plain functions. Each runs the command of its name, and takes that command's options as keywords."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol

from ._command import Command
from ._options import (
    AgreeOptions,
    AuditOptions,
    CompareOptions,
    DiffOptions,
    JudgeOptions,
    Path,
    RankOptions,
    RunOptions,
)
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Table(Protocol):
    """A frame or a data set that is not iterable itself, such as a lazy one."""

    @property
    def schema(self) -> Any: ...


Data = Path | Iterable[Any] | Table
Run = Path | Result


def judge(data: Data, **options: Unpack[JudgeOptions]) -> Result:
    """Grades each case against a rubric: a built-in name, a file, or a dict in the form of a rubric file.

        cases = [{"input": "Capital of France?", "output": "Paris.", "reference": "Paris"}]
        result = assize.judge(cases, rubric="correctness", min_pass_rate=0.8)
        result.summary.pass_rate.value, result.cases[0].verdict, result.exit_code

    Failing answers and lost gates raise nothing. After Ctrl-C, the same call carries on from the stored replies;
    a callable judge needs a name for that, as in `assize.Judge(ask, name="gateway-v2")`.
    """
    return Command("judge", [data], options).result()


async def judge_async(data: Data, **options: Unpack[JudgeOptions]) -> Result:
    """As `judge`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("judge", [data], options).result_async()


def compare(*data: Data, **options: Unpack[CompareOptions]) -> Result:
    """Asks which system answers better, in both orders.

    It takes one table with `output_a` and `output_b`, or one for each system, joined on `id` or `input`.
    A dict of frames or rows names the systems.

        assize.compare(before, after, judge="anthropic").summary.win_rate
    """
    return Command("compare", data, options).result()


async def compare_async(*data: Data, **options: Unpack[CompareOptions]) -> Result:
    """As `compare`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("compare", data, options).result_async()


def rank(votes: Data, **options: Unpack[RankOptions]) -> Result:
    """Ranks systems from votes with `system_a`, `system_b` and `winner`.

    assize.rank("votes.csv").ranking[0].system
    """
    return Command("rank", [votes], options).result()


async def rank_async(votes: Data, **options: Unpack[RankOptions]) -> Result:
    """As `rank`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("rank", [votes], options).result_async()


def diff(base: Run, new: Run, **options: Unpack[DiffOptions]) -> Result:
    """Tests whether a run is worse than a baseline. Each is a result, a run's id or a saved JSON report.

    assize.diff("baseline.json", result).outcome
    """
    return Command("diff", [base, new], options).result()


async def diff_async(base: Run, new: Run, **options: Unpack[DiffOptions]) -> Result:
    """As `diff`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("diff", [base, new], options).result_async()


def agree(subject: Data | Result, **options: Unpack[AgreeOptions]) -> Result:
    """Measures how far a judge agrees with people: on a labelled run, or with `human`, on a table of ratings.

    assize.agree(frame, human=["ann", "bob"], predicted="judge").kappa
    """
    return Command("agree", [subject], options).result()


async def agree_async(subject: Data | Result, **options: Unpack[AgreeOptions]) -> Result:
    """As `agree`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("agree", [subject], options).result_async()


def audit(data: Data, **options: Unpack[AuditOptions]) -> Result:
    """Probes a judge for bias, on a sample of your own cases.

    [probe.name for probe in assize.audit("answers.csv", judge="openai").probes if probe.flagged]
    """
    return Command("audit", [data], options).result()


async def audit_async(data: Data, **options: Unpack[AuditOptions]) -> Result:
    """As `audit`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("audit", [data], options).result_async()


def run(*paths: Path, **options: Unpack[RunOptions]) -> Result:
    """Runs YAML test cases against the config's agent, or against a callable. `case` selects cases by id.

    assize.run("tests/evals", agent=lambda text: bot.reply(text), tag="smoke").exit_code
    """
    return Command("run", paths, options).result()


async def run_async(*paths: Path, **options: Unpack[RunOptions]) -> Result:
    """As `run`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("run", paths, options).result_async()
