"""Graders that ask a judge."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._grading import GivenJudge
from .._judges import JudgeLike, as_judge
from ..test_case import EvalCase
from .base import EngineGrader


class LLMGrader(EngineGrader):
    """Asks a judge one question.

        LLMGrader(prompt="Is this polite? {output}\\nAnswer PASS or FAIL.", model="anthropic")

    `model` is a judge's name or a callable; without it, `ASSIZE_JUDGE` or the config names one. `threshold` is on the
    `scale`, or on the one that the prompt states; between 0 and 1, it is a fraction of the top score.
    """

    name = "llm"

    def __init__(
        self,
        prompt: str | None = None,
        model: JudgeLike | None = None,
        provider: str | None = None,
        api_key: str | None = None,
        threshold: float | None = None,
        temperature: float | None = None,
        task: str | None = None,
        *,
        scale: tuple[int, int] | str | None = None,
    ) -> None:
        self.prompt, self.model, self.provider, self.api_key = prompt, model, provider, api_key
        self.threshold, self.temperature, self.task, self.scale = threshold, temperature, task, scale

    def _keys(self, test_case: EvalCase) -> dict[str, Any]:
        keys = {key: getattr(self, key) for key in ("prompt", "provider", "threshold", "task", "scale")}
        return keys | {"type": "llm", "model": self.model if isinstance(self.model, str) else None}

    def _judge(self) -> GivenJudge:
        if not isinstance(self.model, str | None):
            return as_judge(self.model)
        if self.api_key is None and self.temperature is None:
            return None
        name = ":".join(filter(None, [self.provider, self.model])) or None
        return {"name": name, "api_key": self.api_key, "temperature": self.temperature}


class LLMRubricGrader(LLMGrader):
    """Has a judge score each criterion from 1 to 5. It passes if their mean reaches `pass_threshold` of the top.

        LLMRubricGrader({"clarity": "Easy to follow", "steps": "No step is missing"}, model="openai")

    A criterion may also be a dict with a `description`, a `weight` and a `min`. `rubric` may also name a rubric file
    or a built-in rubric, whose own scale and threshold then apply. The default `pass_threshold` is otherwise 0.7.
    """

    name = "llm_rubric"

    def __init__(self, rubric: Mapping[str, Any] | str, pass_threshold: float | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.rubric, self.pass_threshold = rubric, pass_threshold

    def _keys(self, test_case: EvalCase) -> dict[str, Any]:
        own = {"type": "llm_rubric", "rubric": self.rubric, "pass_threshold": self.pass_threshold}
        return super()._keys(test_case) | own
