"""Graders: free checks, judges, and your own code."""

from .base import BaseGrader, CompositeGrader
from .code import (
    ContainsGrader,
    CustomGrader,
    EqualsGrader,
    MaxLLMCallsGrader,
    MaxStepsGrader,
    MaxToolCallsGrader,
    NotContainsGrader,
    RegexGrader,
    TaskCompletedGrader,
    ToolCalledGrader,
    ToolNotCalledGrader,
    ToolOrderGrader,
)
from .llm import LLMGrader, LLMRubricGrader

__all__ = [
    "BaseGrader",
    "CompositeGrader",
    "ContainsGrader",
    "CustomGrader",
    "EqualsGrader",
    "LLMGrader",
    "LLMRubricGrader",
    "MaxLLMCallsGrader",
    "MaxStepsGrader",
    "MaxToolCallsGrader",
    "NotContainsGrader",
    "RegexGrader",
    "TaskCompletedGrader",
    "ToolCalledGrader",
    "ToolNotCalledGrader",
    "ToolOrderGrader",
]
