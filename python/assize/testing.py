"""Asserting on answers in tests."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _native
from ._judges import JudgeLike
from ._result import Result
from .errors import UndecidedError
from .evaluator import Evaluator
from .graders import BaseGrader, LLMGrader, LLMRubricGrader
from .results import EvaluationResult
from .test_case import EvalCase
from .trace import Trace

MOST_CASES = 10
MOST_CHARS = 2000


def assert_passes(
    answer: str | Trace | EvaluationResult | Result,
    case: EvalCase | None = None,
    *,
    criterion: str | None = None,
    rubric: str | os.PathLike[str] | Mapping[str, Any] | None = None,
    graders: Sequence[BaseGrader] = (),
    judge: JudgeLike | None = None,
    **fields: Any,
) -> None:
    """Raises `AssertionError`, with the grades and their explanations, if the answer fails.

        assert_passes(bot.reply(question), input=question, reference="Paris")
        assert_passes(reply, input=question, criterion="It apologises.", judge="anthropic")
        assert_passes(assize.judge("answers.csv", min_pass_rate=0.9))

    `fields` are those of an `EvalCase`, such as `input`, `reference`, `context` and `expected`. With nothing else to
    grade by, the rubric is `general`. A `Result` must hold its gates, or if it has none, pass every case.

    If the judge is down or unsure, it raises `UndecidedError`, which pytest reports as an error and not a failure.
    """
    __tracebackhide__ = True
    if not isinstance(answer, (str, Trace, EvaluationResult, Result)):
        raise TypeError(f"assert_passes() takes a text, a trace or a result, not {type(answer).__name__}")
    if isinstance(answer, (EvaluationResult, Result)) and (case or criterion or rubric or graders or judge or fields):
        raise TypeError("a result is already graded, so assert_passes() takes nothing beside it")
    if isinstance(answer, Result):
        return _assert_result(answer)
    shown = ""
    if not isinstance(answer, EvaluationResult):
        if case and fields:
            raise TypeError(f"assert_passes() takes a case or its fields, not both: {', '.join(fields)}")
        if "reference" in fields:
            fields["reference_output"] = fields.pop("reference")
        all_graders = list(graders)
        if criterion:
            all_graders.append(LLMGrader(task=criterion))
        if rubric or not (case or all_graders or fields.keys() & {"expected", "gold"}):
            named = rubric or "general"
            all_graders.append(LLMRubricGrader(named if isinstance(named, Mapping) else os.fspath(named)))
        case = case or EvalCase(**{"name": "assert_passes"} | fields)
        trace = answer if isinstance(answer, Trace) else Trace(input=case.input, output=answer)
        shown = _texts({"input": trace.input, "output": trace.output})
        answer = Evaluator(all_graders, metrics=[], judge=judge).evaluate(trace, case)
    lines = []
    for grade in answer.grades:
        lines += _grades([{"criterion": grade.grader_name, "status": grade.status.value, "explanation": grade.message}])
        criteria = grade.details.get("criteria", ())
        if len(criteria) > 1 or any(criterion.get("issues") for criterion in criteria):
            lines += [f"  {line}" for line in _grades(criteria)]
    _settle([answer.status.value], "\n".join([f"The verdict is {answer.status.value}.{shown}", *lines]))


def assert_cases(cases: Sequence[Mapping[str, Any]]) -> None:
    """Asserts that each of these cases of a JSON report passed."""
    __tracebackhide__ = True
    others = sorted((case for case in cases if case["verdict"] != "pass"), key=lambda case: case["verdict"] != "fail")
    told = [
        "\n".join([f"{case['id']}: {case['verdict']}. {case['because']}{_texts(case)}", *_grades(case["grades"])])
        for case in others[:MOST_CASES]
    ]
    more = [f"And {len(others) - MOST_CASES} more."] if len(others) > MOST_CASES else []
    _settle([case["verdict"] for case in others], "\n\n".join(told + more))


def _assert_result(result: Result) -> None:
    __tracebackhide__ = True
    if not any(gate.name != "fail_on_warning" for gate in result.gates):
        if getattr(result, "kind", None) not in ("judge", "suite") or not hasattr(result, "summary"):
            raise TypeError("this result has neither verdicts nor a gate to assert on")
        assert_cases(result.cases)
    _settle([{0: "pass", 1: "fail"}.get(result.exit_code, "error")], repr(result))


def _settle(verdicts: Sequence[str], message: str) -> None:
    __tracebackhide__ = True
    message = _native.log_safe("".join(char if char.isprintable() or char == "\n" else " " for char in message))
    if "fail" in verdicts:
        raise AssertionError(message)
    if any(verdict != "pass" for verdict in verdicts):
        raise UndecidedError(message)


def _texts(case: Mapping[str, Any]) -> str:
    texts = ((field, case.get(field) or "") for field in ("input", "output"))
    return "".join(f"\n  {field}: {text[:MOST_CHARS]}{'…' * (len(text) > MOST_CHARS)}" for field, text in texts if text)


def _grades(grades: Iterable[Mapping[str, Any]]) -> list[str]:
    lines = []
    for grade in grades:
        score = "" if grade.get("score") is None else f" ({grade['score']:g})"
        lines.append(f"  {grade['status']:<7} {grade['criterion']}{score}: {grade['explanation'] or ''}")
        lines += [f"          - {issue}" for issue in grade.get("issues", ())]
    return lines
