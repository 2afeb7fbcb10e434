"""Records what the official SDKs send to a server on loopback, for the tests that compare our requests with theirs.

pip install openai anthropic google-genai
python scripts/providers/capture_sdks.py > crates/judges/tests/judges/fixtures/sdk_requests.json
"""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version
from typing import Any

import anthropic
import openai
from google import genai

KEY = "sk-mock-3f9a1c7e5b2d48e6a0c4"
ID = "07" * 16
SYSTEM = "Grade the answer."
USER = "Paris is in France."
SCHEMA = {
    "type": "object",
    "properties": {"explanation": {"type": "string"}, "pass": {"type": "boolean"}},
    "required": ["explanation", "pass"],
    "additionalProperties": False,
}
HEADERS = [
    "authorization",
    "api-key",
    "x-api-key",
    "x-goog-api-key",
    "anthropic-version",
    "anthropic-beta",
]

Calls = dict[str, Callable[[], object]]


class Recorder(BaseHTTPRequestHandler):
    """Keeps each request, and refuses it so that the SDK has no reply to read."""

    seen: list[dict[str, Any]]

    def record(self) -> None:
        raw = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        is_json = raw and "json" in self.headers.get("content-type", "")
        form = [part.split('"')[0] for part in raw.split('form-data; name="')[1:]]
        headers = {name: self.headers[name] for name in HEADERS if name in self.headers}
        body = json.loads(raw) if is_json else sorted(form) or None
        self.seen.append(
            {
                "method": self.command,
                "path": self.path,
                "headers": headers,
                "body": body,
            }
        )
        self.send_response(400)
        self.send_header("content-length", "0")
        self.end_headers()

    do_GET = do_POST = do_DELETE = record


def openai_calls(url: str) -> Calls:
    client = openai.OpenAI(api_key=KEY, base_url=f"{url}/v1")
    azure = openai.AzureOpenAI(api_key=KEY, azure_endpoint=url, api_version="2026-06-01")

    def chat(client: Any, system: object) -> object:
        return client.chat.completions.create(
            model="gpt-6-luna",
            messages=[
                {"role": "system", "content": system},
                {"role": "user", "content": USER},
            ],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "grade", "strict": True, "schema": SCHEMA},
            },
            max_completion_tokens=4096,
            reasoning_effort="low",
            store=False,
            prompt_cache_options={"mode": "explicit"},
        )

    marked = [
        {
            "type": "text",
            "text": SYSTEM * 150,
            "prompt_cache_breakpoint": {"mode": "explicit"},
        }
    ]
    levels = [
        {"label": "0", "description": "bad"},
        {"label": "1", "description": "good"},
    ]
    questions: Any = [
        {"type": "predicate", "name": "q0", "instructions": "Is it true?"},
        {
            "type": "score",
            "name": "q1",
            "instructions": "How clear is it?",
            "levels": levels,
        },
    ]
    return {
        "openai chat": lambda: chat(client, SYSTEM),
        "openai long prefix": lambda: chat(client, marked),
        "azure chat": lambda: chat(azure, SYSTEM),
        "openai decisions": lambda: client.decisions.create(model="gpt-6-luna", input=USER, questions=questions),
        "openai upload": lambda: client.files.create(
            file=("batch.jsonl", b"{}"),
            purpose="batch",
            expires_after={"anchor": "created_at", "seconds": 604800},
        ),
        "openai create": lambda: client.batches.create(
            input_file_id="file-in-0",
            endpoint="/v1/chat/completions",
            completion_window="24h",
            metadata={"assize": "label"},
        ),
        "openai list": lambda: client.batches.list(limit=100),
        "openai poll": lambda: client.batches.retrieve("batch_0"),
        "openai results": lambda: client.files.content("file-out-0"),
        "openai delete input": lambda: client.files.delete("file-in"),
        "openai delete output": lambda: client.files.delete("file-out-0"),
    }


def anthropic_calls(url: str) -> Calls:
    messages = anthropic.Anthropic(api_key=KEY, base_url=url).messages
    params: Any = {
        "model": "claude-haiku-5-5",
        "max_tokens": 4096,
        "system": [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": USER}],
        "output_config": {
            "format": {"type": "json_schema", "schema": SCHEMA},
            "effort": "low",
        },
    }
    return {
        "anthropic chat": lambda: messages.create(**params),
        "anthropic create": lambda: messages.batches.create(requests=[{"custom_id": ID, "params": params}]),
        "anthropic list": lambda: messages.batches.list(limit=100),
        "anthropic poll": lambda: messages.batches.retrieve("msgbatch_0"),
        "anthropic delete": lambda: messages.batches.delete("msgbatch_0"),
    }


def gemini_calls(url: str) -> Calls:
    client: Any = genai.Client(api_key=KEY, http_options={"base_url": url})
    model = "gemini-3.5-flash-lite"
    config = {
        "system_instruction": SYSTEM,
        "max_output_tokens": 4096,
        "response_mime_type": "application/json",
        "response_json_schema": SCHEMA,
        "thinking_config": {"thinking_level": "LOW"},
        "store": False,
    }
    questions = {
        "q0": {"type": "noul", "instructions": "Is it true?"},
        "q1": {
            "type": "score",
            "instructions": "How clear is it?",
            "criteria": ["bad", "good"],
        },
    }
    entry = {"contents": USER, "config": config, "metadata": {"key": ID}}
    return {
        "gemini chat": lambda: client.models.generate_content(model=model, contents=USER, config=config),
        "gemini decisions": lambda: client.decisions.create(model="gemini-decision-2", input=USER, questions=questions),
        "gemini create": lambda: client.batches.create(model=model, src=[entry], config={"display_name": "label"}),
        "gemini list": lambda: client.batches.list(config={"page_size": 100}),
        "gemini poll": lambda: client.batches.get(name="batches/b-0"),
        "gemini delete": lambda: client.batches.delete(name="batches/b-0"),
    }


def main() -> None:
    server = HTTPServer(("127.0.0.1", 0), Recorder)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    records: dict[str, Any] = {"versions": {name: version(name) for name in ["openai", "anthropic", "google-genai"]}}
    for name, call in (openai_calls(url) | anthropic_calls(url) | gemini_calls(url)).items():
        Recorder.seen = []
        try:
            call()
        except Exception:
            if not Recorder.seen:
                raise
        records[name] = Recorder.seen[0]
    lines = (f"  {json.dumps(name)}: {json.dumps(record)}" for name, record in records.items())
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()
