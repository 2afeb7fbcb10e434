"""Has promptfoo, Inspect, DeepEval and ragas each evaluate three invented cases against a loopback mock, and keeps the
files that they write, for the tests of the input reader.

npm install --global promptfoo
pip install openai inspect-ai deepeval ragas "langchain-community<0.4.2"  # ragas imports a module that 0.4.2 removed
python scripts/providers/capture_tools.py
"""

import getpass
import json
import os
import re
import socket
import subprocess
import sys
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, NamedTuple

# The tools are imported by name where they are used, so that this file type-checks the same with and without them, and
# so that they find their settings in the environment.

FOLDER = Path(__file__).resolve().parents[2] / "crates/input/tests/fixtures/tools"

Json = dict[str, Any]


class Case(NamedTuple):
    id: str
    question: str
    answer: str
    reference: str
    context: list[str]


VIOLIN = Case("violin", "How many strings has a violin?", "Four strings.", "Four", ["A violin has four strings."])
PERU = Case("peru", "What is the capital of Peru?", "Cusco.", "Lima", ["Lima is the capital of Peru."])
# The mock refuses this question. Its answer is for the tools that are given their answers.
PRIME = Case("prime", "Name a prime above ten.", "Eleven.", "Eleven", [])
CASES = [VIOLIN, PERU, PRIME]

MODEL = "gpt-4o-mini"
OTHER_MODEL = "gpt-4.1-mini"
OTHER_ANSWERS = {VIOLIN.id: "It has four.", PERU.id: "Lima."}
JUDGE = "gpt-4.1"
CRITERION = "The answer agrees with the reference."
SEARCH = {"query": "violin strings"}
THANKS = "Thank you."
WELCOME = "You are welcome."

