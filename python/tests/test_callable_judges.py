"""Python callables as judges."""

import asyncio
import csv
import json
import subprocess
import sys
import threading
import types
from pathlib import Path

import pytest

import assize
from assize.graders import LLMGrader

KIND = {"scale": "pass_fail", "criteria": [{"name": "kind", "description": "It is kind."}]}
ONE = [{"input": "Q?", "output": "A."}]


def judged(judge, **options):
    return assize.judge(ONE, judge=judge, rubric=KIND, **options)


def test_a_named_judges_replies_are_read_and_reused_as_any_judges_are(cases):
    asked = []

    def judge(prompt):
        asked.append(prompt)
        return "**VERDICT:** FAIL" if "WRONG" in prompt else {"explanation": "Fine.", "verdict": "pass"}

    first, second = (assize.judge(cases, judge=assize.Judge(judge, name="v2"), rubric=KIND) for _ in range(2))
    assert [case.verdict for case in second.cases] == ["pass", "fail", "pass", "pass"]
    assert (len(asked), first.summary.calls, second.summary.cached) == (4, 4, 4)


@pytest.mark.parametrize("reply", ["I cannot say.", None, 5])
def test_an_unreadable_reply_is_an_error(reply):
    assert judged(lambda prompt: reply).cases[0].verdict == "error"


def test_parameters_choose_the_form_of_the_request():
    seen = {}

    def judge(messages, schema):
        seen.update(roles=[message["role"] for message in messages], keys=list(schema["properties"]))
        return "PASS"

    judged(judge)
    assert seen == {"roles": ["system", "user"], "keys": ["explanation", "issues", "verdict"]}


def test_plain_callables_are_called_together(cases):
    together = threading.Barrier(4, timeout=60)

    def judge(prompt):
        together.wait()
        return "PASS"

    assert assize.judge(cases, judge=judge, rubric=KIND).summary.passed == 4


def test_an_async_judge_runs_on_the_callers_loop():
    async def main():
        loop = asyncio.get_running_loop()

        async def judge(prompt):
            return "PASS" if asyncio.get_running_loop() is loop else "FAIL"

        return await assize.judge_async(ONE, judge=judge, rubric=KIND)

    assert asyncio.run(main()).summary.passed == 1


class HttpError(Exception):
    def __init__(self, status):
        self.response = types.SimpleNamespace(status_code=status, headers={"retry-after": "0.01"})


@pytest.mark.parametrize(
    ("error", "calls", "verdict"),
    [
        (ConnectionError(), 3, "pass"),
        (HttpError(429), 3, "pass"),
        (HttpError(400), 1, "error"),
        (NameError(), 1, "error"),
    ],
)
def test_only_what_may_mend_is_tried_again(error, calls, verdict):
    tries = []

    def judge(prompt):
        tries.append(prompt)
        if len(tries) < 3:
            raise error
        return "PASS"

    assert (judged(judge).cases[0].verdict, len(tries)) == (verdict, calls)


def test_a_refused_key_stops_the_run_with_a_warning():
    def judge(prompt):
        raise HttpError(401)

    with pytest.warns(RuntimeWarning, match="stopped before its end.*HttpError"):
        assert judged(judge).exit_code == 3


def test_no_other_judge_sees_the_cases(monkeypatch, mock):
    monkeypatch.setenv("ASSIZE_JUDGE", "openai")
    case = {"name": "a", "input": "Q", "output": "A", "graders": [{"type": "llm", "model": "gpt-4o-mini"}]}
    Path("suite.yaml").write_text(json.dumps(case))
    before = mock.calls()
    assert judged(lambda prompt: "PASS").summary.passed == 1
    assert assize.run("suite.yaml", judge=lambda prompt: "PASS").summary.passed == 1
    assert mock.calls() == before


def test_the_configs_list_of_allowed_judges_holds():
    Path("assize.yaml").write_text("allowed_judges: [embedded]")
    with pytest.raises(assize.InvalidError, match="does not allow"):
        judged(lambda prompt: "PASS")


def test_different_callables_never_share_replies():
    assert [judged(judge).cases[0].verdict for judge in (lambda _: "PASS", lambda _: "FAIL")] == ["pass", "fail"]


def gateway(state):
    """Its model is named in a dict that it also writes to. Only the lenient model passes anything."""

    def ask(prompt):
        state["calls"] += 1
        return "PASS" if state["model"] == "lenient" else "FAIL"

    return ask


def suite(count=1):
    for n in range(count):
        case = {"name": f"c{n}", "input": f"Q{n}", "output": "A", "graders": [{"type": "llm", "task": "It is kind."}]}
        Path("evals").mkdir(exist_ok=True)
        Path(f"evals/c{n}.yaml").write_text(json.dumps(case))
    return "evals"


TRACE, CASE = assize.Trace(input="Q?", output="A."), assize.EvalCase(name="a", input="Q?")


def by_run(judge):
    return lambda: judged(judge).summary.passed == 1


def by_suite(judge):
    return lambda: assize.run(suite(), judge=judge).summary.passed == 1


def by_evaluator(judge):
    evaluator = assize.Evaluator([LLMGrader(task="It is kind.")], judge=judge)
    return lambda: evaluator.evaluate(TRACE, CASE).passed


