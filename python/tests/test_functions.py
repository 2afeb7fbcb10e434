"""The plain functions, on each kind of input."""

import asyncio
import dataclasses
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy
import pandas
import polars
import pytest

import assize

KIND = {"scale": "pass_fail", "criteria": [{"name": "kind", "description": "It is kind."}]}
VERDICTS = ["pass", "fail", "pass", "pass"]


def verdicts(result):
    return [case.verdict for case in result.cases]


def command(*args):
    return subprocess.run([sys.executable, "-m", "assize", *args], capture_output=True, text=True)


def test_the_result_is_the_commands_json_report(cases):
    pandas.DataFrame(cases).to_csv("cases.csv", index=False)
    ran = command("judge", "cases.csv", "--judge=openai", "--format=json", "--min-pass-rate=0.9", "--store=other")
    printed = json.loads(ran.stdout)

    result = assize.judge(Path("cases.csv"), judge="openai", min_pass_rate=0.9)

    assert (result.cases, result.summary, result.gates) == (printed["cases"], printed["summary"], printed["gates"])
    assert result.to_dict().keys() == printed.keys()
    assert result.exit_code == ran.returncode == 1
    assert result.summary.pass_rate.value == 0.75
    assert result.run in command("runs").stdout


@dataclasses.dataclass
class Row:
    id: str
    input: str
    output: str


def hugging_face(rows):
    import datasets

    return datasets.Dataset.from_list(rows).with_format("pandas")


@pytest.mark.parametrize(
    "form",
    [
        list,
        iter,
        pandas.DataFrame,
        lambda rows: pandas.DataFrame(rows).set_index("id"),
        polars.DataFrame,
        polars.LazyFrame,
        lambda rows: polars.DataFrame(rows).to_arrow(),
        lambda rows: {key: numpy.array([row[key] for row in rows]) for key in rows[0]},
        lambda rows: [Row(**row) for row in rows],
        hugging_face,
    ],
)
def test_every_kind_of_table_gives_the_same_cases(cases, form):
    result = assize.judge(form(cases), judge="openai")
    assert [(case.id, case.verdict) for case in result.cases] == [(f"c{n}", v) for n, v in enumerate(VERDICTS)]


