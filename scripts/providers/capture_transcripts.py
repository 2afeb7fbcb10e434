"""Writes one invented conversation in each SDK's own form, for the tests of the transcript reader.

pip install openai anthropic google-genai botocore langchain-core opentelemetry-sdk opentelemetry-util-genai \
    opentelemetry-exporter-otlp-proto-common openinference-instrumentation
python scripts/providers/capture_transcripts.py
"""

import base64
import json
from collections.abc import Iterator
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.trace import StatusCode, set_span_in_context
from pydantic import TypeAdapter

# The SDKs are imported by name where they are used, so that this file type-checks the same with and without them.

FOLDER = Path(__file__).parents[2] / "crates/input/tests/fixtures/transcripts"

SYSTEM = "Never quote a price that a tool did not give."
ASK = "What does a ticket to Bergen cost?"
PLAN = "I should look it up."
FARE = {"to": "Bergen"}
PRICE = {"kroner": 410}
QUOTE = "It costs 410 kroner."
ORDER = "Book it."
BOOK = {"to": "Bergen", "seats": 1}
FAULT = "sold out"
FAULT_TEXT = f"Error: {FAULT}"
REGRET = "It did not work."
SORRY = "Sorry, it is sold out."
DOCUMENT = "Trains to Bergen leave hourly."
ASK_OPEN = "Is the line open?"
OPEN = "Yes, it is open."
PAGE = "https://example.com/line"

# One red pixel. Its base64 holds a "/", so the URL-safe alphabet spells it differently.
PNG_BASE64 = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
PNG = base64.b64decode(PNG_BASE64)
PNG_URL = f"data:image/png;base64,{PNG_BASE64}"
SIGNATURE = "c2lnbmVk"

MODEL = "gpt-6-luna"
START = 1_790_000_000 * 10**9
TICK = 10**8

Json = dict[str, Any]


def unrolled(value: Any) -> Any:
    """Pydantic validates an `Iterable` field only as it is read, so this reads them all."""
    if isinstance(value, dict):
        return {key: unrolled(item) for key, item in value.items()}
    if isinstance(value, list | Iterator):
        return [unrolled(item) for item in value]
    return value


def checked(kind: Any, value: Json) -> Json:
    """The value, once the TypedDict has accepted it and dropped none of its keys."""
    adapter = TypeAdapter(kind)
    if unrolled(adapter.validate_python(value)) != value:
        raise ValueError(f"{kind} does not hold all of {value}")
    return value


def dumped(kind: Any, value: Json) -> Json:
    """The value as a program logs the SDK's model of it: with a null for each field that is not set."""
    adapter = TypeAdapter(kind)
    dump: Json = adapter.validate_python(value, extra="forbid").model_dump(mode="json", by_alias=True)
    return dump


def openai_chat() -> Json:
    chat = import_module("openai.types.chat")

    def sent(role: str, content: object, **rest: str) -> Json:
        return checked(chat.ChatCompletionMessageParam, {"role": role, "content": content, **rest})

    def reply(**fields: Any) -> Json:
        dump: Json = chat.ChatCompletionMessage(role="assistant", **fields).model_dump(mode="json")
        return dump

    def calls(name: str, arguments: object) -> list[Json]:
        function = {"name": name, "arguments": json.dumps(arguments)}
        return [{"id": f"call_{name}", "type": "function", "function": function}]

    # OpenAI returns no reasoning here. Compatible servers add `reasoning_content`, which the SDK keeps.
    messages = [
        sent("system", SYSTEM),
        sent("user", ASK),
        reply(reasoning_content=PLAN, tool_calls=calls("fare", FARE)),
        sent("tool", json.dumps(PRICE), tool_call_id="call_fare"),
        reply(content=QUOTE),
        sent("user", [{"type": "text", "text": ORDER}, {"type": "image_url", "image_url": {"url": PNG_URL}}]),
        reply(tool_calls=calls("book", BOOK)),
        sent("tool", FAULT_TEXT, tool_call_id="call_book"),
        reply(reasoning_content=REGRET, content=SORRY),
    ]
    return {"messages": messages}


