"""Grading one answer through the engine, which calls back for the graders that are Python's."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from . import _engine, _native
from ._callables import describe, engine_module, load
from ._jobs import Answer, Work
from ._judges import Judge
from ._progress import Display
from .errors import UnavailableError
from .results import GradeResult, GradeStatus
from .test_case import EvalCase
from .trace import Trace

if TYPE_CHECKING:
    from ._agents import Agent
    from .config import EvaldeckConfig
    from .graders.base import BaseGrader

Graded = tuple[GradeStatus, list[GradeResult]]
# A callable, or the keys `name`, `api_key` and `temperature`.
GivenJudge = Judge | dict[str, Any] | None


def first_turn(case: EvalCase, trace: Trace) -> dict[str, Any]:
    """The case cut to the one turn that `trace` answers."""
    values = case._values()
    if case.is_multi_turn:
        for of_last_turn in ("expected", "graders", "checklist", "reference_output", "gold", "output", "trace"):
            values.pop(of_last_turn, None)
    turn = values.get("turns", [{}])[0]
    return values | {"turns": [turn | {"user": trace.input or turn.get("user", "")}]}


def with_graders(values: dict[str, Any], case: EvalCase, graders: Sequence[BaseGrader]) -> dict[str, Any]:
    """Adds `graders` to the last turn. One that the engine cannot run itself becomes a custom grader with no module."""
    entries = [
        grader._entry(case) or {"type": "custom", "name": grader.name, "module": "", "function": str(index)}
        for index, grader in enumerate(graders)
    ]
    return values | {"graders": [*values.get("graders", ()), *entries]}


def given_case(values: dict[str, Any], case: EvalCase) -> dict[str, Any]:
    return {"values": values, "folder": case._folder}


class Grading(Work):
    """`values` is `case` as the engine is to see it. `answers` is the trace of its one turn, or the agent to ask."""

    def __init__(
        self,
        answers: Trace | Agent,
        case: EvalCase,
        values: dict[str, Any],
        graders: Sequence[BaseGrader] = (),
        config: EvaldeckConfig | None = None,
        judge: GivenJudge = None,
        is_alone: bool = False,
    ) -> None:
        super().__init__()
        self.answers, self.case, self.graders, self.judge = answers, case, graders, judge
        self.traces = [answers] if isinstance(answers, Trace) else []
        self.inputs: list[str] = []
        self.asked: object = None
        self.root = config._root() if config else "."
        self.display = Display()
        self.returned: dict[str, GradeResult] = {}
        self.request = {
            "case": given_case(values, case),
            "answer": {"output": answers.output, "trace": answers.to_dict()} if isinstance(answers, Trace) else None,
            "is_alone": is_alone,
            "config": config._given() if config else {},
            "judge": {"callable": judge._given()} if isinstance(judge, Judge) else judge and {"named": judge},
        }

    def graded(self) -> list[Graded]:
        """The grades of each turn that was reached."""
        try:
            return self.read(self.finish())
        except UnavailableError as error:
            return [failed("judge", str(error))]

    async def graded_async(self) -> list[Graded]:
        try:
            return self.read(await self.finish_async())
        except UnavailableError as error:
            return [failed("judge", str(error))]

    def start(self) -> _native.Job:
        return _engine.call(_native.start_grading, _engine.dumps(self.request))

    def serve(self, role: str, name: str, given: Any) -> str | Callable[[], Answer]:
        if role == "judge" and isinstance(judge := self.judge, Judge):
            return lambda: judge._ask(given, self.awaiter)
        if role == "agent" and not isinstance(agent := self.answers, Trace):
            self.asked = given
            return lambda: self.ask(agent, given)
        function, seen = given
        if function["module"]:
            return lambda: self.run_named(function, seen)
        if self.awaiter.loop:
            return lambda: self.run_given(function["name"])
        # A plain call grades in the caller's thread, where a debugger and the caller's connections work.
        return _engine.dumps(self.run_given(function["name"]))

    def show(self, job: _native.Job, ended: bool) -> None:
        """Only a download takes long enough to be worth showing."""
        if ended:
            self.display.clear()
        elif (waiting := json.loads(job.progress())["waiting"]).startswith("downloading"):
            self.display(waiting)

    def ask(self, agent: Agent, request: dict[str, Any]) -> Answer:
        trace, answer = agent.answer(request | {"id": len(self.traces)})
        # An answer that comes after its time-out belongs to no turn.
        if self.asked is request:
            self.traces.append(trace)
        return {"value": answer}

    def run_named(self, function: dict[str, str], seen: Any) -> Answer:
        found = load(function["module"], function["name"], folder=self.root)
        return {"value": engine_module("worker").grader(found)(seen)["output"]}

    def run_given(self, index: str) -> Answer:
        grader = self.graders[int(index)]
        try:
            grade = grader.grade_async if self.awaiter.loop else grader.grade
            result = self.awaiter.finish(grade(self.traces[-1], self.case))
        except Exception as error:
            return {"failed": describe(error)}
        if not isinstance(result, GradeResult):
            return {"value": result}
        self.returned[index] = result
        return {"value": {"status": result.status, "message": result.message}}

    def read(self, product: _native.Report | str) -> list[Graded]:
        assert isinstance(product, str)
        found, turns = json.loads(product), []
        self.inputs = [turn["input"] for turn in found["turns"]]
        for turn, trace in zip(found["turns"], self.traces, strict=False):
            grades = [self.grade(result, trace) for result in turn["results"]]
            turns.append((GradeStatus(turn["verdict"]) if grades else GradeStatus.PASS, grades))
        if found["error"]:
            del self.traces[len(turns) :]
            turns.append(failed("execution", found["error"]))
        return turns

    def grade(self, result: dict[str, Any], trace: Trace) -> GradeResult:
        function = result.get("function")
        if function and not function["module"] and function["name"] in self.returned:
            return self.returned[function["name"]]
        status = GradeStatus.SKIP if result["status"] == "skipped" else GradeStatus(result["status"])
        grade = GradeResult(grader_name=result["name"], status=status, score=result["score"], message=result["because"])
        if finding := result.get("finding"):
            grade.expected, grade.actual = finding["expected"], finding["actual"]
            if grade.actual is None:
                grade.actual = trace.output
        elif "top" in result and (criteria := result["grades"]):
            grade.details = {"model": criteria[0].get("judge"), "raw_score": result["score"], "criteria": criteria}
            grade.score = result["score"] / result["top"] if result["score"] is not None and result["top"] else None
            if len(criteria) == 1 and status in (GradeStatus.PASS, GradeStatus.FAIL):
                grade.message = criteria[0]["explanation"] or grade.message
        return grade


def failed(name: str, cause: str) -> Graded:
    return GradeStatus.ERROR, [GradeResult.error_result(name, cause)]
