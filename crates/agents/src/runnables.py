"""Runs a LangChain runnable or LangGraph graph as an agent, and records its steps through LangChain's callbacks."""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable

Json = Any
HISTORY_KEYS = ("chat_history", "history")


def text_of(value: Any) -> Any:
    """A message's text, whose content may be a list of blocks; any other value as it is."""
    content = getattr(value, "content", None)
    if isinstance(content, list):
        return "".join(block if isinstance(block, str) else block.get("text", "") for block in content)
    return value if content is None else content


class Recorder(BaseCallbackHandler):  # type: ignore[misc, unused-ignore]
    """The steps of one call, in the order that they began."""

    def __init__(self) -> None:
        self.steps: dict[Any, Json] = {}
        self.began: dict[Any, float] = {}
        self.passages: list[str] = []

    def begin(self, run_id: Any, **step: Any) -> None:
        self.steps[run_id], self.began[run_id] = step, time.perf_counter()

    def end(self, run_id: Any, **fields: Any) -> None:
        self.steps[run_id].update(fields, duration_ms=1000 * (time.perf_counter() - self.began[run_id]))

    def on_llm_start(self, serialized: Json, prompts: list[str], *, run_id: Any, **more: Any) -> None:
        model = (more.get("metadata") or {}).get("ls_model_name") or (serialized or {}).get("name")
        self.begin(run_id, type="llm_call", model=model, input="\n".join(prompts))

    def on_llm_end(self, response: Any, *, run_id: Any, **_: Any) -> None:
        first = response.generations[0][0]
        usage = getattr(getattr(first, "message", None), "usage_metadata", None) or {}
        names = {
            "prompt_tokens": "input_tokens",
            "completion_tokens": "output_tokens",
            "total_tokens": "total_tokens",
        }
        self.end(
            run_id,
            output=first.text,
            tokens={ours: usage.get(theirs, 0) for ours, theirs in names.items()},
        )

    def on_tool_start(self, serialized: Json, input_str: str, *, run_id: Any, **more: Any) -> None:
        arguments = more.get("inputs") or {"input": input_str}
        self.begin(
            run_id,
            type="tool_call",
            tool_name=(serialized or {}).get("name"),
            tool_args=arguments,
        )

    def on_tool_end(self, output: Any, *, run_id: Any, **_: Any) -> None:
        self.end(run_id, tool_result=text_of(output))

    def on_retriever_start(self, serialized: Json, query: str, *, run_id: Any, **_: Any) -> None:
        self.begin(run_id, type="tool_call", tool_name="retriever", tool_args={"query": query})

    def on_retriever_end(self, documents: Any, *, run_id: Any, **_: Any) -> None:
        passages = [document.page_content for document in documents]
        self.passages += passages
        self.end(run_id, tool_result=passages)

    def on_llm_error(self, error: BaseException, *, run_id: Any, **_: Any) -> None:
        self.end(run_id, status="failure", error=f"{type(error).__name__}: {error}")

    on_tool_error = on_retriever_error = on_llm_error


def input_shape(target: Any) -> Callable[[str, list[tuple[str, str]]], Any]:
    """How to build the runnable's input. Its schema decides, since trying shapes in turn would run the agent again."""
    if isinstance(
        getattr(getattr(target, "first", target), "bound", getattr(target, "first", target)),
        BaseLanguageModel,
    ):
        return lambda text, earlier: [*earlier, ("human", text)]
    try:
        schema = target.get_input_schema().model_json_schema()
        schema = schema.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], schema)
    except Exception:
        schema = {}
    if schema.get("type") == "string" or not hasattr(target, "invoke"):
        return lambda text, earlier: text
    keys = [key for key in schema.get("properties", ()) if key != "root"] or [
        "messages",
        "input",
        "chat_history",
    ]
    text_keys = [key for key in keys if key in ("input", "question", "query")]
    if not text_keys and "messages" not in keys:
        text_keys = [key for key in schema.get("required", keys) if key not in HISTORY_KEYS]
        if len(text_keys) != 1:
            raise TypeError(f"the runnable takes {', '.join(keys)}; say which gets the input with the agent's `body`")

    def build(text: str, earlier: list[tuple[str, str]]) -> Json:
        known = {
            "messages": [*earlier, ("human", text)],
            **dict.fromkeys(HISTORY_KEYS, earlier),
        }
        return {
            **{key: known[key] for key in keys if key in known},
            **dict.fromkeys(text_keys, text),
        }

    return build


def output_of(result: Any) -> Any:
    if isinstance(result, dict):
        for key in ("output", "answer", "result"):
            if key in result:
                return text_of(result[key])
        if result.get("messages"):
            last = result["messages"][-1]
            return last[1] if isinstance(last, tuple) else last["content"] if isinstance(last, dict) else text_of(last)
    return text_of(result)


def runnable(target: Any, finish: Callable[[Any], Any]) -> Callable[[Json], Json]:
    """`target` is a runnable, or a function of no arguments that makes one."""
    if not hasattr(target, "invoke") or inspect.isclass(target):
        target = finish(target())

    def handle(request: Json) -> Json:
        earlier = [("human" if turn["role"] == "user" else "ai", turn["content"]) for turn in request["history"]]
        value = input_shape(target)(request["input"], earlier) if request["body"] is None else request["body"]
        recorder = Recorder()
        if isinstance(target, Runnable):
            # A graph with a checkpointer needs a thread. Each turn gets its own, as it is sent the whole history.
            thread = f"{request['session']}-{request['id']}"
            config: Any = {
                "callbacks": [recorder],
                "configurable": {"thread_id": thread, "session_id": thread},
            }
            result = finish(target.ainvoke(value, config))
        else:
            result = finish(getattr(target, "invoke", getattr(target, "run", target))(value))
        return {
            "output": output_of(result),
            "steps": list(recorder.steps.values()),
            "context": recorder.passages,
        }

    return handle
