"""Measures how often baselines, `--stop-early` and `audit` decide rightly, and how fast `rank` and `diff` are.

It drives the real binary with seeded inputs, against a scripted judge on loopback.
"""

import argparse
import json
import math
import os
import random
import re
import statistics
import subprocess
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import measure

CRITERIA = [f"aspect{number}" for number in range(5)]
NOISE = 0.1


class Judge(BaseHTTPRequestHandler):
    """Fails a criterion that the output names as its flaw, and a non-answer. The model `noisy` also slips at random."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1
    asked: Counter[str] = Counter()

    def do_GET(self) -> None:
        self.reply({"calls": self.asked.total()})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        flaw = re.search(r"flaw: (\w+)", body)
        passes = flaw is not None and f"Criterion: {flaw[1]}" not in body
        self.asked[body] += 1
        slips = json.loads(body)["model"] == "noisy" and random.Random(f"{self.asked[body]}{body}").random() < NOISE
        grade = {"explanation": "As scripted. " * 8, "issues": [], "verdict": "pass" if passes != slips else "fail"}
        self.reply({"choices": [{"message": {"content": json.dumps(grade)}, "finish_reason": "stop"}]})

    def reply(self, content: Mapping[str, object]) -> None:
        body = json.dumps(content).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Project:
    def __init__(self, binary: Path, folder: Path, url: str) -> None:
        self.binary, self.folder, self.url = binary, folder, url
        for name, names in {"five": CRITERIA, "one": CRITERIA[:1]}.items():
            criteria = [
                {"name": n, "description": "It is sound.", "levels": {"pass": "Yes", "fail": "No"}} for n in names
            ]
            (folder / f"{name}.yaml").write_text(json.dumps({"scale": "pass_fail", "criteria": criteria}))

    def write(self, name: str, rows: Iterable[Mapping[str, object]]) -> None:
        with (self.folder / name).open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)

    def answers(self, flaws: Iterable[str], text: str = "", start: str = "") -> None:
        rows = ({"id": f"{start}{n}", "input": "q", "output": f"{text}flaw: {flaw}"} for n, flaw in enumerate(flaws))
        self.write("cases.jsonl", rows)

    def run(self, line: str, model: str = "exact") -> Any:
        env = {"OPENAI_API_KEY": "mock", "OPENAI_BASE_URL": f"{self.url}/v1", "ASSIZE_JUDGE": f"openai:{model}"}
        env["PATH"] = os.environ["PATH"]
        command = [str(self.binary), *line.split(), "--format", "json"]
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, check=False)
        if not done.stdout:
            raise SystemExit(done.stderr)
        return json.loads(done.stdout)

    def time(self, line: str) -> None:
        cost = measure.run([self.binary, *line.split()], self.folder, self.url, {})
        print(f"assize {line}: {cost.cpu:.2f} s of CPU, {cost.wall:.2f} s wall")


def regressions(project: Project, runs: int) -> None:
    for name, falls, rises in [("85% to 75%", 0.12, 0.02), ("no change", 0.07, 0.07)]:
        outcomes: Counter[str] = Counter()
        for seed in range(runs):
            rng = random.Random(seed)
            chances = [0.85 - falls, falls, rises, 0.15 - rises]
            cases = rng.choices([(True, True), (True, False), (False, True), (False, False)], chances, k=200)
            for side, option in enumerate(["", "--baseline latest"]):
                project.answers("none" if case[side] else rng.choice(CRITERIA) for case in cases)
                report = project.run(f"judge cases.jsonl --rubric five.yaml {option}")
            outcomes[report["diff"]["outcome"]] += 1
        print(f"diff, {name}: {dict(outcomes)} of {runs}")


AGENT = """
import json, random
chances = json.load(open("chances.json"))
def run(text):
    return "ok" if random.random() < chances[int(text)] else "no"
