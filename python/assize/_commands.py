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
    LabelOptions,
    Path,
    RankOptions,
    ResumeOptions,
    RunOptions,
    TuneOptions,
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
    return Command("judge", options, file=data).result()


async def judge_async(data: Data, **options: Unpack[JudgeOptions]) -> Result:
    """As `judge`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("judge", options, file=data).result_async()


def compare(*data: Data, **options: Unpack[CompareOptions]) -> Result:
    """Asks which system answers better, in both orders.

    It takes one table with `output_a` and `output_b`, or one for each system, joined on `id` or `input`.
    A dict of frames or rows names the systems.

        assize.compare(before, after, judge="anthropic").summary.win_rate
    """
    return Command("compare", options, files=data).result()


async def compare_async(*data: Data, **options: Unpack[CompareOptions]) -> Result:
    """As `compare`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("compare", options, files=data).result_async()


def rank(votes: Data, **options: Unpack[RankOptions]) -> Result:
    """Ranks systems from votes with `system_a`, `system_b` and `winner`.

    assize.rank("votes.csv").ranking[0].system
    """
    return Command("rank", options, file=votes).result()


async def rank_async(votes: Data, **options: Unpack[RankOptions]) -> Result:
    """As `rank`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("rank", options, file=votes).result_async()


def diff(base: Run, new: Run, **options: Unpack[DiffOptions]) -> Result:
    """Tests whether a run is worse than a baseline. Each is a result, a run's id or a saved JSON report.

    assize.diff("baseline.json", result).outcome
    """
    return Command("diff", options, base=base, new=new).result()


async def diff_async(base: Run, new: Run, **options: Unpack[DiffOptions]) -> Result:
    """As `diff`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("diff", options, base=base, new=new).result_async()


def agree(subject: Data | Result, **options: Unpack[AgreeOptions]) -> Result:
    """Measures how far a judge agrees with people: on a labelled run, or with `human`, on a table of ratings.

    assize.agree(frame, human=["ann", "bob"], predicted="judge").kappa
    """
    return Command("agree", options, subject=subject).result()


async def agree_async(subject: Data | Result, **options: Unpack[AgreeOptions]) -> Result:
    """As `agree`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("agree", options, subject=subject).result_async()


def audit(data: Data, **options: Unpack[AuditOptions]) -> Result:
    """Probes a judge for bias, on a sample of your own cases.

    [probe.name for probe in assize.audit("answers.csv", judge="openai").probes if probe.flagged]
    """
    return Command("audit", options, file=data).result()


async def audit_async(data: Data, **options: Unpack[AuditOptions]) -> Result:
    """As `audit`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("audit", options, file=data).result_async()


def run(*paths: Path, **options: Unpack[RunOptions]) -> Result:
    """Runs YAML test cases against the config's agent, or against a callable. `case` selects cases by id.

    assize.run("tests/evals", agent=lambda text: bot.reply(text), tag="smoke").exit_code
    """
    return Command("run", options, paths=paths).result()


async def run_async(*paths: Path, **options: Unpack[RunOptions]) -> Result:
    """As `run`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("run", options, paths=paths).result_async()


def resume(run: Run = "latest", **options: Unpack[ResumeOptions]) -> Result:
    """Judges the cases of a stored run that are unjudged or in error, under the gates that it began with.

    An agent is not asked again for an answer that it has given. Pass any callable judge or agent again.
    """
    return Command("resume", options, run=run).result()


async def resume_async(run: Run = "latest", **options: Unpack[ResumeOptions]) -> Result:
    """As `resume`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("resume", options, run=run).result_async()


def label(run: Run = "latest", **options: Unpack[LabelOptions]) -> Result:
    """Draws a blind random sample of a run as a sheet for people to fill in, or imports the filled sheets.

    assize.label(result, sample=50, output_file="sheet.xlsx")
    assize.label(result, import_="sheet.xlsx", rater="ann")
    """
    return Command("label", options, run=run).result()


async def label_async(run: Run = "latest", **options: Unpack[LabelOptions]) -> Result:
    """As `label`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("label", options, run=run).result_async()


def tune(run: Run = "latest", **options: Unpack[TuneOptions]) -> Result:
    """Fits a run's rubric to people's labels, and measures the gain on labels held out.

    assize.tune(result, output_file="tuned.yaml").improved
    """
    return Command("tune", options, run=run).result()


async def tune_async(run: Run = "latest", **options: Unpack[TuneOptions]) -> Result:
    """As `tune`, on the running event loop. Cancelling it keeps what was done."""
    return await Command("tune", options, run=run).result_async()
