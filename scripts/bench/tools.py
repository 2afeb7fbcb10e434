"""The tools that are compared: how each is installed, what reply it expects, and the command that judges a file."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

PEERS = Path(__file__).parent / "peers"
MODEL = "gpt-4o-mini"
CRITERION = "The answer addresses the question, and is accurate."
EXPLANATION = "The answer takes up the question directly, and nothing in it is contradicted by what is known."

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Tool:
    name: str
    reply: str
    # From a scratch folder, a file of cases and the calls in flight (None for the tool's default).
    command: Callable[[Path, Path, int | None], Command]
    env: Mapping[str, str] = field(default_factory=dict)


def assize(binary: Path) -> Tool:
    def command(folder: Path, cases: Path, concurrency: int | None) -> Command:
        rubric = {"scale": [0, 10], "threshold": 7, "criteria": [{"name": "quality", "description": CRITERION}]}
        (folder / "rubric.yaml").write_text(json.dumps(rubric))
        limit = ["--concurrency", str(concurrency)] if concurrency else []
        return [binary, "judge", cases, "--rubric", "rubric.yaml", "--judge", f"openai:{MODEL}", *limit]

    return Tool("assize", json.dumps({"explanation": EXPLANATION, "issues": [], "score": 9}), command)


def python_peer(home: Path, name: str, package: str, script: str, reply: str, env: Mapping[str, str]) -> Tool:
    venv = home / script
    if not (venv / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-q", "openai", package], check=True)
        (venv / "installed").touch()

    def command(_folder: Path, cases: Path, concurrency: int | None) -> Command:
        return [venv / "bin/python", PEERS / f"{script}.py", cases, MODEL, CRITERION, str(concurrency)]

    return Tool(name, reply, command, env)


def promptfoo(home: Path) -> Tool:
    prefix = home / "promptfoo"
    path = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    if not (prefix / "bin/promptfoo").exists():
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "nodejs=26"], check=True)
        install = ["npm", "install", "--silent", "--global", "--prefix", str(prefix), "promptfoo"]
        subprocess.run(install, check=True, env=os.environ | {"PATH": path})

    def command(folder: Path, cases: Path, concurrency: int | None) -> Command:
        config = {
            "prompts": ["{{output}}"],
            "providers": ["echo"],
            "defaultTest": {
                "options": {"provider": f"openai:chat:{MODEL}"},
                "assert": [{"type": "llm-rubric", "value": CRITERION + " The question: {{input}}"}],
            },
            "tests": [{"vars": json.loads(line)} for line in cases.read_text().splitlines()],
        }
        (folder / "config.json").write_text(json.dumps(config))
        return [prefix / "bin/promptfoo", "eval", "-c", "config.json", "--no-table", "-j", str(concurrency)]

    env = {"PATH": path, "PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_UPDATE": "1"}
    return Tool("promptfoo", json.dumps({"reason": EXPLANATION, "pass": True, "score": 1}), command, env)


def peers(home: Path) -> list[Tool]:
    """Each peer, installed under `home` if it is not yet."""
    scored = json.dumps({"reason": EXPLANATION, "score": 9})
    return [
        python_peer(home, "asyncio loop on the openai SDK", "openai", "bare_loop", scored, {}),
        promptfoo(home),
        python_peer(home, "Inspect AI", "inspect-ai", "with_inspect", f"{EXPLANATION}\nGRADE: C", {}),
        python_peer(home, "DeepEval", "deepeval", "with_deepeval", scored, {"DEEPEVAL_TELEMETRY_OPT_OUT": "1"}),
    ]
