"""Measures the Python package against the mock judge. Run it with a Python that has the package installed."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import measure
import tools

ROWS, IN_FLIGHT, EVALUATIONS = 20_000, 256, 1_000

IMPORT = "import time; began = time.perf_counter(); import assize; print(time.perf_counter() - began)"

JUDGE = f"""
import assize, json, sys
rows = [json.loads(line) for line in open(sys.argv[1])]
result = assize.judge(rows, rubric="rubric.yaml", judge="openai:{tools.MODEL}", concurrency={IN_FLIGHT})
assert result.summary.passed == len(rows)
"""

EVALUATE = f"""
import json, sys, time
from assize import EvalCase, Evaluator, Trace
from assize.graders import LLMGrader
rows = [json.loads(line) for line in open(sys.argv[1])]
pairs = [(Trace(**row), EvalCase(name=row["id"], input=row["input"])) for row in rows]
evaluator = Evaluator([LLMGrader(task={tools.CRITERION!r}, scale=(0, 10), threshold=7, model="openai:{tools.MODEL}")])
began = time.process_time()
assert all(evaluator.evaluate(*pair).passed for pair in pairs)
open("seconds", "w").write(str(time.process_time() - began))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=Path, default=Path("target/release"), help="holds assize and assize-mock")
    parser.add_argument("--times", type=int, default=3, help="the median of this many runs")
    options = parser.parse_args()
    binaries = options.binaries.resolve()
    assize = tools.assize(binaries / "assize")
    imports = [json.loads(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(9)]
    print(f"import assize: {1000 * statistics.median(imports):.1f} ms")

    commands, pythons, singles = [], [], []
    with tempfile.TemporaryDirectory() as name, measure.mock(binaries / "assize-mock", assize.reply, 0) as url:
        folder = Path(name)
        many, few = measure.cases(folder, ROWS), measure.cases(folder, EVALUATIONS)
        for time in range(options.times):
            runs: dict[str, tools.Command] = {
                "command": assize.command(folder, many, IN_FLIGHT),
                "python": [sys.executable, "-c", JUDGE, many],
                "single": [sys.executable, "-c", EVALUATE, few],
            }
            costs = {key: measure.run(run, folder, url, {"ASSIZE_STORE": f"{key}{time}"}) for key, run in runs.items()}
            if [cost.calls for cost in costs.values()] != [ROWS, ROWS, EVALUATIONS]:
                raise SystemExit(f"not every case made one call: {costs}")
            commands.append(costs["command"].cpu)
            pythons.append(costs["python"].cpu)
            singles.append(float((folder / "seconds").read_text()))
    command, python, single = map(statistics.median, (commands, pythons, singles))
    print(f"{ROWS:,} rows: {command:.2f} CPU s from the command, {python:.2f} from Python, {python / command:.2f}x")
    print(f"{EVALUATIONS:,} calls of Evaluator.evaluate: {1000 * single / EVALUATIONS:.2f} CPU ms each")


if __name__ == "__main__":
    main()