QUIET = {
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "RAGAS_DO_NOT_TRACK": "true",
    "LANGSMITH_TRACING": "false",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def verdict(prompt: str) -> str:
    """A judge's reply, in the form that the prompt asks for. Only the answer about Peru fails."""
    passed = PERU.answer not in prompt
    reason = "It agrees with the reference." if passed else "The capital is Lima."
    if "GRADE:" in prompt:
        return f"{reason}\nGRADE: {'C' if passed else 'I'}"
    if "verdict" in prompt:
        return json.dumps({"reason": reason, "verdict": int(passed)})
    if "{reason: string, pass: boolean" in prompt:
        return json.dumps({"reason": reason, "pass": passed, "score": int(passed)})
    return json.dumps({"reason": reason, "score": 10 * passed})


def reply(model: str, prompt: str) -> str | None:
    if model == JUDGE:
        return verdict(prompt)
    case = next(case for case in CASES if case.question in prompt)
    if case is PRIME:
        return None
    return OTHER_ANSWERS[case.id] if model == OTHER_MODEL else case.answer


class Mock(BaseHTTPRequestHandler):
    """OpenAI's chat completions."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = reply(request["model"], json.dumps(request["messages"]))
        body: Json
        if text is None:
            body = {"error": {"message": "The request was rejected.", "type": "invalid_request_error", "code": None}}
        else:
            body = {
                "id": "chatcmpl-1",
                "object": "chat.completion",
                "created": 1_790_000_000,
                "model": request["model"],
                "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
            }
        data = json.dumps(body).encode()
        self.send_response(400 if text is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def promptfoo(out: Path) -> None:
    def run(models: list[str], *names: str) -> None:
        config = {
            "prompts": ["Answer briefly: {{question}}"],
            "providers": [f"openai:chat:{model}" for model in models],
            "defaultTest": {"options": {"provider": f"openai:chat:{JUDGE}"}},
            "tests": [
                {
                    "description": case.id,
                    # A list would make one test of each of its items.
                    "vars": {"question": case.question, "reference": case.reference}
                    | ({"context": "\n".join(case.context)} if case.context else {}),
                    "assert": [
                        {"type": "icontains", "value": "{{reference}}"},
                        {"type": "llm-rubric", "value": "The answer is {{reference}}.", "metric": "correctness"},
                    ],
                }
                for case in CASES
            ],
        }
        Path("config.json").write_text(json.dumps(config))
        command = ["promptfoo", "eval", "-c", "config.json", "--no-table", "--no-cache", "-j", "1", "-o"]
        status = subprocess.run([*command, *(f"{out.name}/{name}" for name in names)]).returncode
        if status != 100:
            raise RuntimeError(f"promptfoo exited with {status}, not with the 100 of a failed test")

    run([MODEL], "promptfoo.json", "promptfoo.jsonl", "promptfoo.csv")
    run([MODEL, OTHER_MODEL], "promptfoo-two-providers.json")


def inspect(out: Path) -> None:
    ai = import_module("inspect_ai")
    sample = import_module("inspect_ai.dataset").Sample
    get_model = import_module("inspect_ai.model").get_model
    scorers = import_module("inspect_ai.scorer")

    def run(name: str, scorer: object, epochs: int = 1) -> None:
        samples = [
            sample(case.question, id=case.id, target=case.reference, metadata={"context": case.context})
            for case in CASES
        ]
        [log] = ai.eval(
            ai.Task(samples, scorer=scorer, epochs=epochs, name="facts"),
            model=get_model(f"openai/{MODEL}", responses_api=False),
            log_format=name.rpartition(".")[2],
            fail_on_error=False,
            max_samples=1,
            display="none",
        )
        if log.status != "success":
            raise RuntimeError(f"Inspect failed: {log.error}")
        Path(log.location).rename(out / name)

    graded = scorers.model_graded_fact(model=get_model(f"openai/{JUDGE}", responses_api=False))
    run("inspect.json", graded)
    run("inspect.eval", graded)
    run("inspect-epochs.json", scorers.includes(), epochs=2)


def deepeval(out: Path) -> None:
    evaluate = import_module("deepeval").evaluate
    configs = import_module("deepeval.evaluate.configs")
    datasets = import_module("deepeval.dataset")
    metrics = import_module("deepeval.metrics")
    types = import_module("deepeval.test_case")

    def run(name: str, cases: list[object], metric: object) -> None:
        folder = Path(name).stem
        evaluate(
            cases,
            [metric],
            async_config=configs.AsyncConfig(run_async=False),
            display_config=configs.DisplayConfig(show_indicator=False, print_results=False, results_folder=folder),
        )
        [saved] = Path(folder).glob("test_run_*.json")
        saved.rename(out / name)

    rows = [
        {
            "name": case.id,
            "input": case.question,
            "actual_output": case.answer,
            "expected_output": case.reference,
            "retrieval_context": case.context or None,
        }
        for case in CASES
    ]
    judged = {"name": "Correctness", "evaluation_steps": [CRITERION], "model": JUDGE}
    params = types.SingleTurnParams
    metric = metrics.GEval(evaluation_params=[params.INPUT, params.ACTUAL_OUTPUT, params.EXPECTED_OUTPUT], **judged)
    run("deepeval-run.json", [types.LLMTestCase(**row) for row in rows], metric)

    call = types.ToolCall(name="search", input_parameters=SEARCH, output=VIOLIN.context[0])
    turns = [
        types.Turn(role="user", content=VIOLIN.question),
        types.Turn(role="assistant", content=VIOLIN.answer, tools_called=[call], retrieval_context=VIOLIN.context),
        types.Turn(role="user", content=THANKS),
        types.Turn(role="assistant", content=WELCOME),
    ]
    conversation = types.ConversationalTestCase(name=VIOLIN.id, turns=turns, expected_outcome=VIOLIN.reference)
    metric = metrics.ConversationalGEval(evaluation_params=[types.MultiTurnParams.CONTENT], **judged)
    run("deepeval-conversations.json", [conversation], metric)

    dataset = datasets.EvaluationDataset(goldens=[datasets.Golden(**row) for row in rows])
    for kind in ("json", "csv"):
        dataset.save_as(kind, str(out), "deepeval-goldens")


def ragas(out: Path) -> None:
    tool = import_module("ragas")
    messages = import_module("ragas.messages")
    judge = import_module("langchain_openai").ChatOpenAI(model=JUDGE, use_responses_api=False)

    def run(name: str, samples: list[object]) -> Any:
        """The result has no file of its own: it is saved through pandas."""
        metric = import_module("ragas.metrics").AspectCritic(name="correctness", definition=CRITERION)
        dataset = tool.EvaluationDataset(samples)
        frame = tool.evaluate(dataset, [metric], llm=judge, raise_exceptions=True, show_progress=False).to_pandas()
        frame.to_json(out / name, orient="records", lines=True)
        return frame

    samples = [
        tool.SingleTurnSample(
            user_input=case.question, response=case.answer, reference=case.reference, retrieved_contexts=case.context
        )
        for case in CASES
    ]
    run("ragas.jsonl", samples).to_csv(out / "ragas.csv", index=False)
    turns = [
        messages.HumanMessage(content=VIOLIN.question),
        messages.AIMessage(content="", tool_calls=[messages.ToolCall(name="search", args=SEARCH)]),
        messages.ToolMessage(content=VIOLIN.context[0]),
        messages.AIMessage(content=VIOLIN.answer),
    ]
    run("ragas-multi-turn.jsonl", [tool.MultiTurnSample(user_input=turns, reference=VIOLIN.reference)])


def scrubbed(data: bytes, scratch: Path, address: str) -> bytes:
    """The file without this computer's paths, user or host, and otherwise byte for byte."""
    # Inspect's coloured traceback breaks paths across lines, where they cannot be found.
    text = re.sub(r'("traceback_ansi": ?)"(?:[^"\\]|\\.)*"', r'\1""', data.decode())
    places = {scratch: "/project", FOLDER.parents[4]: "/project", sys.prefix: "/venv", sys.base_prefix: "/python"}
    for place, neutral in places.items():
        text = text.replace(str(place), neutral)
    text = re.sub(r'(?:file://)?/[^\s"():]*/node_modules/', "/node_modules/", text)
    text = text.replace(f"{Path.home()}/", "/home/user/").replace(address, "localhost:8000")
    text = re.sub(r"https?://(?!localhost:8000)[^\s/\"\\]+", "https://example.com", text)
    for name, neutral in ((getpass.getuser(), "user"), (socket.gethostname(), "host")):
        # Only as a whole value, since a name such as "root" is also a word.
        text = re.sub(rf'(: ?)"{re.escape(name)}"', rf'\1"{neutral}"', text)
    return text.encode()


def keep(path: Path, scratch: Path, address: str) -> None:
    if path.suffix != ".eval":
        (FOLDER / path.name).write_bytes(scrubbed(path.read_bytes(), scratch, address))
        return
    # Each member keeps its place and its compression. Inspect has taught `zipfile` Zstandard, if Python has not.
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(FOLDER / path.name, "w") as target:
        for member in source.infolist():
            target.writestr(member, scrubbed(source.read(member), scratch, address))


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server, TemporaryDirectory() as temporary:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        scratch = Path(temporary).resolve()
        out = scratch / "out"
        out.mkdir()
        os.chdir(scratch)
        os.environ.update(QUIET, OPENAI_API_KEY="mock", OPENAI_BASE_URL=f"http://{address}/v1")
        os.environ.update(PROMPTFOO_CONFIG_DIR=str(scratch / "promptfoo"), XDG_DATA_HOME=str(scratch / "data"))
        for tool in (promptfoo, inspect, deepeval, ragas):
            tool(out)
        for path in out.iterdir():
            keep(path, scratch, address)
        server.shutdown()


if __name__ == "__main__":
    main()