def input_item(**fields: object) -> Json:
    return checked(import_module("openai.types.responses").ResponseInputItemParam, fields)


def output_item(kind: str, id: str, **fields: object) -> Json:
    return dumped(import_module("openai.types.responses").ResponseOutputItem, {"type": kind, "id": id, **fields})


def output_message(id: str, text: str) -> Json:
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return output_item("message", id, role="assistant", status="completed", content=content)


def openai_responses() -> Json:
    def reasoning(id: str, text: str) -> Json:
        return output_item("reasoning", id, summary=[{"type": "summary_text", "text": text}])

    def call(name: str, arguments: object) -> Json:
        fields = {"call_id": f"call_{name}", "name": name, "arguments": json.dumps(arguments), "status": "completed"}
        return output_item("function_call", f"fc_{name}", **fields)

    order = [{"type": "input_text", "text": ORDER}, {"type": "input_image", "image_url": PNG_URL, "detail": "auto"}]
    items = [
        input_item(role="user", content=ASK),
        reasoning("rs_1", PLAN),
        call("fare", FARE),
        input_item(type="function_call_output", call_id="call_fare", output=json.dumps(PRICE)),
        output_message("msg_1", QUOTE),
        input_item(role="user", content=order),
        call("book", BOOK),
        input_item(type="function_call_output", call_id="call_book", output=FAULT_TEXT),
    ]
    output = [reasoning("rs_2", REGRET), output_message("msg_2", SORRY)]
    return {"instructions": SYSTEM, "input": items, "output": output}


def openai_hosted_tools() -> Json:
    """Every built-in tool, and a custom one. Only the second MCP call fails."""
    ids = (f"item_{number}" for number in count(1))

    def item(kind: str, **fields: object) -> Json:
        return output_item(kind, next(ids), **fields)

    def done(kind: str, **fields: object) -> Json:
        return item(kind, status="completed", **fields)

    status = {"server_label": "rail", "name": "status", "arguments": '{"line": "Bergen"}'}
    delays = status | {"name": "delays"}
    found = {"type": "function", "name": "fare", "parameters": {"type": "object"}, "strict": False}
    exited = {"stdout": "open", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}
    video = {"duration_seconds": 2, "has_audio": False, "width": 1, "height": 1}
    output = [
        done(
            "web_search_call",
            action={"type": "search", "query": "Bergen line"},
            results=[{"type": "text_result", "title": "Line status", "url": PAGE, "snippet": "The line is open."}],
        ),
        done("file_search_call", queries=["Bergen line"], results=[{"filename": "times.txt", "text": DOCUMENT}]),
        done(
            "code_interpreter_call", container_id="cntr_1", code="print(1 + 1)", outputs=[{"type": "logs", "logs": "2"}]
        ),
        done("image_generation_call", revised_prompt="A map of the line", output_format="png", result=PNG_BASE64),
        item("mcp_list_tools", server_label="rail", tools=[{"name": "status", "input_schema": {"type": "object"}}]),
        output_item("mcp_approval_request", "mcpr_1", **status),
        item("mcp_approval_response", approval_request_id="mcpr_1", approve=True),
        done("mcp_call", approval_request_id="mcpr_1", output="open", **status),
        item(
            "mcp_call", status="failed", error={"type": "http_error", "code": 503, "message": "unavailable"}, **delays
        ),
        done("tool_search_call", call_id="call_search", execution="server", arguments={"query": "fare"}),
        done("tool_search_output", call_id="call_search", execution="server", tools=[found]),
        done("computer_call", call_id="call_computer", action={"type": "screenshot"}, pending_safety_checks=[]),
        done(
            "computer_call_output",
            call_id="call_computer",
            output={"type": "computer_screenshot", "image_url": PNG_URL},
        ),
        done("local_shell_call", call_id="call_local", action={"type": "exec", "command": ["ls"], "env": {}}),
        output_item("local_shell_call_output", "call_local", output="line.txt"),
        done("shell_call", call_id="call_shell", action={"commands": ["cat line.txt"]}),
        done("shell_call_output", call_id="call_shell", output=[exited]),
        done("apply_patch_call", call_id="call_patch", operation={"type": "delete_file", "path": "line.txt"}),
        done("apply_patch_call_output", call_id="call_patch", output="Deleted line.txt"),
        item("program", call_id="call_program", code="text(1 + 1)", fingerprint="fp_1"),
        done("program_output", call_id="call_program", result="2"),
        item("clock_call", call_id="call_clock"),
        item("clock_call_output", call_id="call_clock", output="2026-09-21T14:13:20Z"),
        item("video_metadata_call", call_id="call_metadata", execution="server", file_id="file_1"),
        item("video_metadata_call_output", call_id="call_metadata", execution="server", output=video),
        done(
            "video_read_call",
            call_id="call_video",
            execution="server",
            file_id="file_1",
            start_seconds=0,
            end_seconds=1,
            modalities=["frames"],
        ),
        done(
            "video_read_call_output",
            call_id="call_video",
            execution="server",
            output={"frames": [{"image_url": PNG_URL, "timestamp_seconds": 0}]},
        ),
        item("custom_tool_call", call_id="call_custom", name="sql", input="select open from lines"),
        done("custom_tool_call_output", call_id="call_custom", output="true"),
        output_message("msg_1", OPEN),
    ]
    return {"input": [input_item(role="user", content=ASK_OPEN)], "output": output}


