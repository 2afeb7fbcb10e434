"""Grading a trace against a test case, and running suites against an agent in this process."""

from __future__ import annotations

import asyncio
import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from . import _engine
from ._agents import Agent
from ._callables import Awaiter, describe, in_thread, wait_for
from ._grading import GivenJudge, Graded, Grading, first_turn, given_case, with_graders
from ._judges import JudgeLike, as_judge
from .config import EvaldeckConfig
from .errors import InvalidError
from .graders.base import EVALUATOR, BaseGrader
from .metrics import BaseMetric, DurationMetric, StepCountMetric, TokenUsageMetric, ToolCallCountMetric
from .results import EvaluationResult, GradeResult, GradeStatus, RunResult, SuiteResult, TurnResult
from .test_case import EvalCase, EvalSuite, discover
from .trace import Trace

AgentFunc = Callable[..., Any]
OnResult = Callable[[EvaluationResult], object]

# As for `assize run`.
WORKERS = 16


class Evaluator:
    """Grades traces.

        result = Evaluator(graders=[LLMGrader(model="openai")]).evaluate(trace, case)

    The case's `expected` checks run first, then code graders, then judges, each only if nothing before it failed.
    `graders` add to the case's own. `judge`, a name or a callable, grades in place of any that a grader names.
    """

    def __init__(
        self,
        graders: Sequence[BaseGrader] | None = None,
        metrics: Sequence[BaseMetric] | None = None,
        config: EvaldeckConfig | None = None,
        *,
        judge: JudgeLike | None = None,
    ) -> None:
        usual = [StepCountMetric(), TokenUsageMetric(), ToolCallCountMetric(), DurationMetric()]
        self.graders, self.metrics = list(graders or ()), list(usual if metrics is None else metrics)
        self.config, self.judge = config, judge

    def evaluate(self, trace: Trace, test_case: EvalCase) -> EvaluationResult:
        """Grades `trace` as the answer to the case's first turn. A judge that is down gives the status `error`."""
        result = _begin(test_case)
        with self._at_work() as judge:
            graded = self._grading(trace, test_case, judge).graded()
        for metric in self.metrics:
            with _measuring(metric):
                result.add_metric(metric.calculate(trace, test_case))
        return _end(_graded(result, trace, graded))

    async def evaluate_async(self, trace: Trace, test_case: EvalCase) -> EvaluationResult:
        """As `evaluate`, with the graders of each kind at work together."""
        result = _begin(test_case)
        with self._at_work() as judge:
            graded = await self._grading(trace, test_case, judge).graded_async()
        await self._measure(result, trace, test_case)
        return _end(_graded(result, trace, graded))

    def evaluate_suite(
        self, suite: EvalSuite, agent_func: AgentFunc, on_result: OnResult | None = None, max_concurrent: int = 0
    ) -> SuiteResult:
        """Has `agent_func(input)` or `agent_func(input, history)` answer each case. It returns a text or a trace.

        The evaluator's graders count as each case's own, and its metrics apply to the last turn.
        """
        return wait_for(self.evaluate_suite_async(suite, agent_func, on_result, max_concurrent))

    async def evaluate_suite_async(
        self, suite: EvalSuite, agent_func: AgentFunc, on_result: OnResult | None = None, max_concurrent: int = 0
    ) -> SuiteResult:
        """As `evaluate_suite`, on the running event loop."""
        return (await self._play([suite], agent_func, on_result, max_concurrent))[0]

    @contextlib.contextmanager
    def _at_work(self) -> Iterator[GivenJudge]:
        judge: GivenJudge = None
        if self.judge is not None:
            judge = {"name": self.judge} if isinstance(self.judge, str) else as_judge(self.judge)
        before = EVALUATOR.set((self.config, judge))
        try:
            yield judge
        finally:
            EVALUATOR.reset(before)

    def _grading(self, trace: Trace, case: EvalCase, judge: GivenJudge) -> Grading:
        values = with_graders(first_turn(case, trace), case, self.graders)
        return Grading(trace, case, values, self.graders, self.config, judge)

    async def _measure(self, result: EvaluationResult, trace: Trace, case: EvalCase) -> None:
        async def measure(metric: BaseMetric) -> Any:
            with _measuring(metric):
                return await metric.calculate_async(trace, case)

        result.metrics += filter(None, await asyncio.gather(*map(measure, self.metrics)))

    async def _play(
        self, suites: Sequence[EvalSuite], function: AgentFunc | None, on_result: OnResult | None, workers: int | None
    ) -> list[SuiteResult]:
        config, awaiter = self.config or EvaldeckConfig.load(), Awaiter(asyncio.get_running_loop())
        if not any(suite.test_cases for suite in suites):
            raise InvalidError("there is no test case to run")
        for case in (case for suite in suites for case in suite.test_cases if case.turns or case.user):
            values = with_graders(case._values(), _last_turn(case), self.graders)
            _engine.read("check", {"case": given_case(values, case), "config": config._given()})
        agent = await in_thread(Agent, function, config, awaiter)
        results = []
        with self._at_work() as judge, contextlib.ExitStack() as ending:
            ending.callback(awaiter.cancel)
            for suite in suites:
                limits = config.defaults | config.execution.model_dump(exclude_none=True) | suite.defaults
                result = SuiteResult(suite_name=suite.name)
                result.results = await _each(
                    suite.test_cases,
                    lambda case, limits=limits: self._converse(case, agent, limits, judge),
                    on_result,
                    workers or config.execution.workers or WORKERS,
                )
                result.completed_at = datetime.now()
                results.append(result)
        return results

    async def _converse(
        self, case: EvalCase, agent: Agent, limits: dict[str, Any], judge: GivenJudge
    ) -> EvaluationResult:
        """The engine holds the conversation. This puts what came of it into evaldeck's classes."""
        result, last = _begin(case), _last_turn(case)
        if not case.turns and not case.user:
            result.add_grade(GradeResult.error_result("execution", "The case has no input."))
            return _end(result)
        values = {key: limits[key] for key in ("timeout", "retries") if limits.get(key)}
        values |= {key: value for key, value in case._values().items() if value is not None}
        grading = Grading(agent, last, with_graders(values, last, self.graders), self.graders, self.config, judge)
        graded = await grading.graded_async()
        # A simulated user's turns are known only now, and one that ended in an error has no words.
        inputs = [turn.user for turn in case.turns] or [*grading.inputs, ""][: len(graded)]
        for index, said in enumerate(inputs):
            done = TurnResult(turn_index=index, user_input=said, status=GradeStatus.SKIP, skipped=index >= len(graded))
            if not done.skipped:
                done.status, done.grades = graded[index]
            for trace in grading.traces[index : index + 1]:
                done.trace_id, done.duration_ms, result.trace_id = trace.id, trace.duration_ms, trace.id
            result.add_turn_result(done)
        if len(grading.traces) == len(inputs):
            await self._measure(result, grading.traces[-1], last)
        return _end(result)