@pytest.mark.parametrize("missing", [None, float("nan"), pandas.NA, pandas.NaT, numpy.float32("nan")])
def test_a_missing_value_is_not_judged_as_a_word(missing):
    row = {"input": "Q?", "output": missing, "reference": missing, "context": numpy.array(["one", "two"])}
    judged = assize.judge([row, row | {"output": "A."}], judge="openai").cases
    assert [(case.output, case.verdict, case.get("reference")) for case in judged] == [
        ("", "fail", None),
        ("A.", "pass", None),
    ]
    assert "one" in judged[1].context and "array" not in judged[1].context


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ({"input": "Q", "output": object()}, "type object"),
        ("text", "a row is a dict"),
        ({"output": "\ud800"}, "surrog"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_spent(cases, mock, row, says):
    before = mock.calls()
    with pytest.raises(assize.InvalidError, match=f"row 601: .*{says}"):
        assize.judge([*({"input": f"{n}?", "output": "A"} for n in range(600)), row], judge="openai")
    assert mock.calls() == before


def test_a_huge_integer_keeps_its_digits():
    assert assize.judge([{"input": "Q", "output": 10**30 + 1}], judge="openai").cases[0].output == str(10**30 + 1)


def test_an_iterables_own_exception_comes_through():
    def rows():
        yield {"input": "Q", "output": "A"}
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        assize.judge(rows(), judge="openai")


def test_errors_are_typed_and_say_what_the_command_says(cases):
    with pytest.raises(assize.InvalidError) as raised:
        assize.judge("missing.csv", judge="openai")
    assert command("judge", "missing.csv", "--judge=openai").stderr == f"error: {raised.value}\n"
    with pytest.raises(assize.NotFoundError):
        assize.diff("nothing", "latest")
    with pytest.raises(assize.InvalidError, match="fraction between 0 and 1"):
        assize.judge(cases, min_pass_rate=80)
    with pytest.raises(TypeError, match="did you mean `min_pass_rate`"):
        assize.judge(cases, min_passrate=None)
    with pytest.raises(assize.InvalidError, match="did you mean `threshold`") as raised:
        assize.judge(cases, judge="openai", rubric={"treshold": 3})
    assert os.sep not in str(raised.value)


@pytest.mark.parametrize("name", ["judge", "compare", "rank", "diff", "agree", "audit", "run"])
def test_each_keyword_is_an_option_of_its_command(name):
    from assize._options import KEYWORDS

    described = command(name, "--help").stdout
    keywords = KEYWORDS[name].__optional_keys__ - {"progress", "case"}
    assert [keyword for keyword in keywords if f"--{keyword.replace('_', '-')}" not in described] == []


def test_a_rubric_may_be_a_dict_and_columns_may_be_mapped():
    rubric = {"scale": [1, 5], "threshold": 4, "criteria": [{"name": "tone", "description": "It is kind 🙂."}]}
    rows = [{"Ask": "Q", "-Said": "WRONG", "topic": "tax"}]
    frame = assize.judge(rows, judge="openai", rubric=rubric, column={"input": "Ask", "output": "-Said"}).to_pandas()
    assert frame[["verdict", "tone_score", "topic"]].values.tolist() == [["fail", 1, "tax"]]


def test_a_dry_run_calls_nothing(cases, mock):
    before = mock.calls()
    forecast = assize.judge(cases, judge="openai", dry_run=True)
    assert (forecast.cases, forecast.calls) == (4, 8)
    assert mock.calls() == before


def test_reports_are_saved_and_never_over_their_input(cases):
    Path("cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    result = assize.judge("cases.jsonl", judge="openai", output_file=["a.json", Path("a.xlsx")])
    result.save("report.html")
    assert "Capital 1?" in Path("report.html").read_text()
    assert json.loads(Path("a.json").read_text()) == result.to_dict()
    with pytest.raises(assize.InvalidError, match="would replace"):
        result.save("cases.jsonl")


def test_the_notebook_display_keeps_judged_text_as_text():
    shown = assize.judge([{"id": '"><script>', "input": "Q", "output": "WRONG"}], judge="openai")._repr_html_()
    assert shown.startswith("<iframe sandbox ") and "Pass rate" in shown
    assert shown.count("<") == 2 and "&lt;script" not in shown


def test_compare_rank_diff_agree_and_audit_take_rows(cases):
    other = pandas.DataFrame(cases).assign(output="Other.")
    compared = assize.compare(cases, other, judge="openai", prompt="A or B? {{ output_a }} {{ output_b }}")
    assert compared.to_pandas().id.tolist() == ["c0", "c1", "c2", "c3"]
    systems = {"gpt-4.1": cases, "acme/small": other, "old": other.assign(output="Third.")}
    assert {entry.system for entry in assize.compare(systems, judge="openai").ranking} == set(systems)

    votes = [{"system_a": "x", "system_b": "y", "winner": winner} for winner in "bbba"]
    assert assize.rank(votes).to_pandas()[["system", "rating_value"]].system.tolist() == ["y", "x"]

    base = assize.judge(cases, judge="openai", store="elsewhere")
    new = assize.judge([case | {"output": "WRONG"} for case in cases], judge="openai")
    assert assize.diff(base, new).regressed == ["c0", "c2", "c3"]
    assert assize.judge(cases, judge="openai", baseline=new).exit_code == 0

    ratings = polars.DataFrame({"ann": ["pass"] * 3 + ["fail"], "judge": ["pass"] * 2 + ["fail"] * 2})
    agreed = assize.agree(ratings, human="ann", predicted="judge")
    assert (agreed.accuracy.value, agreed.kappa.value) == (0.75, 0.5)
    assert set(agreed.to_pandas()["class"]) == {"pass", "fail"}

    assert "stability" in assize.audit(cases, judge="openai").to_pandas().name.tolist()


def test_run_takes_a_callable_agent_and_selects_cases():
    Path("echo.yaml").write_text(
        "- {name: a, turns: [{user: one}, {user: two, expected: {output_equals: '2 two'}}]}\n"
        "- {name: b, input: crash}\n"
    )

    async def agent(text, history):
        assert text != "crash", "it broke"
        return f"{len(history)} {text}"

    result = assize.run("echo.yaml", agent=agent)
    assert verdicts(result) == ["pass", "error"] and "it broke" in result.cases[1].because
    assert assize.run("echo.yaml", agent=agent, case="default/a").exit_code == 0
    with pytest.raises(assize.InvalidError, match="no case `default/c`"):
        assize.run("echo.yaml", agent=agent, case="default/c")


def test_the_configs_agent_runs_in_this_python():
    Path("assize.yaml").write_text("agent: {module: bot, function: reply}")
    Path("bot.py").write_text("import sys\ndef reply(text): return sys.prefix")
    Path("where.yaml").write_text("{name: where, input: Q}")
    assert assize.run("where.yaml").cases[0].output == sys.prefix


def test_both_forms_work_inside_a_running_loop_and_leave_it_free(cases, other_mock):
    async def main():
        ticks, judging = 0, asyncio.ensure_future(assize.judge_async(cases, judge="openai"))
        while not judging.done():
            ticks += 1
            await asyncio.sleep(0.01)
        return ticks, judging.result(), assize.judge(cases, judge="openai")

    with other_mock("--latency-ms", "500", "--fail-if", "WRONG"):
        ticks, first, second = asyncio.run(main())
    assert ticks > 3 and verdicts(first) == verdicts(second) == VERDICTS
    assert (second.summary.calls, second.summary.cached) == (0, 8)


def test_progress_goes_to_a_callable(cases):
    seen = []
    result = assize.judge(cases, judge="openai", progress=seen.append)
    assert seen[-1] == assize.Progress(run=result.run, total=4, done=4, errors=0, waiting="")


MANY = [{"input": f"{n}?", "output": "A."} for n in range(200)]


def test_ctrl_c_stops_the_run_and_keeps_its_work(other_mock):
    Path("many.json").write_text(json.dumps(MANY))
    script = f"import assize; assize.judge('many.json', judge='openai', rubric={KIND}, concurrency=1)"
    with other_mock("--latency-ms", "100") as mock:
        with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as child:
            while mock.calls() < 4:
                assert child.poll() is None
                time.sleep(0.02)
            child.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in child.communicate()[1]
        again = assize.judge("many.json", judge="openai", rubric=KIND)
    assert 3 <= again.summary.cached < 200 == again.summary.passed


def test_cancelling_the_async_twin_keeps_its_work():
    async def main():
        async def judge(prompt):
            if len(asked) == 5:
                judging.cancel()
                await asyncio.sleep(60)
            asked.append(prompt)
            return "PASS"

        named = assize.Judge(judge, name="same")
        judging = asyncio.ensure_future(assize.judge_async(MANY, judge=named, rubric=KIND, concurrency=1))
        with pytest.raises(asyncio.CancelledError):
            await judging

    asked = []
    asyncio.run(main())
    again = assize.judge(MANY, judge=assize.Judge(lambda prompt: "PASS", name="same"), rubric=KIND)
    assert again.summary.cached == 5


def test_many_results_share_their_store(cases):
    def files():
        return len(os.listdir("/dev/fd"))

    results = [assize.judge(cases, judge=lambda prompt: "PASS")]
    before = files()
    results += [assize.judge(cases, judge=lambda prompt: "PASS") for _ in range(20)]
    assert files() - before < 20 and len(results[0].cases) == 4


def test_a_forked_child_is_told_what_to_do_and_does_not_hang(cases):
    script = f"""
import assize, os
kept = assize.judge({cases}, judge="openai")
if os.fork() == 0:
    del kept
    assize.judge({cases}, judge="openai")
os.wait()
print(len(kept.cases))
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert '"spawn"' in ran.stderr and ran.stdout == "4\n"


def test_importing_loads_neither_the_engine_nor_pydantic():
    script = "import assize, sys; print([name for name in sys.modules if name.startswith(('assize.', 'pydantic'))])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    assert all(getattr(assize, name) for name in dir(assize))
