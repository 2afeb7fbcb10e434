"""Python callables as judges."""

import asyncio
import functools
import json
import os
import threading
import types
from pathlib import Path

import pytest

import assize

KIND = {"scale": "pass_fail", "criteria": [{"name": "kind", "description": "It is kind."}]}
ONE = [{"input": "Q?", "output": "A."}]


def judged(judge, **options):
    return assize.judge(ONE, judge=judge, rubric=KIND, **options)


def name(function):
    return assize.Judge(function).name


def test_replies_are_read_and_stored_as_any_judges_are(cases):
    asked = []

    def judge(prompt):
        asked.append(prompt)
        return "**VERDICT:** FAIL" if "WRONG" in prompt else {"explanation": "Fine.", "verdict": "pass"}

    first, second = (assize.judge(cases, judge=judge, rubric=KIND) for _ in range(2))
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


class Gateway:
    def __init__(self, model):
        self.model, self.calls, self.seen = model, 0, {"n": 0}

    def __call__(self, prompt):
        self.calls += 1
        self.seen["n"] += 1
        return self.client

    @functools.cached_property
    def client(self):
        return self.model

    def ask(self, prompt):
        return self(prompt)

    def switched_to(self, model):
        self.model = model
        return self


def closure(model):
    count = 0

    def judge(prompt):
        nonlocal count
        count += 1
        return model

    return judge


def with_global(model):
    scope = {"SETTINGS": {"model": model}}
    exec("def helper(): return SETTINGS['model']\ndef judge(prompt): return helper()", scope)
    return scope["judge"]


@pytest.mark.parametrize(
    "make",
    [
        closure,
        with_global,
        Gateway,
        lambda model: Gateway(model).ask,
        lambda model: Gateway(None).switched_to(model),
        lambda model: functools.partial(lambda prompt, model: model, model=model),
        lambda model: lambda prompt, model=model: model,
        lambda model: functools.lru_cache(closure(model)),
    ],
)
def test_a_callable_is_known_by_what_it_reads_and_not_by_what_it_counts(make):
    used = make("small")
    used("A prompt")
    assert name(used) == name(make("small")) != name(make("large"))


def test_a_variable_of_the_environment_that_it_names_counts(monkeypatch):
    def judge(prompt):
        return os.environ.get("JUDGE_MODEL")

    unset = name(judge)
    monkeypatch.setenv("JUDGE_MODEL", "large")
    assert name(judge) != unset


def test_two_methods_of_one_object_differ_and_a_given_name_stands():
    gateway = Gateway("small")
    assert name(gateway.ask) != name(gateway)
    assert assize.Judge(gateway, name="v2").name == "python:v2"