def by_grader(judge):
    grader = LLMGrader(task="It is kind.", model=judge)
    return lambda: grader.grade(TRACE, CASE).passed


def by_assertion(judge):
    def passes():
        try:
            assize.assert_passes("A.", input="Q?", criterion="It is kind.", judge=judge)
        except AssertionError:
            return False
        return True

    return passes


WAYS = [by_run, by_suite, by_evaluator, by_grader, by_assertion]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("wrap", [lambda ask: ask, assize.Judge], ids=["bare", "wrapped"])
def test_a_judge_with_no_name_never_gets_another_models_grades(way, wrap):
    state = {"model": "lenient", "calls": 0}
    passes = way(wrap(gateway(state)))
    assert passes()
    state["model"] = "harsh"
    assert (passes(), state["calls"]) == (False, 2)


@pytest.mark.parametrize("way", WAYS)
def test_a_named_judge_is_asked_again_only_under_another_name(way):
    state = {"model": "lenient", "calls": 0}
    passed = [way(assize.Judge(gateway(state), name=name))() for name in ("v1", "v1", "v2")]
    assert (passed, state["calls"]) == ([True] * 3, 2)


def test_a_name_does_not_share_replies_with_a_function_called_the_same():
    lenient, harsh = (gateway({"model": model, "calls": 0}) for model in ("lenient", "harsh"))
    for way in WAYS:
        assert [way(judge)() for judge in (lenient, assize.Judge(harsh, name="ask"), lenient)] == [True, False, True]


def test_an_empty_name_is_refused():
    with pytest.raises(assize.InvalidError, match="`name` is empty"):
        assize.Judge(print, name=" ")


def test_a_judge_with_no_name_is_asked_each_question_once_in_a_run():
    state = {"model": "lenient", "calls": 0}
    assert assize.judge(ONE * 5, judge=gateway(state), rubric=KIND).summary.passed == 5
    assert state["calls"] == 1

    twins = assize.EvalSuite(name="twins", test_cases=[assize.EvalCase(name=name, input="Q?") for name in "abc"])
    evaluator = assize.Evaluator([LLMGrader(task="It is kind.")], judge=gateway(state))
    assert evaluator.evaluate_suite(twins, lambda text: "A.").passed == 3
    assert state["calls"] == 2


def test_lambdas_that_judge_together_keep_their_own_grades():
    passes, fails = lambda _: "PASS", lambda _: "FAIL"
    panel = judged([passes, fails])
    assert [judge["name"] for judge in panel.spec.judges] == ["python:lambda", "python:lambda#2"]
    assert panel.cases[0].verdict == "review"
    with pytest.raises(assize.InvalidError, match="named twice"):
        judged([passes, passes])

    graders = [LLMGrader(task="It is kind.", model=judge) for judge in (passes, fails)]
    graded = asyncio.run(assize.Evaluator(graders).evaluate_async(TRACE, CASE))
    assert [grade.passed for grade in graded.grades] == [True, False]


@pytest.mark.parametrize("kind", ["judge", "suite"])
def test_runs_of_a_judge_with_no_name_are_compared_with_a_note(kind):
    def run(**options):
        if kind == "suite":
            return assize.run(suite(20), judge=gateway(state), **options)
        rows = [{"input": f"Q{n}", "output": "A."} for n in range(20)]
        return assize.judge(rows, judge=gateway(state), rubric=KIND, **options)

    state = {"model": "lenient", "calls": 0}
    before = run()
    before.save("baseline.json")
    assert run(baseline=before).exit_code == 0
    state["model"] = "harsh"
    after = run(baseline="baseline.json")
    difference = assize.diff(before, after)
    assert (after.exit_code, difference.outcome) == (1, "worse")
    assert any("`python:ask` was given no `name`" in note for note in difference.notes)


@pytest.mark.parametrize(("name", "lent"), [(None, False), ("v1", True)])
def test_labels_correct_their_own_run_and_a_later_one_only_under_a_name(name, lent):
    def run(day):
        rows = [{"input": f"Q{n} of {day}", "output": "Fine." if n % 2 else "WRONG"} for n in range(100)]
        judge = assize.Judge(lambda prompt: "FAIL" if "WRONG" in prompt else "PASS", name=name)
        return assize.judge(rows, judge=judge, rubric=KIND)

    def label(*options):
        subprocess.run([sys.executable, "-m", "assize", "label", first.run, *options], check=True)

    first = run("Monday")
    label("--sample", "80", "--output-file", "sheet.csv")
    with open("sheet.csv", encoding="utf-8-sig", newline="") as sheet:
        rows = [row | {"label": "fail" if row["output"] == "WRONG" else "pass"} for row in csv.DictReader(sheet)]
    with open("sheet.csv", "w", encoding="utf-8", newline="") as sheet:
        writer = csv.DictWriter(sheet, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    label("--import", "sheet.csv")
    agreement = assize.agree(first)
    assert (agreement.accuracy.value, agreement.corrected_rate.value) == (1, pytest.approx(0.5))
    assert (first.run in str(run("Tuesday").to_dict())) == lent
