"""Numbers about a trace, reported beside its grades."""

from .base import BaseMetric
from .builtin import (
    DurationMetric,
    ErrorRateMetric,
    LLMCallCountMetric,
    StepCountMetric,
    StepEfficiencyMetric,
    TokenUsageMetric,
    ToolCallCountMetric,
    ToolDiversityMetric,
)

__all__ = [
    "BaseMetric",
    "DurationMetric",
    "ErrorRateMetric",
    "LLMCallCountMetric",
    "StepCountMetric",
    "StepEfficiencyMetric",
    "TokenUsageMetric",
    "ToolCallCountMetric",
    "ToolDiversityMetric",
]
