"""evaldeck's classes, over the engine."""

import asyncio
import http.server
import json
import os
import re
import runpy
import threading
import time
from pathlib import Path

import pydantic
import pytest
from opentelemetry.sdk.trace import TracerProvider

import assize
from assize import EvalCase, EvalSuite, Evaluator, GradeResult, Step, Trace, Turn, graders, metrics
from assize.graders import LLMGrader, LLMRubricGrader
from assize.integrations import EvaldeckSpanProcessor

SUITES = Path(os.environ["ASSIZE_SHARED"], "data", "suites")
CASE = EvalCase(name="case", input="Where is order 7?")


def answer(output="It has shipped."):
    steps = [Step.tool_call("find", {"id": 7}, object), Step.llm_call("m", "in", "out"), Step.tool_call("mail")]
    return Trace(input="Where is order 7?", output=output, steps=steps)


def statuses(result):
    return [(grade.grader_name, grade.status.value) for grade in result.grades]


def test_a_program_written_for_evaldeck_runs(capsys):
    runpy.run_path(str(SUITES / "python_api.py"))
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == ["delivery_day", "tool_called", "llm", "llm_rubric"]
    assert lines[0] == "delivery_day True"


@pytest.mark.parametrize("file", sorted(SUITES.glob("*.yaml")), ids=lambda file: file.name)
def test_a_yaml_case_survives_a_round_trip_and_is_graded_as_the_command_grades_it(file):
    case = EvalCase.from_yaml(file)
    assert EvalCase.from_yaml_string(case.to_yaml()).model_dump() == case.model_dump()

    def agent(text):
        return answer()

    (ours,) = Evaluator(judge="openai").evaluate_suite(EvalSuite(name="s", test_cases=[case]), agent).results
    assert ours.status == assize.run(file, agent=agent, judge="openai").cases[0].verdict


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        (graders.ContainsGrader(["SHIPPED"]), graders.ContainsGrader(["SHIPPED"], case_sensitive=True)),
        (graders.NotContainsGrader(["lost"]), graders.NotContainsGrader(["has"])),
        (graders.EqualsGrader("It  has shipped."), graders.EqualsGrader("")),
        (graders.RegexGrader("^it", flags=re.I), graders.RegexGrader(re.compile("^it"))),
        (graders.ToolCalledGrader(["mail"]), graders.ToolCalledGrader(["refund"])),
        (graders.ToolNotCalledGrader(["refund"]), graders.ToolNotCalledGrader(["mail"])),
        (graders.ToolOrderGrader(["find", "mail"]), graders.ToolOrderGrader(["mail", "find"])),
        (graders.MaxStepsGrader(3), graders.MaxStepsGrader(2)),
        (graders.MaxToolCallsGrader(2), graders.MaxToolCallsGrader(1)),
        (graders.MaxLLMCallsGrader(1), graders.MaxLLMCallsGrader(0)),
        (graders.TaskCompletedGrader(), graders.TaskCompletedGrader(require_success=False)),
        (graders.CustomGrader(lambda trace, case: True), graders.CustomGrader(lambda trace, case: False)),
    ],
    ids=repr,
)
def test_each_code_grader_passes_and_fails_alone_and_in_an_evaluator(holds, fails):
    for grader, passed in ((holds, True), (fails, False)):
        assert grader.grade(answer(), CASE).passed is passed
        assert asyncio.run(grader.grade_async(answer(), CASE)).passed is passed
        assert statuses(Evaluator([grader]).evaluate(answer(), CASE)) == [(grader.name, "pass" if passed else "fail")]
    assert not Path(".assize").exists()


def test_a_grader_alone_takes_its_value_from_the_case_and_ignores_other_checks():
    case = EvalCase(name="c", input="Q", expected={"output_contains": ["lost"], "tools_called": ["find", "pay"]})
    grade = graders.ToolCalledGrader().grade(answer(), case)
    assert (grade.status, grade.expected, grade.actual) == ("fail", ["find", "pay"], ["find", "mail"])
    assert LLMGrader(model="openai").grade(answer(), case).passed


def test_expected_checks_run_beside_explicit_graders_and_spare_the_judge(mock):
    case = EvalCase(name="c", input="Q", expected=assize.ExpectedBehavior(output_equals="No."))
    before = mock.calls()
    result = Evaluator([LLMGrader(model="openai")]).evaluate(answer(), case)
    assert statuses(result) == [("equals", "fail"), ("llm", "skip")] and mock.calls() == before


def test_a_misspelt_key_is_refused():
    with pytest.raises(pydantic.ValidationError, match="output_contain"):
        EvalCase(name="c", input="Q", expected={"output_contain": ["x"]})
    with pytest.raises(assize.InvalidError, match="treshold"):
        Evaluator().evaluate(answer(), EvalCase(name="c", input="Q", graders=[{"type": "llm", "treshold": 4}]))


