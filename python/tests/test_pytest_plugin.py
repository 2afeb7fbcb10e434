"""The plugin, in pytest processes of their own."""

from xml.etree import ElementTree

import pytest

import assize

TESTS = """
from assize import assert_passes

class Down(Exception):
    status_code = 401

def down(prompt):
    raise Down("no entry")

def test_right():
    assert_passes("Paris.", input="Capital of France?", judge="openai")

def test_wrong():
    assert_passes("WRONG", input="Capital of France?", reference="Paris", judge="openai")

def test_outage():
    assert_passes("Paris.", input="Capital of France?", criterion="It is brief.", judge=down)
"""


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_failure_shows_the_grades_and_an_outage_is_an_error(pytester, workers):
    pytester.makepyfile(TESTS)
    ran = pytester.runpytest_subprocess("-n", workers, "--junitxml=junit.xml")
    ran.assert_outcomes(passed=1, failed=1, errors=1)
    ran.stdout.fnmatch_lines(["*no entry*", "*output: WRONG", "*fail*correctness*does not meet the criterion*"])
    tests = ElementTree.parse(pytester.path / "junit.xml").iter("testcase")
    found = {test.get("name"): [child.tag for child in test] for test in tests}
    assert found == {"test_right": [], "test_wrong": ["failure"], "test_outage": ["error"]}


@pytest.mark.parametrize("workers", ["0", "2"])
def test_yaml_cases_are_tests_on_request(pytester, workers):
    pytester.makepyfile(bot="def reply(text): return 1 / 0 if text == 'crash' else text")
    pytester.makefile(".yaml", assize="{judge: openai, agent: {module: bot, function: reply}}", compose="services: {}")
    cases = "graders: [{type: llm}]\ncases: [{name: a, input: Hi}, {name: b, input: WRONG}, {name: c, input: crash}]"
    pytester.makefile(".yaml", **{"tests/evals/all": cases, "tests/evals/_rubric": "criteria: []"})

    ran = pytester.runpytest_subprocess("--assize", "-n", workers)

    ran.assert_outcomes(passed=1, failed=1, errors=1)
    ran.stdout.fnmatch_lines(["*ZeroDivisionError*", "default/b: fail*"])
    if workers == "0":
        pytester.runpytest_subprocess().assert_outcomes()
        pytester.runpytest_subprocess("--assize", "tests/evals/all.yaml::a").assert_outcomes(passed=1)


def test_a_result_must_pass_every_case_unless_it_has_a_gate(cases):
    with pytest.raises(AssertionError, match="c1: fail"):
        assize.assert_passes(assize.judge(cases, judge="openai"))
    assize.assert_passes(assize.judge(cases, judge="openai", min_pass_rate=0.75))
    with pytest.raises(AssertionError, match="Gate lost"):
        assize.assert_passes(assize.judge(cases, judge="openai", min_pass_rate=0.8))
    with pytest.raises(assize.UndecidedError):
        assize.assert_passes(assize.judge(cases, judge=lambda prompt: "Hm."))
    with pytest.raises(TypeError, match="neither verdicts nor a gate"):
        assize.assert_passes(assize.judge(cases, judge="openai", dry_run=True))
