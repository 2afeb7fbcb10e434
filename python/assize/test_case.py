"""Test cases and suites, in Python or from YAML."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict, Field, PrivateAttr, model_validator

from . import _engine
from ._model import Model
from .errors import InvalidError
from .trace import Message


class ExpectedBehavior(Model):
    """Free checks on an answer. They run before any grader."""

    output_contains: list[str] | None = None
    output_not_contains: list[str] | None = None
    output_equals: str | None = None
    output_matches: str | None = None
    output_schema: dict[str, Any] | bool | None = None
    tools_called: list[str] | None = None
    tools_not_called: list[str] | None = None
    tool_call_order: list[str] | None = None
    tool_calls: list[dict[str, Any]] | dict[str, Any] | None = None
    max_cost_usd: float | None = None
    max_seconds: float | None = None
    max_steps: int | None = None
    min_steps: int | None = None
    max_tool_calls: int | None = None
    max_llm_calls: int | None = None
    task_completed: bool | None = None
    custom: dict[str, Any] | None = None


class GraderConfig(Model):
    """An entry of `graders:`. It takes every key that YAML does, and the engine checks them."""

    model_config = ConfigDict(extra="allow")

    type: str
    params: dict[str, Any] = Field(default_factory=dict)
    prompt: str | None = None
    model: str | None = None
    threshold: float | None = None
    module: str | None = None
    function: str | None = None

    if TYPE_CHECKING:

        def __init__(self, *, type: str, **keys: Any) -> None: ...


class _Answered(Model):
    """The ideal answer to a turn, and the one on record."""

    reference_output: str | list[str] | None = None
    gold: Any = None
    output: str | None = None
    trace: Any = None


class Turn(_Answered):
    user: str
    expected: ExpectedBehavior | None = None
    graders: list[GraderConfig] = Field(default_factory=list)


class EvalCase(_Answered):
    """One test: an `input`, several `turns` or a simulated `user`, and how to grade the answers.

        EvalCase(name="refund", input="I want my money back", expected=ExpectedBehavior(tools_called=["refund"]))

    Beside `turns`, checks on tools, cost and time cover every turn. Other checks and graders read the last.
    """

    name: str
    description: str | None = None
    turns: list[Turn] = Field(default_factory=list)
    user: dict[str, Any] | None = None
    history: list[Message] | None = None
    closing: list[Message] | None = None
    images: list[str] | None = None
    checklist: list[str | dict[str, Any]] | None = None
    unreadable: str | None = None
    context: str | list[str] | None = None
    reference_tools: list[str] | None = None
    critical: bool | None = None
    tags: list[str] = Field(default_factory=list)
    group: str | None = None
    label: Any = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    timeout: float | None = None
    retries: int | None = None
    also_expected: ExpectedBehavior | None = None
    """The case's own `expected`, where it is not that of its only turn."""
    also_graders: list[GraderConfig] = Field(default_factory=list)
    """The same for its `graders`."""
    _folder: str = PrivateAttr(default="")

    if TYPE_CHECKING:

        def __init__(self, *, name: str, **keys: Any) -> None: ...

    @model_validator(mode="before")
    @classmethod
    def _into_turns(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not given.keys() & {"input", "expected", "graders"}:
            return given
        fields = dict(given)
        said, expected, graders = (fields.pop(key, None) for key in ("input", "expected", "graders"))
        turns = [dict(turn) for turn in fields.get("turns") or ()]
        if said is not None and turns:
            raise ValueError("a case has an `input` or `turns`, not both")
        if len(turns) > 1 or fields.get("user") is not None:
            own = {"also_expected": expected, "also_graders": graders or []}
            return own | fields | {"turns": turns if said is None else [{"user": said}]}
        turns = turns or [{"user": said or ""}]
        turns[-1]["graders"] = [*(turns[-1].get("graders") or ()), *(graders or ())]
        if turns[-1].get("expected") is None:
            turns[-1]["expected"] = expected
        elif expected is not None:
            fields["also_expected"] = expected
        return fields | {"turns": turns}

    @property
    def input(self) -> str:
        """Of the first turn, as are `expected` and `graders`."""
        return self.turns[0].user if self.turns else ""

    @property
    def expected(self) -> ExpectedBehavior:
        return (self.turns[0].expected if self.turns else None) or ExpectedBehavior()

    @property
    def graders(self) -> list[GraderConfig]:
        return self.turns[0].graders if self.turns else []

    @property
    def is_multi_turn(self) -> bool:
        return len(self.turns) > 1

    @classmethod
    def from_yaml(cls, path: str | os.PathLike[str]) -> EvalCase:
        """The case in a file that holds one."""
        return _only([case for _, case in discover([path])], os.fspath(path))

    @classmethod
    def from_yaml_string(cls, content: str) -> EvalCase:
        return _only([_from_engine(values) for values in _engine.read("parse", content)], "the YAML text")

    def to_yaml(self) -> str:
        return str(_engine.read("yaml", self._values()))

    def _values(self) -> dict[str, Any]:
        """The case as a suite file would write it."""
        values = self.model_dump(exclude_defaults=True)
        for key in ("expected", "graders"):
            if f"also_{key}" in values:
                values[key] = values.pop(f"also_{key}")
        return {"name": self.name} | values


class EvalSuite(Model):
    """Test cases that run together. `defaults` may give their `timeout` and `retries`."""

    name: str
    description: str | None = None
    test_cases: list[EvalCase] = Field(default_factory=list)
    defaults: dict[str, Any] = Field(default_factory=dict)
    tags: list[str] = Field(default_factory=list)

    @classmethod
    def from_directory(cls, path: str | os.PathLike[str], name: str | None = None) -> EvalSuite:
        """The cases in a folder and the folders below it."""
        if not os.path.isdir(path):
            raise InvalidError(f"{os.fspath(path)} is not a folder")
        cases = [case for _, case in discover([path])]
        return cls(name=name or os.path.basename(os.path.abspath(path)), test_cases=cases)

    def filter_by_tags(self, tags: Iterable[str]) -> EvalSuite:
        """The suite with only the cases that have any of `tags`."""
        wanted = {tags} if isinstance(tags, str) else set(tags)
        cases = [case for case in self.test_cases if wanted.intersection(case.tags + self.tags)]
        return self.model_copy(update={"test_cases": cases})


def discover(paths: list[Any], config: dict[str, Any] | None = None) -> list[tuple[str, EvalCase]]:
    """The cases that `assize run` would find, each with the name of its suite."""
    cases = []
    for found in _engine.read("discover", {"paths": paths, "config": config or {"values": {}}}):
        shared = [{"type": check.pop("type"), "params": check} for check in found["shared"]]
        case = _from_engine(found["values"] | {"graders": shared + (found["values"]["graders"] or [])})
        case._folder = os.path.abspath(found["folder"])
        cases.append((found["suite"], case))
    return cases


def _from_engine(values: dict[str, Any]) -> EvalCase:
    def stated(fields: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in fields.items() if value not in (None, [], {})}
        if len(kept.get("reference_output", ())) == 1:
            (kept["reference_output"],) = kept["reference_output"]
        return kept | {key: [stated(item) for item in kept[key]] for key in ("turns", "graders") if key in kept}

    if values["cases"] is not None or values["data"] is not None:
        raise InvalidError("this YAML stands for several cases\n  help: read it with EvalSuite.from_directory")
    return EvalCase.model_validate(stated(values))


def _only(cases: list[EvalCase], place: str) -> EvalCase:
    if len(cases) != 1:
        raise InvalidError(f"{place} holds {len(cases)} cases, not one\n  help: read it with EvalSuite.from_directory")
    return cases[0]
