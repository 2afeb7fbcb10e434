"""A hash of what a callable does, so that one judge's stored replies are never taken for another's.

It covers the code and the values that the code reads: defaults, closures, globals, attributes and the environment.
It leaves out only what a call itself counts or collects. Any other value counts, since a needless call costs less
than a stale grade.
"""

from __future__ import annotations

import dis
import enum
import functools
import hashlib
import inspect
import os
import re
import sys
import types
from collections.abc import Mapping
from typing import Any, NamedTuple

MOST_DEPTH = 6
COLLECTS = {"add", "append", "appendleft", "extend", "pop", "popleft", "put", "setdefault"}
STORES = {"STORE_ATTR", "STORE_DEREF", "STORE_GLOBAL"}
LOADS = {"LOAD_ATTR", "LOAD_DEREF", "LOAD_GLOBAL"}
# What follows `table[key]` when it is assigned to or added to.
ITEM_STORES = {"STORE_SUBSCR", "COPY", "DUP_TOP_TWO"}
# Most private parts of a library's client are connections and counts, which change with use. These are not.
SETTING = re.compile("config|deployment|endpoint|func|model|name|prompt|settings|temperature|url|wrapped")
SCALARS = (str, bytes, int, float, type(None), enum.Enum, os.PathLike)


class Names(NamedTuple):
    """The names and texts that some code uses, and the names of its counters and collections."""

    used: frozenset[str] = frozenset()
    tallies: frozenset[str] = frozenset()

    def joined(self, other: Names) -> Names:
        return Names(self.used | other.used, self.tallies | other.tallies)


def identity(function: object) -> str:
    return hashlib.sha256(repr(_describe(function, MOST_DEPTH, Names())).encode()).hexdigest()[:12]


@functools.lru_cache(maxsize=1024)
def _read(code: types.CodeType) -> tuple[object, Names]:
    """The code without its place in a file, and its names."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("EXTENDED_ARG", "SWAP", "ROT_TWO")]
    tallies = set()
    for step, second, third in zip(steps, steps[1:], steps[2:], strict=False):
        collects = second.opname in ("LOAD_ATTR", "LOAD_METHOD") and second.argval in COLLECTS
        sets_item = second.opname.startswith(("LOAD_CONST", "LOAD_FAST", "LOAD_SMALL")) and third.opname in ITEM_STORES
        if step.opname in LOADS and (collects or sets_item):
            tallies.add(step.argval)
        elif second.opname in STORES and (step.opname.startswith("INPLACE_") or step.argrepr in ("+=", "-=")):
            tallies.add(second.argval)
    texts = [constant for constant in code.co_consts if isinstance(constant, str)]
    names, constants = Names(frozenset([*code.co_names, *texts]), frozenset(tallies)), []
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            inner, its_names = _read(constant)
            names = names.joined(its_names)
        else:
            inner = _describe(constant, MOST_DEPTH, Names())
        constants.append(inner)
    return (code.co_code, code.co_names, constants), names


def _is_library(module: str | None) -> bool:
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return module != "__main__" and ((module or "").partition(".")[0] in sys.stdlib_module_names or "-packages" in file)


def _describe(value: Any, depth: int, names: Names) -> object:
    if isinstance(value, SCALARS):
        return repr(value)
    if depth == 0:
        return None

    def inner(item: Any) -> object:
        return _describe(item, depth - 1, names)

    if isinstance(value, (list, tuple)):
        return [inner(item) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted(repr(inner(item)) for item in value)
    if isinstance(value, dict):
        return [(inner(key), inner(item)) for key, item in list(value.items())]
    if isinstance(value, functools.partial):
        return [_describe(part, depth, names) for part in (value.func, value.args, value.keywords)]
    if inspect.ismethod(value):
        return value.__name__, _describe(value.__self__, depth, names.joined(Names(frozenset([value.__name__]))))
    if inspect.isfunction(value):
        return _function(value, depth, names)
    if inspect.ismodule(value):
        own = {} if _is_library(value.__name__) else vars(value)
        return value.__name__, _members({name: own[name] for name in names.used & own.keys()}, depth, names)
    return _object(value, depth, names)


def _function(function: types.FunctionType, depth: int, names: Names) -> object:
    code, own = _read(function.__code__)
    read: dict[str, Any] = {"(defaults)": [function.__defaults__, function.__kwdefaults__]}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            read[name] = cell.cell_contents
        except ValueError:
            continue
    if depth == MOST_DEPTH or not _is_library(function.__globals__.get("__name__")):
        read |= {name: function.__globals__[name] for name in own.used & function.__globals__.keys()}
    if own.used & {"environ", "getenv"}:
        read |= {f"${name}": os.environ[name] for name in own.used.intersection(os.environ)}
    return code, _members(read, depth, names.joined(own))


def _object(value: Any, depth: int, names: Names) -> object:
    kind = value if isinstance(value, type) else type(value)
    slots = {name: getattr(value, name, None) for base in kind.__mro__ for name in vars(base).get("__slots__", ())}
    members = {} if value is kind else {**slots, **getattr(value, "__dict__", {})}
    for name in [name for name in members if isinstance(getattr(kind, name, None), functools.cached_property)]:
        del members[name]
    if not _is_library(kind.__module__):
        methods, names = _methods(kind, names)
        return kind.__qualname__, _members(methods | members, depth, names)
    members = {name: item for name, item in members.items() if not name.startswith("_") or SETTING.search(name)}
    shown = "" if hasattr(value, "__dict__") or " at 0x" in repr(value) else repr(value)
    return kind.__qualname__, shown, str(getattr(value, "base_url", "")), _members(members, depth, names)


def _methods(kind: type, names: Names) -> tuple[dict[str, Any], Names]:
    """The members of a class that a call can reach, and `names` with theirs."""
    defined = {
        name: item.func
        if isinstance(item, functools.cached_property)
        else getattr(item, "fget", getattr(item, "__func__", item))
        for base in reversed(kind.__mro__)
        if not _is_library(base.__module__)
        for name, item in vars(base).items()
    }
    reached: dict[str, Any] = {}
    while new := (names.used | {"__call__", "__init__"}).intersection(defined).difference(reached):
        for name in new:
            reached[name] = defined[name]
            if inspect.isfunction(defined[name]) and name != "__init__":
                names = names.joined(_read(defined[name].__code__)[1])
    return reached, names


def _members(members: Mapping[str, Any], depth: int, names: Names) -> object:
    kept = sorted(members.keys() - names.tallies - {"__dict__", "__weakref__"})
    return [(name, _describe(members[name], depth - 1, names)) for name in kept]