def anthropic() -> Json:
    types = import_module("anthropic.types")

    def user(*blocks: tuple[Any, Json]) -> Json:
        return {"role": "user", "content": [checked(kind, block) for kind, block in blocks]}

    def reply(*blocks: Json) -> Json:
        return {"role": "assistant", "content": [dumped(types.ContentBlock, block) for block in blocks]}

    def thinking(text: str) -> Json:
        return {"type": "thinking", "thinking": text, "signature": SIGNATURE}

    def call(name: str, arguments: object) -> Json:
        return {"type": "tool_use", "id": f"toolu_{name}", "name": name, "input": arguments}

    def result(name: str, **fields: object) -> Json:
        return user((types.ToolResultBlockParam, {"type": "tool_result", "tool_use_id": f"toolu_{name}", **fields}))

    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG_BASE64}}
    messages = [
        {"role": "user", "content": ASK},
        reply(thinking(PLAN), call("fare", FARE)),
        result("fare", content=json.dumps(PRICE)),
        reply({"type": "text", "text": QUOTE}),
        user((types.TextBlockParam, {"type": "text", "text": ORDER}), (types.ImageBlockParam, image)),
        reply(call("book", BOOK)),
        result("book", content=FAULT, is_error=True),
        reply(thinking(REGRET), {"type": "text", "text": SORRY}),
    ]
    return {"system": SYSTEM, "messages": messages}


