"""OpenTelemetry spans into traces, read as `assize judge` reads an export of them."""

from __future__ import annotations

import json
import threading
from datetime import datetime, timezone
from typing import Any

from .. import _engine
from ..trace import Trace

try:
    from opentelemetry import trace as otel
    from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
except ImportError as missing:
    raise ImportError("this needs OpenTelemetry: pip install opentelemetry-sdk") from missing


class AssizeSpanProcessor(SpanProcessor):
    """Collects the OpenInference and GenAI spans of this process, by trace.

    processor = setup_otel_tracing()
    agent.invoke("Where is order 7?")
    Evaluator().evaluate(processor.get_latest_trace(), case)
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spans: dict[str, list[ReadableSpan]] = {}

    def on_end(self, span: ReadableSpan) -> None:
        if span.context and any(key.startswith(("openinference.", "gen_ai.")) for key in span.attributes or ()):
            with self._lock:
                self._spans.setdefault(f"{span.context.trace_id:032x}", []).append(span)

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        return True

    def get_trace(self, trace_id: str) -> Trace | None:
        """The trace with this id of 32 hex digits, from the spans that have ended."""
        with self._lock:
            spans = sorted(self._spans.get(trace_id, ()), key=lambda span: span.start_time or 0)
        cases = _engine.read("spans", [_otlp(span) for span in spans])
        if not cases:
            return None
        fields = cases[0]["trace"] | {"id": trace_id, "input": cases[0]["input"], "output": cases[0]["output"] or None}
        fields["metadata"] = {"otel_trace_id": trace_id, "otel_root_span_id": _otlp(spans[0])["context"]["span_id"][2:]}
        fields["framework"] = str((spans[0].attributes or {}).get("llm.system", "openinference"))
        fields["started_at"] = _time(spans[0].start_time or 0)
        fields["completed_at"] = _time(max(span.end_time or 0 for span in spans))
        return Trace.from_dict(fields)

    def get_latest_trace(self) -> Trace | None:
        return next(filter(None, map(self.get_trace, reversed(self._ids()))), None)

    def get_all_traces(self) -> list[Trace]:
        return list(filter(None, map(self.get_trace, self._ids())))

    def reset(self) -> None:
        with self._lock:
            self._spans.clear()

    def _ids(self) -> list[str]:
        with self._lock:
            return list(self._spans)


EvaldeckSpanProcessor = AssizeSpanProcessor


def setup_otel_tracing(processor: AssizeSpanProcessor | None = None) -> AssizeSpanProcessor:
    """Adds a processor to the global tracer provider, which is made if there is none."""
    processor = processor or AssizeSpanProcessor()
    if not isinstance(provider := otel.get_tracer_provider(), TracerProvider):
        otel.set_tracer_provider(provider := TracerProvider())
    provider.add_span_processor(processor)
    return processor


def _otlp(span: ReadableSpan) -> dict[str, Any]:
    # The SDK writes times to the microsecond, at which a parent and its child can tie.
    return {**json.loads(span.to_json(indent=None)), "start_time": span.start_time, "end_time": span.end_time}


def _time(nanoseconds: int) -> datetime:
    return datetime.fromtimestamp(nanoseconds / 1e9, timezone.utc)