def test_no_hosted_judge_is_called_unless_it_is_named():
    with pytest.raises(assize.InvalidError, match="judge"):
        LLMGrader(prompt="Is {output} kind?").grade(answer(), CASE)


def test_a_threshold_is_on_the_prompts_scale_and_the_score_is_a_fraction():
    def grade(score):
        grader = LLMGrader(prompt="Rate {output} from 1 to 5.", threshold=4, model=lambda prompt: f"SCORE: {score}")
        return Evaluator([grader]).evaluate(answer(), CASE).grades[0]

    assert [(grade(score).status, grade(score).score) for score in (5, 1)] == [("pass", 1.0), ("fail", 0.2)]


def test_a_rubrics_scores_are_averaged_against_the_threshold():
    def judge(prompt):
        return {"explanation": "So.", "score": 5 if "Easy" in prompt else 2}

    rubric = {"clarity": "Easy to follow", "steps": "None is missing"}
    grades = [LLMRubricGrader(rubric, bar, model=judge).grade(answer(), CASE) for bar in (0.7, 0.71)]
    assert [(grade.passed, grade.score) for grade in grades] == [(True, 0.7), (False, 0.7)]
    assert [criterion["score"] for criterion in grades[0].details["criteria"]] == [5, 2]


def test_an_unreadable_reply_is_an_error_and_is_asked_for_again_next_time():
    replies = ["Hm.", "Hm.", "PASS"]
    evaluator = Evaluator([LLMGrader()], judge=lambda prompt: replies.pop(0))
    assert [evaluator.evaluate(answer(), CASE).status for _ in range(2)] == ["error", "pass"]