def anthropic_server_tools() -> Json:
    """Every server tool, with each kind of result that it has. Only the second fetch fails."""
    ids = (f"srvtoolu_{number}" for number in count(1))

    def use(name: str, arguments: Json, content: object) -> list[Json]:
        id = next(ids)
        family = "tool_search" if name.startswith("tool_search") else name
        return [
            {"type": "server_tool_use", "id": id, "name": name, "input": arguments},
            {"type": f"{family}_tool_result", "tool_use_id": id, "content": content},
        ]

    def edit(command: str, arguments: Json, **result: object) -> list[Json]:
        name = "text_editor_code_execution"
        arguments = {"command": command, "path": "line.txt", **arguments}
        return use(name, arguments, {"type": f"{name}_{command}_result", **result})

    hit = {"type": "web_search_result", "title": "Line status", "url": PAGE, "encrypted_content": SIGNATURE}
    page = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "The line is open."}}
    ran = {"stderr": "", "return_code": 0, "content": []}
    hidden = {"type": "encrypted_code_execution_result", "encrypted_stdout": SIGNATURE, **ran}
    printed = {"type": "bash_code_execution_result", "stdout": "open", **ran}
    refused = {"type": "web_fetch_tool_result_error", "error_code": "url_not_accessible"}
    references = [{"type": "tool_reference", "tool_name": "fare"}]
    found = {"type": "tool_search_tool_search_result", "tool_references": references}
    answer = [{"type": "text", "text": "open"}]
    blocks = [
        *use("web_search", {"query": "Bergen line"}, [hit]),
        *use("web_fetch", {"url": PAGE}, {"type": "web_fetch_result", "url": PAGE, "content": page}),
        *use("web_fetch", {"url": f"{PAGE}/delays"}, refused),
        *use("code_execution", {"code": "print(1 + 1)"}, {"type": "code_execution_result", "stdout": "2", **ran}),
        *use("code_execution", {"code": "print(2 + 2)"}, hidden),
        *use("bash_code_execution", {"command": "echo open"}, printed),
        *edit("create", {"file_text": "shut"}, is_file_update=False),
        *edit("str_replace", {"old_str": "shut", "new_str": "open"}, lines=["-shut", "+open"]),
        *edit("view", {}, content="open", file_type="text"),
        *use("tool_search_tool_regex", {"pattern": "fare"}, found),
        *use("tool_search_tool_bm25", {"query": "ticket price"}, found),
        *use("advisor", {}, {"type": "advisor_result", "text": "Ask the operator."}),
        *use("advisor", {}, {"type": "advisor_redacted_result", "encrypted_content": SIGNATURE}),
        {"type": "mcp_tool_use", "id": "mcptoolu_1", "server_name": "rail", "name": "status", "input": FARE},
        {"type": "mcp_tool_result", "tool_use_id": "mcptoolu_1", "is_error": False, "content": answer},
        {"type": "text", "text": OPEN},
    ]
    kind = import_module("anthropic.types.beta").BetaContentBlock
    reply = {"role": "assistant", "content": [dumped(kind, block) for block in blocks]}
    return {"messages": [{"role": "user", "content": ASK_OPEN}, reply]}


def gemini(system_key: str, **options: bool) -> Json:
    types = import_module("google.genai.types")
    part = types.Part

    def content(role: str | None, *parts: object) -> Any:
        return types.Content(role=role, parts=list(parts)).model_dump(mode="json", **options)

    contents = [
        content("user", part(text=ASK)),
        content("model", part(text=PLAN, thought=True), part.from_function_call(name="fare", args=FARE)),
        content("user", part.from_function_response(name="fare", response=PRICE)),
        content("model", part(text=QUOTE)),
        content("user", part(text=ORDER), part.from_bytes(data=PNG, mime_type="image/png")),
        content("model", part.from_function_call(name="book", args=BOOK)),
        content("user", part.from_function_response(name="book", response={"error": FAULT})),
        content("model", part(text=REGRET, thought=True), part(text=SORRY)),
    ]
    return {system_key: content(None, part(text=SYSTEM)), "contents": contents}


