"""The one door to the native engine: JSON in, JSON or a typed exception out."""

from __future__ import annotations

import atexit
import dataclasses
import datetime
import decimal
import enum
import json
import math
import os
import re
import sys
import uuid
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from . import _native
from .errors import InvalidError, NotFoundError, UnavailableError

P = ParamSpec("P")
T = TypeVar("T")

ERRORS = {"invalid": InvalidError, "not_found": NotFoundError, "unavailable": UnavailableError}

# The engine would round such an integer to a float.
LONG_NUMBER = re.compile(r"[0-9]{19}")

# The process whose threads run the engine. A fork copies none of them.
_owner: int | None = None


def call(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Calls a native function."""
    global _owner
    if _owner is None:
        _owner = os.getpid()
        atexit.register(_close)
        if sys.executable:
            _native.prefer_python(sys.executable)
    elif _owner != os.getpid():
        raise InvalidError(
            "this process was forked from one that had already used assize, so it has no engine\n"
            '  help: start processes with multiprocessing.get_context("spawn"), or use threads'
        )
    try:
        return function(*args, **kwargs)
    except _native.Refusal as refusal:
        kind, message = refusal.args
        raise ERRORS[kind](message) from None


def _close() -> None:
    if _owner == os.getpid():
        call(_native.close)


def read(kind: str, request: object) -> Any:
    """Has the engine read or check something. `crates/python/src/files.rs` lists the kinds."""
    return json.loads(call(_native.read, dumps({kind: request})))


def plain(value: Any) -> Any:
    """The nearest JSON value. An object that has none is refused, since its `repr` is not what anyone wants judged."""
    if isinstance(value, enum.Enum):
        return value.value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (decimal.Decimal, uuid.UUID, datetime.timedelta, os.PathLike)):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    for method in ("tolist", "model_dump"):
        if callable(getattr(value, method, None)):
            return getattr(value, method)()
    raise TypeError(f"a value of type {type(value).__name__} cannot be read as text or JSON")


def lenient(value: Any) -> Any:
    """As `plain`, for what an agent's tools took and gave, where any object may stand."""
    try:
        return plain(value)
    except TypeError:
        return str(value)


def dumps(value: object, default: Callable[[Any], Any] = lenient) -> str:
    """Strict JSON. NaN, which is how frames spell a missing value, becomes null, and a huge integer its digits."""
    try:
        text = json.dumps(value, default=default, allow_nan=False)
    except (ValueError, TypeError):
        text = None
    return json.dumps(_strict(value, default)) if text is None or LONG_NUMBER.search(text) else text


def _strict(value: Any, default: Callable[[Any], Any]) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, int) and abs(value) >= 2**63:
        return str(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, dict):
        return {key if isinstance(key, str) else str(key): _strict(item, default) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_strict(item, default) for item in value]
    return _strict(default(value), default)
