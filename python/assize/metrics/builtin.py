"""The metrics that come with assize."""

from __future__ import annotations

from ..results import MetricResult
from ..test_case import EvalCase
from ..trace import StepStatus, Trace
from .base import BaseMetric


class _Count(BaseMetric):
    def _result(self, value: float, **details: object) -> MetricResult:
        return MetricResult(metric_name=self.name, value=value, unit=self.unit, details=details)

    async def calculate_async(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        return self.calculate(trace, test_case)


class StepCountMetric(_Count):
    """Steps of every type."""

    name = "step_count"
    unit = "steps"

    def calculate(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        return self._result(trace.step_count)


class TokenUsageMetric(_Count):
    """The tokens of all model calls."""

    name = "token_usage"
    unit = "tokens"

    def calculate(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        return self._result(trace.total_tokens, llm_calls=len(trace.llm_calls))


class ToolCallCountMetric(_Count):
    """Calls to tools."""

    name = "tool_call_count"
    unit = "calls"

    def calculate(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        return self._result(len(trace.tool_calls), tools=trace.tools_called)


class LLMCallCountMetric(_Count):
    """Calls to models."""

    name = "llm_call_count"
    unit = "calls"

    def calculate(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        return self._result(len(trace.llm_calls))


class DurationMetric(_Count):
    """How long the answer took, or 0 if the trace does not say."""

    name = "duration"
    unit = "ms"

    def calculate(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        return self._result(trace.duration_ms or 0)


class ToolDiversityMetric(_Count):
    """Distinct tools over tool calls."""

    name = "tool_diversity"
    unit = "ratio"

    def calculate(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        distinct, calls = len(set(trace.tools_called)), len(trace.tool_calls)
        return self._result(distinct / max(calls, 1), unique_tools=distinct, total_calls=calls)


class StepEfficiencyMetric(_Count):
    """1 within the case's `max_steps`, and otherwise that limit over the steps taken."""

    name = "step_efficiency"
    unit = "ratio"

    def calculate(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        limit, steps = test_case.expected.max_steps if test_case else None, trace.step_count
        return self._result(
            1 if limit is None or steps <= limit else limit / steps, actual_steps=steps, max_steps=limit
        )


class ErrorRateMetric(_Count):
    """Failed steps over steps."""

    name = "error_rate"
    unit = "ratio"

    def calculate(self, trace: Trace, test_case: EvalCase | None = None) -> MetricResult:
        failed, steps = sum(step.status == StepStatus.FAILURE for step in trace.steps), trace.step_count
        return self._result(failed / max(steps, 1), error_count=failed, total_steps=steps)