def bedrock() -> Json:
    def message(role: str, *blocks: Json) -> Json:
        return {"role": role, "content": list(blocks)}

    def reasoning(text: str) -> Json:
        return {"reasoningContent": {"reasoningText": {"text": text, "signature": SIGNATURE}}}

    def call(name: str, arguments: object) -> Json:
        return {"toolUse": {"toolUseId": f"tooluse_{name}", "name": name, "input": arguments}}

    def result(name: str, block: Json, status: str) -> Json:
        return {"toolResult": {"toolUseId": f"tooluse_{name}", "content": [block], "status": status}}

    messages = [
        message("user", {"text": ASK}),
        message("assistant", reasoning(PLAN), call("fare", FARE)),
        message("user", result("fare", {"json": PRICE}, "success")),
        message("assistant", {"text": QUOTE}),
        message("user", {"text": ORDER}, {"image": {"format": "png", "source": {"bytes": PNG}}}),
        message("assistant", call("book", BOOK)),
        message("user", result("book", {"text": FAULT}, "error")),
        message("assistant", reasoning(REGRET), {"text": SORRY}),
    ]
    request = {"modelId": "model", "system": [{"text": SYSTEM}], "messages": messages}
    converse = (
        import_module("botocore.session").Session().get_service_model("bedrock-runtime").operation_model("Converse")
    )
    report = import_module("botocore.validate").ParamValidator().validate(request, converse.input_shape)
    if report.has_errors():
        raise ValueError(report.generate_report())
    serializer = import_module("botocore.serialize").create_serializer("rest-json")
    body: Json = json.loads(serializer.serialize_to_request(request, converse)["body"])
    return body


def sharegpt() -> Json:
    """LLaMA-Factory's dialect, which has no types to check against. Its images are files, so there is none here."""
    turns = [
        ("human", ASK),
        ("function_call", f"<think>\n{PLAN}\n</think>\n\n" + json.dumps({"name": "fare", "arguments": FARE})),
        ("observation", json.dumps(PRICE)),
        ("gpt", QUOTE),
        ("human", ORDER),
        ("function_call", json.dumps({"name": "book", "arguments": BOOK})),
        ("observation", FAULT_TEXT),
        ("gpt", f"<think>\n{REGRET}\n</think>\n\n{SORRY}"),
    ]
    return {"system": SYSTEM, "conversations": [{"from": role, "value": value} for role, value in turns]}


def langchain() -> dict[str, Json]:
    lc = import_module("langchain_core.messages")
    dumpd = import_module("langchain_core.load").dumpd

    def call(name: str, arguments: object) -> Json:
        return checked(lc.ToolCall, {"type": "tool_call", "id": f"call_{name}", "name": name, "args": arguments})

    def reasoning(text: str) -> Json:
        return checked(lc.ReasoningContentBlock, {"type": "reasoning", "reasoning": text})

    def text(text: str) -> Json:
        return checked(lc.TextContentBlock, {"type": "text", "text": text})

    image = checked(lc.ImageContentBlock, {"type": "image", "base64": PNG_BASE64, "mime_type": "image/png"})
    # A call given as a block is copied to `tool_calls`, so `fare` is logged twice and `book` once.
    messages = [
        lc.SystemMessage(SYSTEM),
        lc.HumanMessage(ASK),
        lc.AIMessage(content_blocks=[reasoning(PLAN), call("fare", FARE)]),
        lc.ToolMessage(json.dumps(PRICE), name="fare", tool_call_id="call_fare"),
        lc.AIMessage(QUOTE),
        lc.HumanMessage(content_blocks=[text(ORDER), image]),
        lc.AIMessage("", tool_calls=[call("book", BOOK)]),
        lc.ToolMessage(FAULT, name="book", tool_call_id="call_book", status="error"),
        lc.AIMessage(content_blocks=[reasoning(REGRET), text(SORRY)]),
    ]
    for number, message in enumerate(messages, 1):
        message.id = f"lc_{number}"
    return {
        "langchain-dump": {"messages": [message.model_dump(mode="json") for message in messages]},
        "langchain-dict": {"messages": lc.messages_to_dict(messages)},
        "langchain-dumpd": {"messages": dumpd(messages)},
    }


class FixedIds(IdGenerator):
    def __init__(self) -> None:
        self.spans = count(0xA000000000000001)

    def generate_span_id(self) -> int:
        return next(self.spans)

    def generate_trace_id(self) -> int:
        return int("b7" * 16, 16)


