"""The results of evaldeck's API: grades, turns, cases, suites and runs."""

from __future__ import annotations

from datetime import datetime
from enum import Enum
from typing import Any

from pydantic import BaseModel, Field


class GradeStatus(str, Enum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"
    SKIP = "skip"
    REVIEW = "review"
    """The judge is unsure, and a person should decide."""


# As in the engine: one failure decides, whatever else could not be graded.
_PRECEDENCE = [GradeStatus.SKIP, GradeStatus.PASS, GradeStatus.REVIEW, GradeStatus.ERROR, GradeStatus.FAIL]


def worst(*statuses: GradeStatus) -> GradeStatus:
    return max(statuses, key=_PRECEDENCE.index)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


class _Graded(BaseModel):
    status: GradeStatus

    @property
    def passed(self) -> bool:
        return self.status == GradeStatus.PASS


class GradeResult(_Graded):
    """What one grader made of one trace. A judge's `score` is a fraction of the top of its scale."""

    grader_name: str
    score: float | None = None
    message: str | None = None
    details: dict[str, Any] = Field(default_factory=dict)
    expected: Any = None
    actual: Any = None

    @classmethod
    def passed_result(cls, grader_name: str, message: str | None = None, **fields: Any) -> GradeResult:
        return cls(grader_name=grader_name, status=GradeStatus.PASS, message=message, **fields)

    @classmethod
    def failed_result(
        cls, grader_name: str, message: str, expected: Any = None, actual: Any = None, **fields: Any
    ) -> GradeResult:
        fields |= {"message": message, "expected": expected, "actual": actual}
        return cls(grader_name=grader_name, status=GradeStatus.FAIL, **fields)

    @classmethod
    def error_result(cls, grader_name: str, message: str, **fields: Any) -> GradeResult:
        return cls(grader_name=grader_name, status=GradeStatus.ERROR, message=message, **fields)


class MetricResult(BaseModel):
    metric_name: str
    value: float
    unit: str | None = None
    details: dict[str, Any] = Field(default_factory=dict)


class _OfGrades(_Graded):
    grades: list[GradeResult] = Field(default_factory=list)
    trace_id: str | None = None
    duration_ms: float | None = None

    @property
    def failed_grades(self) -> list[GradeResult]:
        return [grade for grade in self.grades if grade.status == GradeStatus.FAIL]


class TurnResult(_OfGrades):
    turn_index: int
    user_input: str
    skipped: bool = False


class _Timed(BaseModel):
    started_at: datetime = Field(default_factory=datetime.now)
    completed_at: datetime | None = None


class EvaluationResult(_OfGrades, _Timed):
    """The outcome of one test case. `error` says why it could not be graded."""

    test_case_name: str
    metrics: list[MetricResult] = Field(default_factory=list)
    turn_results: list[TurnResult] = Field(default_factory=list)
    failed_at_turn: int | None = None
    error: str | None = None

    @property
    def pass_rate(self) -> float:
        return _share(sum(grade.passed for grade in self.grades), len(self.grades))

    @property
    def is_multi_turn(self) -> bool:
        return self.total_turns > 1

    @property
    def total_turns(self) -> int:
        return len(self.turn_results)

    @property
    def turns_completed(self) -> int:
        return sum(not turn.skipped for turn in self.turn_results)

    def add_grade(self, grade: GradeResult) -> None:
        self.grades.append(grade)
        self.status = worst(self.status, grade.status)

    def add_metric(self, metric: MetricResult) -> None:
        self.metrics.append(metric)

    def add_turn_result(self, turn_result: TurnResult) -> None:
        self.turn_results.append(turn_result)
        self.grades += turn_result.grades
        self.status = worst(self.status, turn_result.status)
        if self.failed_at_turn is None and turn_result.status in (GradeStatus.FAIL, GradeStatus.ERROR):
            self.failed_at_turn = turn_result.turn_index


class _Counted(_Timed):
    def _cases(self) -> list[EvaluationResult]:
        raise NotImplementedError

    def _count(self, status: GradeStatus) -> int:
        return sum(case.status == status for case in self._cases())

    @property
    def total(self) -> int:
        return len(self._cases())

    @property
    def passed(self) -> int:
        return self._count(GradeStatus.PASS)

    @property
    def failed(self) -> int:
        return self._count(GradeStatus.FAIL)

    @property
    def errors(self) -> int:
        return self._count(GradeStatus.ERROR)

    @property
    def pass_rate(self) -> float:
        """Of all cases, as in evaldeck: one in error counts against it."""
        return _share(self.passed, self.total)

    @property
    def all_passed(self) -> bool:
        return 0 < self.total == self.passed

    @property
    def duration_ms(self) -> float:
        return sum(case.duration_ms or 0.0 for case in self._cases())


class SuiteResult(_Counted):
    suite_name: str
    results: list[EvaluationResult] = Field(default_factory=list)

    def _cases(self) -> list[EvaluationResult]:
        return self.results

    def add_result(self, result: EvaluationResult) -> None:
        self.results.append(result)


class RunResult(_Counted):
    suites: list[SuiteResult] = Field(default_factory=list)
    config: dict[str, Any] = Field(default_factory=dict)

    def _cases(self) -> list[EvaluationResult]:
        return [case for suite in self.suites for case in suite.results]

    def add_suite(self, suite: SuiteResult) -> None:
        self.suites.append(suite)
