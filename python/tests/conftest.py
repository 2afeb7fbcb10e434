"""Each test runs in an empty folder, where `openai` is a mock that fails any prompt with WRONG in it."""

import json
import os
import subprocess
import urllib.request
from contextlib import contextmanager

import pytest

pytest_plugins = ["pytester"]


class Mock:
    def __init__(self, url):
        self.url = url

    def calls(self):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}/stats") as stats:
            return json.load(stats)["calls"]


@contextmanager
def serving(*options):
    with subprocess.Popen([os.environ["ASSIZE_MOCK"], *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield Mock(server.stdout.readline().strip())
        finally:
            server.kill()


@pytest.fixture(scope="session")
def mock():
    with serving("--fail-if", "WRONG") as mock:
        yield mock


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, mock):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name in ("ASSIZE_JUDGE", "ASSIZE_STORE") or name.endswith(("_API_KEY", "_BASE_URL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_API_KEY", "mock")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.url}/v1")
    return tmp_path


@pytest.fixture
def other_mock(monkeypatch):
    """Starts a mock with options of its own, and points OpenAI's address at it."""

    @contextmanager
    def start(*options):
        with serving(*options) as mock:
            monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.url}/v1")
            yield mock

    return start


@pytest.fixture
def cases():
    answers = ["Paris.", "WRONG", "Rome.", "Oslo."]
    return [{"id": f"c{n}", "input": f"Capital {n}?", "output": answer} for n, answer in enumerate(answers)]
