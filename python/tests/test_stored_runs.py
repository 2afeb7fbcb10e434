"""The functions that work on a stored run: resume, label and tune."""

import csv
import json
import math
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

import assize
from assize import _engine, _options

SCORED = {"threshold": 60, "criteria": [{"name": "right", "description": "It is right."}]}


@pytest.mark.parametrize("name", _options.KEYWORDS)
def test_the_typed_keywords_are_those_of_the_request(name):
    positional = {"file", "files", "paths", "base", "new", "run", "subject"}
    of_request = set(_engine.read("keywords", name)) - positional
    typed = {keyword.rstrip("_") for keyword in _options.KEYWORDS[name].__optional_keys__}
    assert of_request <= typed
    assert typed - of_request <= {"store", "config", "output_file", "progress", "judge", "agent"}


@pytest.mark.parametrize("option", ["min_pass_rate", "budget"])
def test_nan_is_not_taken_for_an_option_left_out(cases, option):
    with pytest.raises(assize.InvalidError, match=option):
        assize.judge(cases, judge="openai", **{option: math.nan})


def test_a_run_is_labelled_and_its_rubric_tuned():
    def lenient(prompt):
        return json.dumps({"explanation": "So.", "score": 70 if "A bad answer" in prompt else 90})

    rows = [{"id": n, "input": "q", "output": f"A {'bad' if n % 2 else 'good'} answer, {n}."} for n in range(100)]
    result = assize.judge(rows, judge=lenient, rubric=SCORED)
    drawn = assize.label(result, sample=80, output_file="sheet.csv").drawn
    assert len(drawn) == 80 and "A good answer" in Path("sheet.csv").read_text()
    with open("ann.csv", "w", newline="") as sheet:
        csv.writer(sheet).writerows([("id", "label"), *((id, "fail" if int(id) % 2 else "pass") for id in drawn)])
    assize.label(result, import_="ann.csv", rater="ann")
    assert assize.agree(result).corrected_rate.value == sum(int(id) % 2 == 0 for id in drawn) / 80

    tuning = assize.tune(result, no_calls=True, output_file="tuned.yaml")
    assert (tuning.improved, tuning.after) == (True, 1)
    assert assize.judge(rows, judge=lenient, rubric="tuned.yaml").summary.passed == 50


def test_a_suite_resumes_without_asking_its_callable_agent_again():
    asked = []

    def agent(text):
        asked.append(text)
        return "Fine."

    def down(prompt):
        raise RuntimeError("down")

    Path("a.yaml").write_text("{graders: [{type: llm}], cases: [{name: a, input: one}, {name: b, input: two}]}")
    first = assize.run("a.yaml", agent=agent, judge=assize.Judge(down, name="own"))
    assert first.exit_code == 3
    again = assize.resume(first, agent=agent, judge=assize.Judge(lambda prompt: "PASS", name="own"))
    assert (again.run, again.exit_code, sorted(asked)) == (first.run, 0, ["one", "two"])


def test_a_rubric_that_was_saved_in_the_browser_is_known_by_its_name(cases, saved_rubric):
    assert assize.judge(cases, judge="openai", rubric=saved_rubric).summary.passed == 3


@pytest.fixture
def saved_rubric():
    with subprocess.Popen([sys.executable, "-m", "assize", "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
        try:
            port = int(server.stdout.readline().rsplit(b":", 1)[1])
            body, headers = json.dumps({"yaml": json.dumps(SCORED)}).encode(), {"content-type": "application/json"}
            put = urllib.request.Request(f"http://127.0.0.1:{port}/api/rubrics/house", body, headers, method="PUT")
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(put).close()
        finally:
            server.terminate()
    return "house"
