"""Schemathesis, against the server's own OpenAPI document."""

import subprocess
from pathlib import Path

import pytest
from conftest import Server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


# Deleting goes last and alone, so that the other calls have a run to work on.
@pytest.mark.parametrize("methods", ["--exclude-method", "--include-method"])
def test_no_request_gets_a_server_error_or_an_undocumented_reply(
    tmp_path: Path, judges: dict[str, str], methods: str
) -> None:
    with Server(tmp_path, {"house": judges["house"]}, judge="house", allowed_judges=["house"]) as server:
        run = server.judged(6, "--rubric legal")
        (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.run" = "{run}"\n')
        options = f"--checks {CHECKS} --max-examples 25 --seed 1 --phases examples,coverage,fuzzing {methods} DELETE"
        command = ["schemathesis", "run", f"{server.url}/api/openapi.json", *options.split()]
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        print(ran.stdout)
        assert ran.returncode == 0, ran.stderr
