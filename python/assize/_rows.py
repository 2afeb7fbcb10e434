"""Frames, data sets and iterables as batches of JSON rows. No library is imported to recognise its types."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _engine
from .errors import InvalidError

BATCH = 500


class Rows:
    """Rows that the engine reads a batch at a time."""

    def __init__(self, data: Any, name: str, system: str | None) -> None:
        self.rows, self.name, self.read = iter(_rows(data)), name, 0
        if system is not None:
            self.rows = (_as_dict(row) | {"system": system} for row in self.rows)

    def batch(self) -> str:
        """The engine's next answer, which after the last row holds an empty list."""
        rows = list(itertools.islice(self.rows, BATCH))
        first, self.read = self.read + 1, self.read + len(rows)
        try:
            return f'{{"value": {_encoded(rows)}}}'
        except (TypeError, ValueError, RecursionError):
            for number, row in enumerate(rows, first):
                try:
                    _encoded([row])
                except (TypeError, ValueError, RecursionError) as error:
                    raise InvalidError(f"{self.name}: row {number}: {error}") from None
            raise


def is_tables(data: Any) -> bool:
    """Whether it is a dict of tables, and not one of columns."""

    def is_table(value: Any) -> bool:
        is_rows = isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)
        return is_rows or any(hasattr(value, name) for name in ("itertuples", "collect_schema", "column_names"))

    return isinstance(data, Mapping) and len(data) > 1 and all(map(is_table, data.values()))


def _encoded(rows: list[Any]) -> str:
    text = _engine.dumps([row if type(row) is dict else _as_dict(row) for row in rows], _engine.plain)
    if "\\ud" in text:
        # Half a surrogate pair is not text. This raises for one.
        json.dumps(json.loads(text), ensure_ascii=False).encode()
    return text


def _as_dict(row: Any) -> dict[Any, Any]:
    fields = row._asdict() if hasattr(row, "_asdict") else _engine.lenient(row)
    if not isinstance(fields, dict):
        raise TypeError(f"a row is a dict with keys such as `input` and `output`, not {type(row).__name__}")
    return fields


def _rows(data: Any) -> Iterable[Any]:
    if hasattr(data, "itertuples"):
        return _pandas(data)
    if hasattr(data, "collect_schema"):  # Polars, eager or lazy
        return data.lazy().collect().iter_rows(named=True)  # type: ignore[no-any-return]
    if hasattr(data, "to_batches"):  # Arrow
        return (row for batch in data.to_batches(BATCH) for row in batch.to_pylist())
    if hasattr(data, "iter_rows"):  # Ray
        return data.iter_rows()  # type: ignore[no-any-return]
    if isinstance(data, Mapping):
        return _columns(data)
    if hasattr(data, "with_format"):  # Hugging Face, whose rows may be set to come as tensors or frames
        data = data.with_format(None)
    if isinstance(data, bytes) or hasattr(data, "read") or not isinstance(data, Iterable):
        raise TypeError(f"expected a path, an iterable of dicts, a frame or a data set, not {type(data).__name__}")
    return data


def _pandas(frame: Any) -> Iterator[dict[str, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    headers = [str(header) for header in frame.columns]
    if twice := [header for header in headers if headers.count(header) > 1]:
        raise InvalidError(f"the frame has two columns called `{twice[0]}`")
    return (dict(zip(headers, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def _columns(data: Mapping[Any, Any]) -> Iterable[Any]:
    """A dict of columns, or else one case."""
    if any(hasattr(split, "with_format") for split in data.values()):
        raise InvalidError(f"this data set has splits\n  help: choose one, as in data[{next(iter(data))!r}]")
    if not all(isinstance(column, Iterable) and not isinstance(column, (str, Mapping)) for column in data.values()):
        return [data]
    columns = [list(column) for column in data.values()]
    if len({len(column) for column in columns}) > 1:
        lengths = ", ".join(f"`{name}` has {len(column)}" for name, column in zip(data, columns, strict=True))
        raise InvalidError(f"the columns differ in length: {lengths}")
    return (dict(zip(data, row, strict=True)) for row in zip(*columns, strict=True))
