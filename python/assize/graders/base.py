"""What every grader is, and a grader made of others."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

from .._callables import describe, in_thread
from .._grading import GivenJudge, Grading, first_turn
from ..config import EvaldeckConfig
from ..errors import InvalidError
from ..results import GradeResult, GradeStatus, worst
from ..test_case import EvalCase
from ..trace import Trace

# The config and the judge of the evaluator that is at work. They hold for the graders inside other graders too.
EVALUATOR: ContextVar[tuple[EvaldeckConfig | None, GivenJudge]] = ContextVar("evaluator", default=(None, None))


class BaseGrader(ABC):
    """Subclass it to grade with your own code.

    class Brief(BaseGrader):
        name = "brief"

        def grade(self, trace, test_case):
            if len(trace.output or "") < 500:
                return GradeResult.passed_result(self.name)
            return GradeResult.failed_result(self.name, "It is too long.")
    """

    name: str = "base"

    @abstractmethod
    def grade(self, trace: Trace, test_case: EvalCase) -> GradeResult: ...

    async def grade_async(self, trace: Trace, test_case: EvalCase) -> GradeResult:
        return await in_thread(self.grade, trace, test_case)

    def _entry(self, test_case: EvalCase) -> dict[str, Any] | None:
        """Its entry under `graders:`, if the engine can run it with no call to `grade`."""
        return None

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class EngineGrader(BaseGrader):
    """A grader that the engine has."""

    @abstractmethod
    def _keys(self, test_case: EvalCase) -> dict[str, Any] | None:
        """Its entry under `graders:`, or `None` if neither it nor the case gives it anything to check."""

    def _judge(self) -> GivenJudge:
        return None

    def _entry(self, test_case: EvalCase) -> dict[str, Any] | None:
        overridden = (type(self).grade, type(self).grade_async) != (EngineGrader.grade, EngineGrader.grade_async)
        keys = None if overridden or self._judge() else self._keys(test_case)
        return keys and keys | {"name": self.name}

    def grade(self, trace: Trace, test_case: EvalCase) -> GradeResult:
        grading = self._alone(trace, test_case)
        return self._own(grading.graded()[0][1] if grading else [])

    async def grade_async(self, trace: Trace, test_case: EvalCase) -> GradeResult:
        if type(self).grade is not EngineGrader.grade:
            return await super().grade_async(trace, test_case)
        grading = self._alone(trace, test_case)
        return self._own((await grading.graded_async())[0][1] if grading else [])

    def _alone(self, trace: Trace, test_case: EvalCase) -> Grading | None:
        if (keys := self._keys(test_case)) is None:
            return None
        values = first_turn(test_case, trace)
        values.pop("expected", None)
        values["turns"][0].get("expected", {}).pop("custom", None)
        values["turns"][0]["graders"] = [keys | {"name": self.name}]
        config, judge = EVALUATOR.get()
        return Grading(trace, test_case, values, config=config, judge=judge or self._judge(), is_alone=True)

    def _own(self, grades: list[GradeResult]) -> GradeResult:
        """A rubric's checks come before it, and the first that fails decides."""
        decisive = [grade for grade in grades if grade.status in (GradeStatus.FAIL, GradeStatus.ERROR)] + grades[-1:]
        grade = decisive[0] if grades else GradeResult.passed_result(self.name, "The case gives it nothing to check.")
        grade.grader_name = self.name
        return grade


class CompositeGrader(BaseGrader):
    """Passes if all of `graders` pass, or with `require_all=False`, if any does. An error is never a failure."""

    name = "composite"

    def __init__(self, graders: Sequence[BaseGrader], require_all: bool = True) -> None:
        if not graders:
            raise InvalidError("a composite grader needs at least one grader")
        self.graders, self.require_all = list(graders), require_all

    def grade(self, trace: Trace, test_case: EvalCase) -> GradeResult:
        def one(grader: BaseGrader) -> GradeResult:
            try:
                return grader.grade(trace, test_case)
            except Exception as error:
                return GradeResult.error_result(grader.name, describe(error))

        return self._combined([one(grader) for grader in self.graders])

    async def grade_async(self, trace: Trace, test_case: EvalCase) -> GradeResult:
        async def one(grader: BaseGrader) -> GradeResult:
            try:
                return await grader.grade_async(trace, test_case)
            except Exception as error:
                return GradeResult.error_result(grader.name, describe(error))

        return self._combined(await asyncio.gather(*map(one, self.graders)))

    def _combined(self, grades: Sequence[GradeResult]) -> GradeResult:
        statuses = [grade.status for grade in grades]
        undecided = [status for status in statuses if status in (GradeStatus.ERROR, GradeStatus.REVIEW)]
        if self.require_all:
            status = worst(*statuses)
        else:
            status = GradeStatus.PASS if GradeStatus.PASS in statuses else worst(*(undecided or statuses))
        count = f"{statuses.count(GradeStatus.PASS)}/{len(grades)} graders passed."
        causes = [f"{grade.grader_name}: {grade.message}" for grade in grades if not grade.passed]
        details = {"results": [grade.model_dump() for grade in grades]}
        return GradeResult(grader_name=self.name, status=status, message=" ".join([count, *causes]), details=details)
