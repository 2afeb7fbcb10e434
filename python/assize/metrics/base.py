"""What every metric is."""

from __future__ import annotations

from abc import ABC, abstractmethod

from .._callables import in_thread
from ..results import MetricResult
from ..test_case import EvalCase
from ..trace import Trace


class BaseMetric(ABC):
    """A number about a trace. It never decides a verdict."""

    name: str = "base"
    unit: str | None = None

    @abstractmethod
    def calculate(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult: ...

    async def calculate_async(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        return await in_thread(self.calculate, trace, test_case)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"
