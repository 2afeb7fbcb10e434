"""Timing one command against the mock judge, on generated cases."""

import json
import os
import random
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

WORDS = """
the a of to and in is that for it with as on be by this or are from at not may must should can if when after before
patient dose daily tablet risk symptoms doctor treatment infection blood pressure allergy review weeks clinic advice
contract tenant notice clause court liability claim period written party breach damages statute evidence appeal
interest loan rate fund return fee capital market annual payment account tax balance income investment 12 30 4.5 2026
""".split()


@dataclass(frozen=True)
class Cost:
    """What a command took. CPU time includes its child processes."""

    cpu: float
    wall: float
    peak_mb: float
    calls: int


def prose(rng: random.Random, sentences: int) -> str:
    return " ".join(" ".join(rng.choices(WORDS, k=rng.randint(8, 18))).capitalize() + "." for _ in range(sentences))


def cases(folder: Path, rows: int) -> Path:
    """A JSON Lines file of distinct cases, each of about 500 bytes."""
    path = folder / f"cases-{rows}.jsonl"
    if not path.exists():
        rng = random.Random(rows)
        with path.open("w") as file:
            for row in range(rows):
                case = {"id": f"case-{row}", "input": f"{row}: {prose(rng, 1)[:-1]}?", "output": prose(rng, 5)}
                print(json.dumps(case), file=file)
    return path


@contextmanager
def mock(binary: Path, reply: str, latency_ms: int) -> Iterator[str]:
    """The URL of a judge on loopback that always gives `reply`."""
    command = [str(binary), "--reply", reply, "--latency-ms", str(latency_ms)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def calls_to(url: str) -> int:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/stats") as stats:
        return int(json.load(stats)["calls"])


def environment(folder: Path, url: str) -> dict[str, str]:
    """Nothing of this environment but its PATH, so that no real key or address can be used."""
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "OPENAI_API_KEY": "mock", "OPENAI_BASE_URL": f"{url}/v1"}


def run(command: Sequence[str | Path], folder: Path, url: str, env: Mapping[str, str]) -> Cost:
    full = environment(folder, url) | dict(env)
    before = calls_to(url)
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=full, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            log.seek(0)
            raise SystemExit(f"{command[0]} exited with {child.returncode}:\n{log.read()[-3000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, calls_to(url) - before)
