"""Traces from other tools. These need the `otel` extra."""

from .opentelemetry import AssizeSpanProcessor, EvaldeckSpanProcessor, setup_otel_tracing

__all__ = ["AssizeSpanProcessor", "EvaldeckSpanProcessor", "setup_otel_tracing"]
