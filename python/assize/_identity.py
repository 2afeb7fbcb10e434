"""A hash of what a callable does, so that one judge's stored replies are never taken for another's.

It covers the code, and the values that the code reads but does not change: defaults, closures, globals and attributes.
Where that is in doubt, the value counts, since a needless call costs less than a stale grade.
"""

from __future__ import annotations

import dis
import enum
import functools
import hashlib
import inspect
import os
import sys
import types
from collections.abc import Mapping
from typing import Any

MOST_DEPTH = 6
MUTATORS = {"add", "append", "appendleft", "clear", "extend", "insert", "pop", "popleft", "put", "setdefault", "update"}
STORES = {"STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL"}
LOADS = {"LOAD_ATTR", "LOAD_DEREF", "LOAD_GLOBAL"}
# What follows `table[key]` when it is assigned to or added to.
ITEM_STORES = {"STORE_SUBSCR", "COPY", "DUP_TOP_TWO"}
SCALARS = (str, bytes, int, float, type(None), enum.Enum, os.PathLike)


def identity(function: object) -> str:
    return hashlib.sha256(repr(_describe(function, MOST_DEPTH, frozenset())).encode()).hexdigest()[:12]


@functools.lru_cache(maxsize=1024)
def _read(code: types.CodeType) -> tuple[object, frozenset[str], frozenset[str]]:
    """The code without its place in a file, the names that it uses, and those that it changes."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    changed = {step.argval for step in steps if step.opname in STORES}
    for step, second, third in zip(steps, steps[1:], steps[2:], strict=False):
        calls_mutator = second.opname in ("LOAD_ATTR", "LOAD_METHOD") and second.argval in MUTATORS
        sets_item = second.opname.startswith(("LOAD_CONST", "LOAD_FAST", "LOAD_SMALL")) and third.opname in ITEM_STORES
        if step.opname in LOADS and (calls_mutator or sets_item):
            changed.add(step.argval)
    names, constants = set(code.co_names), []
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            inner, used, written = _read(constant)
            constants.append(inner)
            names |= used
            changed |= written
        else:
            constants.append(_describe(constant, MOST_DEPTH, frozenset()))
    return (code.co_code, code.co_names, constants), frozenset(names), frozenset(changed)


def _is_library(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return (module or "").partition(".")[0] in sys.stdlib_module_names or "-packages" in file


def _describe(value: Any, depth: int, changed: frozenset[str]) -> object:
    if isinstance(value, SCALARS):
        return repr(value)
    if depth == 0:
        return None

    def inner(item: Any) -> object:
        return _describe(item, depth - 1, changed)

    if isinstance(value, (list, tuple)):
        return [inner(item) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted(repr(inner(item)) for item in value)
    if isinstance(value, dict):
        return [(inner(key), inner(item)) for key, item in list(value.items())]
    if isinstance(value, functools.partial):
        return inner([value.func, value.args, value.keywords])
    if inspect.ismethod(value):
        return value.__name__, _describe(value.__self__, depth, changed)
    if inspect.isfunction(value):
        return _function(value, depth, changed)
    if inspect.ismodule(value):
        return value.__name__
    return _object(value, depth, changed)


def _function(function: types.FunctionType, depth: int, changed: frozenset[str]) -> object:
    code, used, written = _read(function.__code__)
    read: dict[str, Any] = {"defaults": [function.__defaults__, function.__kwdefaults__]}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            read[name] = cell.cell_contents
        except ValueError:
            continue
    if depth == MOST_DEPTH or not _is_library(function.__globals__.get("__name__")):
        read |= {name: function.__globals__[name] for name in used if name in function.__globals__}
    for name, module in list(read.items()):
        if inspect.ismodule(module) and not _is_library(module.__name__):
            read[name] = {key: vars(module)[key] for key in sorted(used) if key in vars(module)}
    return code, _members(read, depth, changed | written)


def _object(value: Any, depth: int, changed: frozenset[str]) -> object:
    kind = value if isinstance(value, type) else type(value)
    slots = {name: getattr(value, name, None) for base in kind.__mro__ for name in vars(base).get("__slots__", ())}
    members = {} if value is kind else {**slots, **getattr(value, "__dict__", {})}
    if _is_library(kind.__module__):
        # A client's private parts are connections and counts. Its settings are public, and so is what it wraps.
        members = {name: item for name, item in members.items() if name == "__wrapped__" or not name.startswith("_")}
        members |= {"base_url": str(getattr(value, "base_url", "")), "name": getattr(value, "__qualname__", None)}
    else:
        for base in (base for base in kind.__mro__ if not _is_library(base.__module__)):
            for name, item in vars(base).items():
                item = getattr(item, "fget", None) or getattr(item, "__func__", item)
                if inspect.isfunction(item) and name not in ("__init__", "__post_init__"):
                    changed |= _read(item.__code__)[2]
                if name == "__call__" or not name.startswith(("__", "_abc_")):
                    members.setdefault(name, item)
    return kind.__qualname__, _members(members, depth, changed)


def _members(members: Mapping[str, Any], depth: int, changed: frozenset[str]) -> object:
    kept = sorted(name for name in members if name not in changed and name not in ("__dict__", "__weakref__"))
    return [(name, _describe(members[name], depth - 1, changed)) for name in kept]
