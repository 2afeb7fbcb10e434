"""Free checks, and your own function as a grader. An argument left out comes from the case's `expected`."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any

from .._callables import Awaiter, describe, in_thread, load
from ..errors import InvalidError
from ..results import GradeResult, GradeStatus
from ..test_case import EvalCase
from ..trace import Trace
from .base import BaseGrader, EngineGrader

FLAG_LETTERS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}


class _Check(EngineGrader):
    """Its attributes have the names of the check's `params`."""

    _type: str
    _main: str
    _expected_key: str
    _options: tuple[str, ...] = ()

    def __init_subclass__(cls, check: str = "", main: str = "", expected: str = "") -> None:
        if check:
            cls.name = cls._type = check
            cls._main, cls._expected_key = main, expected

    def _value(self, test_case: EvalCase) -> Any:
        own = getattr(self, self._main)
        return getattr(test_case.expected, self._expected_key) if own is None else own

    def _keys(self, test_case: EvalCase) -> dict[str, Any] | None:
        if (value := self._value(test_case)) in (None, []):
            return None
        options = {option: getattr(self, option) for option in self._options}
        return {"type": self._type, "params": {self._main: value, **options}}


class _Search(_Check):
    _options = ("field", "case_sensitive")

    def __init__(self, values: Sequence[str] | None = None, field: str = "output", case_sensitive: bool = False):
        self.values, self.field, self.case_sensitive = values, field, case_sensitive


class ContainsGrader(_Search, check="contains", main="values", expected="output_contains"):
    """The output holds every one of `values`."""


class NotContainsGrader(_Search, check="not_contains", main="values", expected="output_not_contains"):
    """The output holds none of `values`."""


class EqualsGrader(_Check, check="equals", main="expected", expected="output_equals"):
    """The output is `expected`."""

    _options = ("field", "normalize_whitespace")

    def __init__(self, expected: str | None = None, field: str = "output", normalize_whitespace: bool = True):
        self.expected, self.field, self.normalize_whitespace = expected, field, normalize_whitespace


class RegexGrader(_Check, check="regex", main="pattern", expected="output_matches"):
    """`pattern` matches somewhere in the output."""

    _options = ("field",)

    def __init__(self, pattern: str | re.Pattern[str] | None = None, field: str = "output", flags: int = 0):
        if isinstance(pattern, re.Pattern):
            flags, pattern = flags | pattern.flags, pattern.pattern
        if flags & ~(sum(FLAG_LETTERS) | re.UNICODE):
            raise InvalidError("the flags of a pattern can be IGNORECASE, MULTILINE, DOTALL and VERBOSE")
        self.pattern, self.field, self.flags = pattern, field, flags

    def _value(self, test_case: EvalCase) -> Any:
        pattern = super()._value(test_case)
        letters = "".join(letter for flag, letter in FLAG_LETTERS.items() if self.flags & flag)
        return f"(?{letters}){pattern}" if pattern and letters else pattern


class ToolCalledGrader(_Check, check="tool_called", main="required", expected="tools_called"):
    """Each of the `required` tools was called."""

    def __init__(self, required: Sequence[str] | None = None):
        self.required = required


class ToolNotCalledGrader(_Check, check="tool_not_called", main="forbidden", expected="tools_not_called"):
    """None of the `forbidden` tools was called."""

    def __init__(self, forbidden: Sequence[str] | None = None):
        self.forbidden = forbidden


class ToolOrderGrader(_Check, check="tool_order", main="expected_order", expected="tool_call_order"):
    """The tools were called in this order, with any others between them."""

    def __init__(self, expected_order: Sequence[str] | None = None):
        self.expected_order = expected_order


class MaxStepsGrader(_Check, check="max_steps", main="max_steps", expected="max_steps"):
    def __init__(self, max_steps: int | None = None):
        self.max_steps = max_steps


class MaxToolCallsGrader(_Check, check="max_tool_calls", main="max_tool_calls", expected="max_tool_calls"):
    def __init__(self, max_tool_calls: int | None = None):
        self.max_tool_calls = max_tool_calls


class MaxLLMCallsGrader(_Check, check="max_llm_calls", main="max_llm_calls", expected="max_llm_calls"):
    def __init__(self, max_llm_calls: int | None = None):
        self.max_llm_calls = max_llm_calls


class TaskCompletedGrader(_Check, check="task_completed", main="require_success", expected="task_completed"):
    """The trace ended in success, with some output. The case's `task_completed` outweighs `require_success`."""

    def __init__(self, require_success: bool = True):
        self.require_success = require_success

    def _value(self, test_case: EvalCase) -> Any:
        wanted = test_case.expected.task_completed
        return self.require_success if wanted is None else wanted


class CustomGrader(BaseGrader):
    """A function of the trace and the case, plain or async, that returns a `GradeResult`, or true or false.

    CustomGrader(lambda trace, case: trace.total_tokens < 2000)
    """

    name = "custom"

    def __init__(
        self,
        func: Callable[[Trace, EvalCase], Any] | None = None,
        module: str | None = None,
        function: str | None = None,
    ) -> None:
        if func is None and not (module and function):
            raise InvalidError("a custom grader needs `func`, or both `module` and `function`")
        self.func, self.module, self.function = func, module, function

    def grade(self, trace: Trace, test_case: EvalCase) -> GradeResult:
        try:
            return self._result(Awaiter().finish(self._call(trace, test_case)))
        except Exception as error:
            return GradeResult.error_result(self.name, describe(error))

    async def grade_async(self, trace: Trace, test_case: EvalCase) -> GradeResult:
        try:
            returned = await in_thread(self._call, trace, test_case)
            return self._result(await returned if inspect.isawaitable(returned) else returned)
        except Exception as error:
            return GradeResult.error_result(self.name, describe(error))

    def _call(self, trace: Trace, test_case: EvalCase) -> Any:
        return (self.func or load(self.module or "", self.function))(trace, test_case)

    def _result(self, returned: object) -> GradeResult:
        if isinstance(returned, bool):
            status = GradeStatus.PASS if returned else GradeStatus.FAIL
            return GradeResult(grader_name=self.name, status=status, message=f"The function returned {returned}.")
        if not isinstance(returned, GradeResult):
            raise TypeError(f"the function returned {type(returned).__name__}, not a GradeResult, True or False")
        return returned