"""


def suites(project: Project, runs: int) -> None:
    """A suite of 200 cases, against an agent that passes each with a chance of its own, afresh on every ask."""
    cases = [{"name": f"c{n}", "input": str(n)} for n in range(200)]
    project.write("suite.yaml", [{"expected": {"output_contains": ["ok"]}, "cases": cases}])
    project.write("agent.yaml", [{"agent": {"module": "bot", "function": "run"}}])
    (project.folder / "bot.py").write_text(AGENT)
    spread = [0.2 + 0.8 * n / 199 for n in range(200)]
    steady = [1.0] * 160 + [0.5] * 20 + [0.0] * 20
    settings = {
        "chances from 0.2 to 1, unchanged": (spread, spread),
        "the same, with every sixth case broken": (spread, [0.0 if n % 6 == 3 else p for n, p in enumerate(spread)]),
        "the same, with every chance 0.1 lower": (spread, [chance - 0.1 for chance in spread]),
        "85% to 75%, as the steady cases start to slip": (steady, [0.875] * 160 + steady[160:]),
    }
    for name, sides in settings.items():
        outcomes: Counter[str] = Counter()
        answers = []
        for _ in range(runs):
            for chances, option in zip(sides, ["", "--baseline latest"], strict=True):
                (project.folder / "chances.json").write_text(json.dumps(chances))
                report = project.run(f"run suite.yaml --config agent.yaml --workers 2 {option}")
            outcomes[report["diff"]["outcome"]] += 1
            answers.append(sum(case["failures"] + case["passed"] for case in report.get("asked_again", [])))
        print(f"suite, {name}: {dict(outcomes)} of {runs}; {statistics.mean(answers):.0f} more answers on average")


def stopping(project: Project, runs: int) -> None:
    for failing in (200, 400):
        judged, endings = [], Counter[str]()
        for seed in range(runs):
            project.answers((CRITERIA[0] if n < failing else "none" for n in range(2000)), start=f"{seed}-")
            report = project.run("judge cases.jsonl --rubric one.yaml --min-pass-rate 0.8 --stop-early")
            judged.append(len(report["cases"]))
            endings[report["status"]] += 1
        print(f"stop-early, {1 - failing / 2000:.0%} pass: median {statistics.median(judged)} judged, {dict(endings)}")


def audits(project: Project, runs: int) -> None:
    flags: list[list[str]] = []
    for seed in range(runs):
        rng = random.Random(seed)
        rows = []
        for number in range(100):
            good, system = rng.random() < 0.7, rng.choice(["noisy", "other"])
            output = f"flaw: {'none' if good else CRITERIA[0]}"
            rows.append({"input": f"{seed}-{number}", "output": output, "system": system, "label": good})
        project.write("cases.jsonl", rows)
        report = project.run("audit cases.jsonl --rubric one.yaml --concurrency 4", model="noisy")
        flags.append([probe["name"] for probe in report["probes"] if probe["flagged"]])
    print(f"audit, a fair judge: {sum(map(bool, flags))} of {runs} flagged", [names for names in flags if names])


def speed(project: Project, _runs: int) -> None:
    rng = random.Random(0)

    def vote(number: int) -> dict[str, str]:
        a, b = rng.sample(range(100), 2)
        winner = "b" if rng.random() < 1 / (1 + math.exp((a - b) / 40)) else "a"
        return {"input": f"question {number // 10}", "system_a": f"s{a}", "system_b": f"s{b}", "winner": winner}

    project.write("votes.jsonl", map(vote, range(1_000_000)))
    project.time("rank votes.jsonl")
    ids = []
    for name, rate in [("old", 0.85), ("new", 0.86)]:
        flaws = ("none" if rng.random() < rate else rng.choice(CRITERIA) for _ in range(100_000))
        project.answers(flaws, text=measure.prose(rng, 5))
        ids.append(project.run(f"judge cases.jsonl --rubric five.yaml --output-file {name}.json")["run"])
    project.time(f"diff {ids[0]} {ids[1]}")
    project.time("diff old.json new.json")


PARTS: dict[str, Callable[[Project, int], None]] = {
    "diff": regressions,
    "suite": suites,
    "stop": stopping,
    "audit": audits,
    "speed": speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--binary", type=Path, default=Path("target/release/assize"))
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", 0), Judge) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project = Project(options.binary.resolve(), Path(folder), f"http://127.0.0.1:{server.server_port}")
        PARTS[options.part](project, options.runs)


if __name__ == "__main__":
    main()
