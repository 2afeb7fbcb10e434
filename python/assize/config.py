"""The project's config, as an object."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr

from . import _engine


class _Section(BaseModel):
    """It may hold any key of `assize.yaml`. The engine refuses those that it does not know."""

    model_config = ConfigDict(extra="allow")


class AgentConfig(_Section):
    module: str | None = None
    function: str | None = None
    class_name: str | None = None
    framework: str | None = None


class SuiteConfig(_Section):
    name: str
    path: str
    tags: list[str] = Field(default_factory=list)


class ExecutionConfig(_Section):
    workers: int = Field(default=0, ge=0)
    timeout: float | None = Field(default=None, gt=0)
    retries: int | None = Field(default=None, ge=0)


class GraderDefaults(_Section):
    llm_model: str | None = None
    llm_provider: str | None = None
    timeout: float | None = None


class ThresholdConfig(_Section):
    min_pass_rate: float = 0.0
    max_failures: int | None = None


class EvaldeckConfig(_Section):
    """`assize.yaml` or `evaldeck.yaml`."""

    version: int = 1
    agent: AgentConfig = Field(default_factory=AgentConfig)
    test_dir: str = "tests/evals"
    suites: list[SuiteConfig] = Field(default_factory=list)
    execution: ExecutionConfig = Field(default_factory=ExecutionConfig)
    defaults: dict[str, Any] = Field(default_factory=dict)
    graders: GraderDefaults = Field(default_factory=GraderDefaults)
    thresholds: ThresholdConfig = Field(default_factory=ThresholdConfig)
    output_dir: str | None = None
    _file: str | None = PrivateAttr(default=None)

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> EvaldeckConfig:
        """Reads `path`, or else the config in the working folder. With neither, everything has its default."""
        if path is not None and not os.path.exists(path):
            raise FileNotFoundError(f"there is no config file {os.fspath(path)}")
        found = _engine.read("config", {"file": path})
        values = found["values"]
        values["graders"] |= {f"llm_{key}": name for key, name in (values["graders"].pop("llm") or {}).items() if name}
        for section in ("agent", "execution", "graders", "thresholds", "defaults"):
            values[section] = _stated(values[section] or {})
        # An empty list of allowed judges allows none.
        allowed = {} if values["allowed_judges"] is None else {"allowed_judges": values["allowed_judges"]}
        config = cls.model_validate(_stated(values) | allowed)
        config._file = found["file"] and os.path.abspath(found["file"])
        return config

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(_engine.read("yaml", self._given()["values"]), encoding="utf-8")

    def _given(self) -> dict[str, Any]:
        return {"file": self._file, "values": self.model_dump(exclude_defaults=True)}

    def _root(self) -> str:
        return os.path.dirname(self._file or "") or "."


def _stated(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, [], {}) and value is not False}
