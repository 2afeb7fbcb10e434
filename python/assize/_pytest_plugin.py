"""The pytest plugin: an undecided assertion is an error, and with `--assize`, YAML test cases are tests.

pytest loads this in every project that has assize installed, so it imports the engine only when it is asked to.
"""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from .errors import AssizeError, UnavailableError, UndecidedError

# The cases of the last run, by test id, or the error that ended it.
OUTCOMES = pytest.StashKey[dict[str, Any]]()
HOMES = pytest.StashKey[list[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    collect = "collect the YAML test cases of assize's suites, and of any YAML file that is named"
    group = parser.getgroup("assize")
    group.addoption("--assize", action="store_true", help=collect)
    group.addoption("--assize-config", metavar="FILE", help="the config file [default: assize.yaml]")
    parser.addini("assize", collect, type="bool", default=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    undecided = call.excinfo and call.excinfo.errisinstance((UndecidedError, UnavailableError))
    if undecided and call.when == "call":
        # pytest, its JUnit report and xdist all tell an error from a failure by the phase alone.
        report.when, report.outcome = "setup", "failed"
        vars(report).pop("wasxfail", None)


def _config_file(config: pytest.Config) -> Path | None:
    if named := config.getoption("assize_config"):
        return config.invocation_params.dir / str(named)
    folders = (config.invocation_params.dir, config.rootpath)
    files = (
        folder / f"{name}.{end}" for folder in folders for name in ("assize", "evaldeck") for end in ("yaml", "yml")
    )
    return next(filter(Path.is_file, files), None)


def _homes(config: pytest.Config) -> list[Path]:
    from .config import EvaldeckConfig

    if HOMES not in config.stash:
        project = EvaldeckConfig.load(_config_file(config))
        paths = [suite.path for suite in project.suites] or [project.test_dir]
        config.stash[HOMES] = [Path(project._root(), path).resolve() for path in paths]
    return config.stash[HOMES]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    config = parent.config
    if file_path.suffix not in (".yaml", ".yml") or not (config.getoption("assize") or config.getini("assize")):
        return None
    whole = file_path.resolve()
    below = (whole.relative_to(home).parts for home in _homes(config) if whole.is_relative_to(home))
    in_suite = any(not any(part.startswith(("_", ".")) for part in parts) for parts in below)
    if parent.session.isinitpath(file_path) or in_suite and file_path.stem not in ("assize", "evaldeck"):
        return SuiteFile.from_parent(parent, path=file_path)
    return None


class SuiteFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from . import _engine

        try:
            cases = _engine.read("discover", {"paths": [self.path], "config": {"file": _config_file(self.config)}})
        except AssizeError as error:
            raise self.CollectError(str(error)) from None
        for found in cases:
            item = SuiteCase.from_parent(self, name=found["values"]["name"], case_id=found["id"])
            item.extra_keyword_matches.update(found["values"]["tags"])
            yield item


class SuiteCase(pytest.Item):
    def __init__(self, *, case_id: str, **node: Any) -> None:
        super().__init__(**node)
        self.case_id = case_id

    def runtest(self) -> None:
        from .testing import assert_cases

        outcomes = self.config.stash.setdefault(OUTCOMES, {})
        if self.case_id not in outcomes:
            outcomes |= _run(self._company(), _config_file(self.config))
        cases = outcomes.pop(self.case_id)
        if isinstance(cases, str):
            raise UndecidedError(cases)
        assert_cases(cases)

    def _company(self) -> list[SuiteCase]:
        """The cases to run at once. A worker of xdist does not know which of them it will be given."""
        if hasattr(self.config, "workerinput") or self.config.getoption("maxfail"):
            return [self]
        later = self.session.items[self.session.items.index(self) + 1 :]
        skips = ("skip", "skipif")
        cases = (item for item in later if isinstance(item, SuiteCase) and not any(map(item.get_closest_marker, skips)))
        return [self, *(item for item in cases if item.case_id not in self.config.stash[OUTCOMES])]

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if excinfo.errisinstance((AssertionError, AssizeError)):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.case_id


def _run(items: list[SuiteCase], config: Path | None) -> dict[str, Any]:
    """For each test id, its case for each agent, or why it has none."""
    from ._commands import run

    ids = [item.case_id for item in items]
    try:
        result = run(
            *dict.fromkeys(map(os.fspath, (item.path for item in items))), case=ids, config=config, progress=False
        )
    except AssizeError as error:
        return dict.fromkeys(ids, str(error))
    judged: dict[str, list[Any]] = {test: [] for test in ids}
    for case in result.cases:
        judged[case.id if case.id in judged else case.id.rpartition("@")[0]].append(case)
    agents = len(result.spec.task.agents)
    unjudged = f"It was not judged: {result.cause}"
    return {test: cases if len(cases) == agents else unjudged for test, cases in judged.items()}