class Counting(http.server.BaseHTTPRequestHandler):
    """Notes the port that each call comes from."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.ports.append(self.client_address[1])
        body = json.dumps({"choices": [{"message": {"content": "PASS"}, "finish_reason": "stop"}]}).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body))


def test_single_evaluations_share_a_connection_and_the_stored_replies(monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Counting) as server:
        server.ports, server.block_on_close = [], False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        try:
            for number in [*range(20), *range(20)]:
                assert Evaluator([LLMGrader(model="gpt-4o-mini")]).evaluate(answer(f"No. {number}"), CASE).passed
        finally:
            server.shutdown()
    assert len(server.ports) == 20 and len(set(server.ports)) <= 2


def test_a_graders_own_key_is_used(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert LLMGrader(model="gpt-4o-mini", api_key="mock", temperature=0.5).grade(answer(), CASE).passed


def test_the_configs_privacy_settings_apply():
    Path("assize.yaml").write_text("redact: true")
    seen = []
    LLMGrader(model=lambda prompt: seen.append(prompt) or "PASS").grade(answer("Mail ann@example.com."), CASE)
    assert len(seen) == 1 and "ann@example.com" not in seen[0]


def test_your_own_graders_get_the_real_objects_and_their_crash_is_an_error():
    class Stricter(graders.ContainsGrader):
        def grade(self, trace, test_case):
            assert trace.steps[0].tool_result is object and test_case is CASE
            return GradeResult.passed_result("stricter", details={"inner": super().grade(trace, test_case).passed})

    result = Evaluator([Stricter(["shipped"]), graders.CustomGrader(lambda *_: 1 / 0)]).evaluate(answer(), CASE)
    assert result.grades[0].details == {"inner": True}
    assert result.status == "error" and "ZeroDivisionError" in result.error


def test_an_error_inside_a_composite_is_not_a_failure():
    crash, fail = graders.CustomGrader(lambda *_: 1 / 0), graders.ContainsGrader(["lost"])
    found = [graders.CompositeGrader([crash, fail], every).grade(answer(), CASE).status for every in (True, False)]
    assert found == ["fail", "error"]


def test_metrics_are_measured():
    kinds = [metrics.LLMCallCountMetric, metrics.ToolDiversityMetric, metrics.StepEfficiencyMetric]
    case = EvalCase(name="c", input="Q", expected={"max_steps": 2})
    result = Evaluator(metrics=[kind() for kind in kinds]).evaluate(answer(), case)
    assert [metric.value for metric in result.metrics] == [1, 1, 2 / 3]


def test_a_conversation_gets_its_history_and_stops_at_the_first_failure():
    turns = [Turn(user="a"), Turn(user="b", expected={"output_equals": "a|0a"}), Turn(user="c")]
    case = EvalCase(name="talk", turns=turns)

    def agent(text, history):
        return "|".join(message.content for message in history) or "0a"

    def play(*extra):
        return Evaluator(extra).evaluate_suite(EvalSuite(name="s", test_cases=[case]), agent).results[0]

    assert play().passed and play().metrics
    assert play(graders.ContainsGrader(["zzz"])).failed_at_turn == 2
    turns[1].expected.output_equals = "other"
    assert [turn.status for turn in play().turn_results] == ["pass", "fail", "skip"]


def test_an_agent_that_is_late_or_crashes_is_an_error_of_that_case_alone():
    tries = []

    def agent(text):
        tries.append(text)
        time.sleep(5 * (text == "slow"))
        return {"output": "ok", "steps": [{"type": "tool_call", "tool_name": "t"}]} if text == "fine" else 1 / 0

    fine = EvalCase(name="fine", input="fine", expected={"tools_called": ["t"]})
    cases = [EvalCase(name="slow", input="slow", timeout=0.1), EvalCase(name="crash", input="crash", retries=2), fine]
    seen = []
    result = Evaluator().evaluate_suite(EvalSuite(name="s", test_cases=cases), agent, on_result=seen.append)
    assert [case.status for case in result.results] == ["error", "error", "pass"] and len(seen) == 3
    assert "timed out" in result.results[0].error and tries.count("crash") == 3


def test_the_runner_reads_the_projects_config_agent_suites_and_custom_graders():
    Path("evaldeck.yaml").write_text("agent: {module: shop_bot, function: reply}\ngraders: {llm: {model: gpt-4o-mini}}")
    Path("shop_bot.py").write_text("def reply(text): return text\ndef short(trace, case): return len(trace.output) < 9")
    Path("tests/evals/core").mkdir(parents=True)
    Path("tests/evals/core/all.yaml").write_text(
        "expected: {output_not_contains: [secret]}\n"
        "graders: [{type: llm}, {type: custom, module: shop_bot, function: short}]\n"
        "cases: [{name: a, input: Hi, tags: [smoke]}, {name: b, input: WRONG}, {name: c, input: secret}]"
    )
    runner = assize.EvaluationRunner()
    (suite,) = runner.run().suites
    assert suite.suite_name == "core"
    assert [[grade.grader_name for grade in case.failed_grades] for case in suite.results] == [
        [],
        ["llm"],
        ["not_contains"],
    ]
    assert runner.run(tags=["smoke"]).all_passed
    with pytest.raises(assize.InvalidError, match="no test case"):
        runner.run(tags=["smok"])
    runner.config.save("copy.yaml")
    assert assize.EvaldeckConfig.load("copy.yaml").model_dump() == runner.config.model_dump()


def test_spans_become_a_trace():
    provider, processor = TracerProvider(), EvaldeckSpanProcessor()
    provider.add_span_processor(processor)

    def span(kind, **attributes):
        attributes = {key.replace("_", "."): value for key, value in attributes.items()}
        return provider.get_tracer("t").start_as_current_span(
            kind, attributes={"openinference.span.kind": kind, **attributes}
        )

    with span("AGENT", input_value="Where?", output_value="Here."):
        with span("TOOL", tool_name="find", input_value='{"id": 7}', tool_parameters='{"type": "object"}'):
            pass
        with provider.get_tracer("t").start_as_current_span("GET /"), span("LLM", output_value="Here."):
            pass

    trace = processor.get_latest_trace()
    assert (trace.input, trace.output, trace.tools_called, trace.step_count) == ("Where?", "Here.", ["find"], 2)
    assert trace.tool_calls[0].tool_args == {"id": 7}
    assert [found.id for found in processor.get_all_traces()] == [trace.id]
    processor.reset()
    assert processor.get_trace(trace.id) is None


def paying(text, history):
    return Trace(input=text, output="Done.", steps=[Step.tool_call(text, {"sum": 5})])


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"expected": {"tools_not_called": ["pay"]}}, "fail"),
        ({"graders": [{"type": "tool_not_called", "params": {"forbidden": ["pay"]}}]}, "fail"),
        ({"expected": {"tool_calls": [{"name": "pay", "args": {"sum": 5}}]}}, "pass"),
    ],
)
def test_a_cases_tool_checks_cover_every_turn(keys, status):
    case = EvalCase(name="c", turns=[{"user": "pay"}, {"user": "chat"}], **keys)
    for given in (case, EvalCase.from_yaml_string(case.to_yaml())):
        suite = EvalSuite(name="s", test_cases=[given])
        assert Evaluator().evaluate_suite(suite, paying).results[0].status == status


def test_a_callable_plays_the_simulated_user():
    def user(prompt):
        return '{"message": "", "status": "goal_met"}' if "Done." in prompt else '{"message": "pay"}'

    case = EvalCase(name="c", user={"goal": "Pay the bill."}, expected={"tools_called": ["pay"]})
    (result,) = Evaluator(judge=user).evaluate_suite(EvalSuite(name="s", test_cases=[case]), paying).results
    assert (result.status, [turn.user_input for turn in result.turn_results]) == ("pass", ["pay"])
