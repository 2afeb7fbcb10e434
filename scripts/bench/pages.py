"""Times the web app's pages on a large run, idle and while the server judges another. It prints Markdown."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

import measure

TIMES = 9
# A few cases in a hundred hold these words, so the run has failures to filter and sort.
FAILING = "patient dose"
RUBRIC = "{threshold: 50, criteria: [{name: sound, description: The answer is sound.}]}"
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def pages(rows: int) -> dict[str, str]:
    return {
        "Open the results": "",
        "Filter by verdict": "?verdict=fail",
        "The last page": f"?offset={rows - 50}",
        "Sort by score": "?sort=lowest",
        "Sort, a middle page": f"?sort=highest&offset={rows // 2}",
        "Search, a common word": "?search=tenant",
        "Search, no match": "?search=nowhere+to+be+found",
        "One case": f"/case?id=case-{rows - 1}",
        "The review queue": "/review",
    }


def call(url: str, body: bytes | None = None, kind: str = "") -> Any:
    with OPENER.open(urllib.request.Request(url, body, {"content-type": kind})) as response:
        return json.load(response)


def start(server: str, file: Path, rubric: str) -> str:
    parts = [(b'name="file"; filename="cases.jsonl"', file.read_bytes()), (b'name="rubric"', rubric.encode())]
    body = b"".join(b"--edge\r\ncontent-disposition: form-data; %s\r\n\r\n%s\r\n" % part for part in parts)
    return str(call(f"{server}/api/runs", body + b"--edge--\r\n", "multipart/form-data; boundary=edge")["run"])


def timed(url: str) -> str:
    """The median and the slowest time to the last byte, in milliseconds."""
    times = []
    for _ in range(TIMES):
        began = time.perf_counter()
        with OPENER.open(url) as response:
            response.read()
        times.append(1000 * (time.perf_counter() - began))
    return f"{statistics.median(times):.0f} ({max(times):.0f})"


def compare(server: str, file: Path, rows: int) -> None:
    run = start(server, file, RUBRIC)
    while call(f"{server}/api/runs/{run}")["status"] == "running":
        time.sleep(1)
    idle = [timed(f"{server}/runs/{run}{page}") for page in pages(rows).values()]
    other = start(server, file, "legal")
    busy = [timed(f"{server}/runs/{run}{page}") for page in pages(rows).values()]
    if call(f"{server}/api/runs/{other}")["status"] != "running":
        raise SystemExit("the second run ended before the timing did")
    print("| Page | Idle | While judging |\n|---|---|---|")
    for row in zip(pages(rows), idle, busy, strict=True):
        print("|", " | ".join(row), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=Path, default=Path("target/release"))
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    binaries = options.binaries.resolve()
    judge = [binaries / "assize-mock", "--fail-if", FAILING, "--latency-ms", "20"]
    with tempfile.TemporaryDirectory() as name, subprocess.Popen(judge, stdout=subprocess.PIPE, text=True) as mock:
        assert mock.stdout
        folder, url = Path(name), mock.stdout.readline().strip()
        serve = [binaries / "assize", "serve", "--port", "0", "--judge", "openai:mock", "--concurrency", "64"]
        env = measure.environment(folder, url)
        with subprocess.Popen(serve, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                compare(server.stdout.readline().split()[-1], measure.cases(folder, options.rows), options.rows)
            finally:
                server.kill()
                mock.kill()


if __name__ == "__main__":
    main()