class EvaluationRunner:
    """Runs the project's suites against its agent, in this process. `assize.run` also stores the run and gates it."""

    def __init__(self, config: EvaldeckConfig | None = None) -> None:
        self.config = config or EvaldeckConfig.load()
        self.evaluator = Evaluator(config=self.config)

    def run(
        self,
        suites: Sequence[EvalSuite] | None = None,
        agent_func: AgentFunc | None = None,
        tags: Iterable[str] | None = None,
        on_result: OnResult | None = None,
        max_concurrent: int | None = None,
    ) -> RunResult:
        """The config gives the suites and the agent where the call does not. Selecting no case is an error."""
        return wait_for(self.run_async(suites, agent_func, tags, on_result, max_concurrent))

    async def run_async(
        self,
        suites: Sequence[EvalSuite] | None = None,
        agent_func: AgentFunc | None = None,
        tags: Iterable[str] | None = None,
        on_result: OnResult | None = None,
        max_concurrent: int | None = None,
    ) -> RunResult:
        """As `run`, on the running event loop."""
        if suites is None:
            found: dict[str, EvalSuite] = {}
            for name, case in discover([], self.config._given()):
                found.setdefault(name, EvalSuite(name=name)).test_cases.append(case)
            suites = list(found.values())
        if wanted := [tags] if isinstance(tags, str) else list(tags or ()):
            suites = [kept for suite in suites if (kept := suite.filter_by_tags(wanted)).test_cases]
        result = RunResult(config={"tags": wanted})
        result.suites = await self.evaluator._play(suites, agent_func, on_result, max_concurrent)
        result.completed_at = datetime.now()
        return result


async def _each(
    cases: Sequence[EvalCase], play: Callable[..., Any], on_result: OnResult | None, workers: int
) -> list[EvaluationResult]:
    """The results in the order of `cases`. If one raises, no other goes on."""
    waiting, results = iter(enumerate(cases)), {}

    async def work() -> None:
        for index, case in waiting:
            results[index] = await play(case)
            if on_result:
                on_result(results[index])

    tasks = [asyncio.ensure_future(work()) for _ in range(min(max(workers, 1), len(cases)))]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
    return [results[index] for index in range(len(cases))]


def _last_turn(case: EvalCase) -> EvalCase:
    """The case as a grader of its last turn sees it, so that `input` and `expected` are that turn's."""
    if not case.is_multi_turn:
        return case
    last = case.turns[-1].model_copy(update={"expected": case.turns[-1].expected or case.also_expected})
    return case.model_copy(update={"turns": [last]})


@contextlib.contextmanager
def _measuring(metric: BaseMetric) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        warnings.warn(f"the metric `{metric.name}` is left out: {describe(error)}", RuntimeWarning, stacklevel=4)


def _begin(case: EvalCase) -> EvaluationResult:
    return EvaluationResult(test_case_name=case.name, status=GradeStatus.PASS)


def _graded(result: EvaluationResult, trace: Trace, graded: list[Graded]) -> EvaluationResult:
    (result.status, result.grades), result.trace_id = graded[0], trace.id
    return result


def _end(result: EvaluationResult) -> EvaluationResult:
    result.completed_at = datetime.now()
    result.duration_ms = max(0.0, 1000 * (result.completed_at - result.started_at).total_seconds())
    if result.status == GradeStatus.ERROR:
        result.error = next(grade.message for grade in result.grades if grade.status == GradeStatus.ERROR)
    return result