def trace(agent: tuple[str, Json], steps: list[tuple[str, Json]], failing: str) -> Json:
    """OTLP JSON for an agent's span and, one after another beneath it, those of its steps."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider(resource=Resource({"service.name": "tickets"}), id_generator=FixedIds())
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("tickets")
    clock = count(START, TICK)
    root = tracer.start_span(agent[0], attributes=agent[1], start_time=next(clock))
    for name, attributes in steps:
        span = tracer.start_span(name, set_span_in_context(root), attributes=attributes, start_time=next(clock))
        if name == failing:
            span.set_status(StatusCode.ERROR, FAULT)
        span.end(next(clock))
    root.end(next(clock))

    encoder = import_module("opentelemetry.exporter.otlp.proto.common.trace_encoder")
    request = encoder.encode_spans(exporter.get_finished_spans())
    otlp: Json = import_module("google.protobuf.json_format").MessageToDict(request, use_integers_for_enums=True)
    # OTLP writes ids in hex, where protobuf's JSON has base64.
    for record in otlp["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for key in record.keys() & {"traceId", "spanId", "parentSpanId"}:
            record[key] = base64.b64decode(record[key]).hex()
    return otlp


def otel_genai() -> Json:
    """Messages, arguments and documents are structured values, as opentelemetry-util-genai records them."""
    keys = import_module("opentelemetry.semconv._incubating.attributes.gen_ai_attributes")
    errors = import_module("opentelemetry.semconv.attributes.error_attributes")
    types = import_module("opentelemetry.util.genai.types")
    text, reasoning = types.TextPart, types.ReasoningPart

    def message(role: str, *parts: object) -> Any:
        return types.InputMessage(role=role, parts=list(parts))

    def reply(reason: str, *parts: object) -> Any:
        return types.OutputMessage(role="assistant", parts=list(parts), finish_reason=reason)

    def call(name: str, arguments: object) -> Any:
        return types.ToolCallRequestPart(id=f"call_{name}", name=name, arguments=arguments)

    def result(name: str, response: object) -> Any:
        return message("tool", types.ToolCallResponsePart(id=f"call_{name}", response=response))

    def span(operation: str, subject: str, attributes: Json) -> tuple[str, Json]:
        name = keys.GenAiOperationNameValues(operation).value
        return f"{name} {subject}", {keys.GEN_AI_OPERATION_NAME: name, **attributes}

    def chat(seen: list[Any], said: object) -> tuple[str, Json]:
        attributes = {
            keys.GEN_AI_PROVIDER_NAME: "openai",
            keys.GEN_AI_REQUEST_MODEL: MODEL,
            keys.GEN_AI_SYSTEM_INSTRUCTIONS: [text(SYSTEM)],
            keys.GEN_AI_INPUT_MESSAGES: seen,
            keys.GEN_AI_OUTPUT_MESSAGES: [said],
            keys.GEN_AI_USAGE_INPUT_TOKENS: 100,
            keys.GEN_AI_USAGE_OUTPUT_TOKENS: 10,
        }
        return span("chat", MODEL, attributes)

    order = message("user", text(ORDER), types.BlobPart(mime_type="image/png", modality="image", content=PNG))
    before = [
        message("user", text(ASK)),
        message("assistant", reasoning(PLAN), call("fare", FARE)),
        result("fare", PRICE),
        message("assistant", text(QUOTE)),
        order,
    ]
    after = [*before, message("assistant", call("book", BOOK)), result("book", FAULT_TEXT)]
    agent = {
        keys.GEN_AI_AGENT_NAME: "tickets",
        keys.GEN_AI_INPUT_MESSAGES: [order],
        keys.GEN_AI_OUTPUT_MESSAGES: [reply("stop", text(SORRY))],
    }
    # The convention's document has only an id and a score, so its text is an extra key.
    document = {**types.RetrievalDocument(id="doc_1", score=0.9), "content": DOCUMENT}
    retrieval = {keys.GEN_AI_RETRIEVAL_QUERY_TEXT: "Bergen", keys.GEN_AI_RETRIEVAL_DOCUMENTS: [document]}
    tool = {
        keys.GEN_AI_TOOL_NAME: "book",
        keys.GEN_AI_TOOL_CALL_ID: "call_book",
        keys.GEN_AI_TOOL_CALL_ARGUMENTS: BOOK,
        errors.ERROR_TYPE: "SoldOut",
    }
    steps = [
        span("retrieval", "timetable", retrieval),
        chat(before, reply("tool_call", call("book", BOOK))),
        span("execute_tool", "book", tool),
        chat(after, reply("stop", reasoning(REGRET), text(SORRY))),
    ]
    return trace(span("invoke_agent", "tickets", agent), steps, failing="execute_tool book")


def openinference() -> Json:
    oi = import_module("openinference.instrumentation")
    keys = import_module("openinference.semconv.trace").SpanAttributes

    def message(role: str, **fields: object) -> Json:
        return dict(oi.Message(role=role, **fields))

    def calls(name: str, arguments: object) -> list[Json]:
        return [{"id": f"call_{name}", "function": {"name": name, "arguments": json.dumps(arguments)}}]

    def span(kind: str, name: str, attributes: Json) -> tuple[str, Json]:
        return name, oi.get_span_kind_attributes(kind) | attributes

    def chat(seen: list[Json], said: Json) -> tuple[str, Json]:
        attributes = oi.get_llm_attributes(
            provider="openai",
            model_name=MODEL,
            input_messages=seen,
            output_messages=[said],
            token_count={"prompt": 100, "completion": 10, "total": 110},
        )
        return span("llm", "chat", attributes | {keys.LLM_COST_TOTAL: 0.001})

    before = [
        message("system", content=SYSTEM),
        message("user", content=ASK),
        message("assistant", contents=[{"type": "reasoning", "text": PLAN}], tool_calls=calls("fare", FARE)),
        message("tool", content=json.dumps(PRICE), tool_call_id="call_fare"),
        message("assistant", content=QUOTE),
        message("user", contents=[{"type": "text", "text": ORDER}, {"type": "image", "image": {"url": PNG_URL}}]),
    ]
    booking = message("assistant", tool_calls=calls("book", BOOK))
    after = [*before, booking, message("tool", content=FAULT_TEXT, tool_call_id="call_book")]
    sorry = message("assistant", contents=[{"type": "reasoning", "text": REGRET}, {"type": "text", "text": SORRY}])
    documents = oi.get_retriever_attributes(documents=[{"id": "doc_1", "score": 0.9, "content": DOCUMENT}])
    steps = [
        span("retriever", "timetable", oi.get_input_attributes("Bergen") | documents),
        chat(before, booking),
        span("tool", "book", {keys.TOOL_NAME: "book", keys.TOOL_ID: "call_book"} | oi.get_input_attributes(BOOK)),
        chat(after, sorry),
    ]
    agent = span("agent", "tickets", oi.get_input_attributes(ORDER) | oi.get_output_attributes(SORRY))
    return trace(agent, steps, failing="book")


def main() -> None:
    forms = {
        "openai-chat": openai_chat(),
        "openai-responses": openai_responses(),
        "openai-hosted-tools": openai_hosted_tools(),
        "anthropic": anthropic(),
        "anthropic-server-tools": anthropic_server_tools(),
        "gemini": gemini("systemInstruction", by_alias=True, exclude_none=True),
        "gemini-snake": gemini("system_instruction"),
        "bedrock": bedrock(),
        "sharegpt": sharegpt(),
        **langchain(),
        "otel-genai": otel_genai(),
        "openinference": openinference(),
    }
    FOLDER.mkdir(exist_ok=True)
    for name, form in forms.items():
        (FOLDER / f"{name}.jsonl").write_text(json.dumps(form, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
