"""What an agent did: its input, its steps and its output."""

from __future__ import annotations

import os
from datetime import datetime
from enum import Enum
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from ._engine import lenient


class StepType(str, Enum):
    LLM_CALL = "llm_call"
    TOOL_CALL = "tool_call"
    REASONING = "reasoning"
    HUMAN_INPUT = "human_input"


class StepStatus(str, Enum):
    SUCCESS = "success"
    FAILURE = "failure"
    PENDING = "pending"


class TraceStatus(str, Enum):
    SUCCESS = "success"
    FAILURE = "failure"
    TIMEOUT = "timeout"
    ERROR = "error"


def _short_id() -> str:
    return os.urandom(4).hex()


class Message(BaseModel):
    """One earlier turn of a conversation."""

    role: str
    content: str


class TokenUsage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0

    @property
    def cost_estimate(self) -> float | None:
        """Unknown, since counts alone do not name a model."""
        return None


class Step(BaseModel):
    """One thing that an agent did. Make it with `tool_call`, `llm_call` or `reasoning`."""

    id: str = Field(default_factory=_short_id)
    type: StepType
    timestamp: datetime = Field(default_factory=datetime.now)
    status: StepStatus = StepStatus.SUCCESS
    earlier_turn: int | None = None
    model: str | None = None
    input: str | None = None
    output: str | None = None
    tokens: TokenUsage | None = None
    tool_name: str | None = None
    tool_args: dict[str, Any] | None = None
    tool_result: Any = None
    reasoning_text: str | None = None
    parent_id: str | None = None
    error: str | None = None
    duration_ms: float | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def tool_call(
        cls, tool_name: str, tool_args: dict[str, Any] | None = None, tool_result: Any = None, **fields: Any
    ) -> Step:
        fields |= {"tool_name": tool_name, "tool_args": tool_args or {}, "tool_result": tool_result}
        return cls(type=StepType.TOOL_CALL, **fields)

    @classmethod
    def llm_call(cls, model: str, input: str, output: str, tokens: TokenUsage | None = None, **fields: Any) -> Step:
        fields |= {"model": model, "input": input, "output": output, "tokens": tokens}
        return cls(type=StepType.LLM_CALL, **fields)

    @classmethod
    def reasoning(cls, text: str, **fields: Any) -> Step:
        return cls(type=StepType.REASONING, reasoning_text=text, **fields)


class Trace(BaseModel):
    """One answer of an agent, with the steps that led to it.

    trace = Trace(input="Where is order 7?")
    trace.add_step(Step.tool_call("find_order", {"id": 7}, "shipped"))
    trace.complete("It has shipped.")
    """

    id: str = Field(default_factory=_short_id)
    input: str
    output: str | None = None
    status: TraceStatus = TraceStatus.SUCCESS
    steps: list[Step] = Field(default_factory=list)
    started_at: datetime = Field(default_factory=datetime.now)
    completed_at: datetime | None = None
    duration_ms: float | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    framework: str | None = None
    agent_name: str | None = None

    def add_step(self, step: Step) -> None:
        self.steps.append(step)

    def complete(self, output: str, status: TraceStatus = TraceStatus.SUCCESS) -> None:
        """Records the output, and the time that it took."""
        ended = datetime.now(self.started_at.tzinfo)
        self.output, self.status, self.completed_at = output, status, ended
        self.duration_ms = 1000 * (ended - self.started_at).total_seconds()

    def _of(self, kind: StepType) -> list[Step]:
        return [step for step in self.steps if step.type == kind]

    @property
    def tool_calls(self) -> list[Step]:
        return self._of(StepType.TOOL_CALL)

    @property
    def llm_calls(self) -> list[Step]:
        return self._of(StepType.LLM_CALL)

    @property
    def tools_called(self) -> list[str]:
        return [step.tool_name for step in self.tool_calls if step.tool_name]

    @property
    def total_tokens(self) -> int:
        used = (step.tokens for step in self.llm_calls if step.tokens)
        return sum(max(usage.total_tokens, usage.prompt_tokens + usage.completion_tokens) for usage in used)

    @property
    def step_count(self) -> int:
        return len(self.steps)

    def to_dict(self) -> dict[str, Any]:
        """The trace as JSON values. An object that has no such form becomes its text."""
        return dict(to_jsonable_python(self, fallback=lenient))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Trace:
        return cls.model_validate(data)
