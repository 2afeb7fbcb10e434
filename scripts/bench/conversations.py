"""Measures `tool_calls` against τ-bench's rewards, and how the cost of a conversation grows with its length."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import measure

# The tools that leave the airline's database as it is.
LOOK_UPS = [
    "calculate",
    "get_reservation_details",
    "get_user_details",
    "list_all_airports",
    "search_direct_flight",
    "search_onestop_flight",
    "think",
    "transfer_to_human_agents",
]
OPTIONS: dict[str, dict[str, Any]] = {
    "no option": {},
    "no_other_calls": {"no_other_calls": True},
    "ignore": {"ignore": LOOK_UPS},
    "no_other_calls and ignore": {"no_other_calls": True, "ignore": LOOK_UPS},
}
PASS = '{"explanation": "Fine.", "issues": [], "turn": 0, "verdict": "pass"}'


def write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def agreement(assize: Path, tau: Path, folder: Path) -> None:
    trials = json.loads(tau.read_text())
    (folder / "tau.yaml").write_text("data: tau.jsonl")
    for name, options in OPTIONS.items():
        rows = []
        for trial in trials:
            calls = [call for call in trial["info"]["task"]["actions"] if call["name"] not in options.get("ignore", [])]
            # With nothing to expect and nothing forbidden the check could not fail, and such a case is refused.
            checks = {"tool_calls": {"calls": calls} | options} if calls or "no_other_calls" in options else {}
            rows.append({"messages": trial["traj"]} | checks)
        write_rows(folder / "tau.jsonl", rows)
        command: list[str | Path] = [assize, "run", "tau.yaml", "--format", "json"]
        cases = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)["cases"]
        seen = Counter((case["verdict"], trial["reward"]) for case, trial in zip(cases, trials, strict=True))
        agreed = seen["pass", 1] + seen["fail", 0]
        print(f"{name}: agrees on {agreed} of {len(cases)}", end="; ")
        print(f"passes {seen['pass', 0]} that earned no reward, and fails {seen['fail', 1]} that did")


def conversation(number: int, turns: int) -> dict[str, Any]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": "Help with orders."}]
    for turn in range(turns):
        order = number * 10_000 + turn
        call = {"id": "1", "function": {"name": "find_order", "arguments": json.dumps({"order": order})}}
        messages += [
            {"role": "user", "content": f"Where is my order {order}? I was told that it would come this week."},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": json.dumps({"order": order, "status": "shipped"})},
            {"role": "assistant", "content": f"Order {order} has shipped, and should be with you by Friday."},
        ]
    return {"messages": messages}


def scripted(number: int, turns: int) -> dict[str, Any]:
    step = {"type": "tool_call", "tool_name": "find_order", "tool_args": {"order": number}}
    turn = {"user": "Where is it?", "output": "Shipped.", "trace": [step], "expected": {"output_contains": ["ship"]}}
    return {"name": f"c{number}", "turns": [turn] * turns, "expected": {"tools_not_called": ["refund"]}}


def growth(assize: Path, mock: Path, folder: Path, count: int) -> None:
    commands = {
        "read": "read talks.jsonl",
        "judge --rubric conversation": "judge talks.jsonl --rubric conversation --judge openai --no-cache",
        "the same with --redact": "judge talks.jsonl --rubric conversation --judge openai --no-cache --redact",
        "its HTML report": "report latest --output-file report.html",
        "run, with recorded turns that each have a check": "run scripted.yaml",
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    with measure.mock(mock, PASS, 0) as url:
        for turns in (100, 1000):
            write_rows(folder / "talks.jsonl", [conversation(number, turns) for number in range(count)])
            (folder / "scripted.yaml").write_text(json.dumps([scripted(number, turns) for number in range(count)]))
            for name, line in commands.items():
                runs = [measure.run([assize, *line.split()], folder, url, {}).cpu for _ in range(5)]
                seconds[name].append(statistics.median(runs) / count)
    for name, (short, long) in seconds.items():
        print(f"{name}: {short * 1000:.1f} CPU ms at 100 turns, {long * 1000:.1f} at 1,000: {long / short:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=Path, default=Path("target/release"))
    parser.add_argument("--conversations", type=int, default=1, help="how many of each length to time together")
    arguments = parser.parse_args()
    assize, mock = (arguments.binaries.resolve() / name for name in ("assize", "assize-mock"))
    with tempfile.TemporaryDirectory() as folder:
        agreement(assize, Path(os.environ["ASSIZE_TEST_DATA"], "tau_airline.json"), Path(folder))
        growth(assize, mock, Path(folder), arguments.conversations)


if __name__ == "__main__":
    main()
