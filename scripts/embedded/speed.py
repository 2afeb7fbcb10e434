"""Times crates/t5 beside batched PyTorch, on the same cores and the same prompts, and compares their answers.

The prompts are made from rows of NQ301 and BEGIN in $ASSIZE_TEST_DATA. Loading the model is left out of both times.
Needs `torch` and `transformers`.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import labels

WORDS = ["yes", "no"]


def entails(premise: str, hypothesis: str) -> str:
    return f"Premise: {premise} Hypothesis: {hypothesis} Does the premise entail the hypothesis?"


def run(command: list[str], prompts: list[str]) -> tuple[list[float], float, float]:
    """Each prompt's log-odds of yes, then the wall and the CPU seconds of the whole process."""
    lines, before = "\n".join(map(json.dumps, prompts)), os.times()
    done = subprocess.run([*command, *WORDS], input=lines, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    *_, user, system, wall = (end - start for start, end in zip(before, os.times(), strict=True))
    return [yes - no for yes, no in map(json.loads, done.stdout.splitlines())], wall, user + system


def run_loaded(command: list[str], prompts: list[str]) -> tuple[list[float], float, float]:
    """As `run`, less the time that it takes with no prompts."""
    (odds, wall, cpu), (_, loading_wall, loading_cpu) = run(command, prompts), run(command, [])
    return odds, wall - loading_wall, cpu - loading_cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="the model's files")
    parser.add_argument("--logits", default="target/release/examples/logits", help="the built example of crates/t5")
    parser.add_argument("--rows", type=int, default=128)
    parser.add_argument("--cores", type=int, help="use only this many (Linux)")
    arguments = parser.parse_args()
    if arguments.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
        os.environ["OMP_NUM_THREADS"] = str(arguments.cores)

    nq301, begin = labels.nq301(held_out=True), labels.begin(held_out=True)
    sets = {
        "NQ301": [
            entails(*(f"{row['question']}? {x}" for x in (row["answer"], row["references"][0]))) for row in nq301
        ],
        "BEGIN": [entails(row["context"], row["output"]) for row in begin],
    }
    engines = {
        "PyTorch": [sys.executable, str(Path(__file__).with_name("pytorch.py")), arguments.folder],
        "assize, 8 bits": [arguments.logits, arguments.folder, "int8"],
        "assize, 32 bits": [arguments.logits, arguments.folder, "float32"],
    }
    print("| Prompts | Engine | Wall ms each | CPU ms each | PyTorch's CPU time over this | Largest gap in log-odds |")
    print("|---|---|---|---|---|---|")
    for name, prompts in sets.items():
        prompts = prompts[: arguments.rows]
        results = {engine: run_loaded(command, prompts) for engine, command in engines.items()}
        reference, _, baseline = results["PyTorch"]
        for engine, (odds, wall, cpu) in results.items():
            gap = max(abs(ours - theirs) for ours, theirs in zip(odds, reference, strict=True))
            each = f"{1000 * wall / len(prompts):.0f} | {1000 * cpu / len(prompts):.0f}"
            print(f"| {name} | {engine} | {each} | {baseline / cpu:.2f} | {gap:.3f} |", flush=True)


if __name__ == "__main__":
    main()
