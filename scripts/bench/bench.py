"""Runs assize and its peers against one local mock judge, and prints the figures as Markdown.

It needs Linux, and micromamba for the peers. The runs have no network but loopback, since some peers send telemetry.
"""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import measure
import tools
from measure import Cost
from tools import Tool

ROOT = Path(__file__).resolve().parents[2]
LATENCY_MS, IN_FLIGHT = 200, 256
# The slower peers would take many minutes on the full file, and their cost for each judgment is flat by this size.
ROWS, FEW_ROWS = 20_000, 2_000


class Bench:
    def __init__(self, binaries: Path, scratch: Path) -> None:
        self.binaries, self.scratch = binaries, scratch

    def judge(self, tool: Tool, rows: int, in_flight: int | None, latency_ms: int = 0, times: int = 1) -> Cost:
        """The run with the median wall time, each in a new folder."""
        costs = [self.judge_again(tool, rows, in_flight, latency_ms, 1)[0][0] for _ in range(times)]
        return sorted(costs, key=lambda cost: cost.wall)[times // 2]

    def judge_again(
        self, tool: Tool, rows: int, in_flight: int | None, latency_ms: int, times: int
    ) -> tuple[list[Cost], int]:
        """Runs in one folder, so that later ones find the first one's replies, and the bytes that the first left."""
        cases = measure.cases(self.scratch, rows)
        with (
            tempfile.TemporaryDirectory(dir=self.scratch) as name,
            measure.mock(self.binaries / "assize-mock", tool.reply, latency_ms) as url,
        ):
            folder = Path(name)
            command = tool.command(folder, cases, in_flight)
            first = measure.run(command, folder, url, tool.env)
            if first.calls != rows:
                raise SystemExit(f"{tool.name} made {first.calls} calls for {rows} rows")
            stored = sum(file.stat().st_size for file in folder.rglob("*"))
            return [first, *(measure.run(command, folder, url, tool.env) for _ in range(times - 1))], stored


def ideal(rows: int) -> float:
    return math.ceil(rows / IN_FLIGHT) * LATENCY_MS / 1000


def print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def side_by_side(bench: Bench, contenders: list[Tool]) -> None:
    columns = ["Tool", "Rows", "CPU ms a judgment", "Times assize", "Peak MB", "Wall over ideal", "One row, ms"]
    print_row(columns)
    print_row("---" for _ in columns)
    ours = math.nan
    for place, tool in enumerate(contenders):
        rows, times = (ROWS if place < 2 else FEW_ROWS), (3 if place == 0 else 1)
        busy = bench.judge(tool, rows, 64, times=times)
        waiting = bench.judge(tool, FEW_ROWS, IN_FLIGHT, LATENCY_MS, times)
        single = bench.judge(tool, 1, 64, times=3 * times)
        cpu = busy.cpu / rows * 1000
        ours = cpu if place == 0 else ours
        figures = f"{rows:,} {cpu:.3f} {cpu / ours:.1f} {busy.peak_mb:.0f} {waiting.wall / ideal(FEW_ROWS):.2f}"
        print_row([tool.name, *figures.split(), f"{single.wall * 1000:.0f}"])


def alone(bench: Bench, assize: Tool, largest: int) -> None:
    print("\n| assize | Measured |\n| --- | --- |")
    for setting, in_flight in ((f"{IN_FLIGHT} in flight", IN_FLIGHT), ("default settings", None)):
        wall = bench.judge(assize, ROWS, in_flight, LATENCY_MS).wall
        print_row([f"Wall over ideal with {setting}, {ROWS:,} rows", f"{wall / ideal(ROWS):.2f}"])
    (_, *reruns), stored = bench.judge_again(assize, ROWS, 64, 0, 4)
    if any(rerun.calls for rerun in reruns):
        raise SystemExit("a rerun called the judge")
    rerun = statistics.median(rerun.wall for rerun in reruns)
    print_row(["A fully cached rerun", f"{ROWS / rerun:,.0f} judgments a second"])
    content = measure.cases(bench.scratch, ROWS).stat().st_size + ROWS * len(assize.reply)
    print_row(["Store size over cases plus replies", f"{stored / content:.2f}"])
    for rows in (rows for rows in (ROWS, 200_000, 1_000_000) if rows <= largest):
        cost = bench.judge(assize, rows, 64)
        figures = f"{cost.peak_mb:.0f} MB at peak, {cost.cpu / rows * 1000:.3f} CPU ms a judgment, {cost.wall:.1f} s"
        print_row([f"{rows:,} rows", figures])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true", help="measure assize alone")
    parser.add_argument("--largest", type=int, default=1_000_000, help="the most rows in one run")
    parser.add_argument("--binaries", type=Path, help="a folder with assize and assize-mock (default: build them)")
    parser.add_argument("--home", type=Path, default=ROOT / "target/bench", help="where the peers are installed")
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    binaries = (options.binaries or ROOT / "target/release").resolve()
    options.home.mkdir(parents=True, exist_ok=True)
    contenders = [tools.assize(binaries / "assize"), *([] if options.no_peers else tools.peers(options.home.resolve()))]
    if not options.offline:
        if not options.binaries:
            subprocess.run(["cargo", "build", "--release", "-p", "assize", "-p", "assize-mock"], cwd=ROOT, check=True)
        again = [sys.executable, *sys.argv, "--offline"]
        os.execvp("unshare", ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *again])
    with tempfile.TemporaryDirectory(dir=options.home.resolve()) as scratch:
        bench = Bench(binaries, Path(scratch))
        side_by_side(bench, contenders)
        alone(bench, contenders[0], options.largest)


if __name__ == "__main__":
    main()
