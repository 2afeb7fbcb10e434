"""A run's progress: one line that is redrawn in a terminal or a notebook, and a rare line in a log."""

from __future__ import annotations

import sys
import time
from dataclasses import dataclass

REDRAW_SECONDS = 0.25
LOG_SECONDS = 15.0
MOST_CHARS = 160


@dataclass(frozen=True)
class Progress:
    """How far a run is. `waiting` names a retry or a download, and is otherwise empty."""

    run: str | None
    total: int
    done: int
    errors: int
    waiting: str

    def __str__(self) -> str:
        waiting = "".join(char if char.isprintable() else " " for char in self.waiting[:MOST_CHARS])
        errors = f"{self.errors:,} error{'' if self.errors == 1 else 's'}"
        return f"{self.done:,}/{self.total:,} cases, {errors}{'; ' if waiting else ''}{waiting}"


class Display:
    """Shows progress on standard error."""

    def __init__(self) -> None:
        self.shown = time.monotonic()
        self.width = 0

    def __call__(self, progress: Progress | str) -> None:
        if "ipykernel" in sys.modules or sys.stderr and sys.stderr.isatty():
            self.draw(str(progress))
        elif time.monotonic() - self.shown >= LOG_SECONDS:
            self.shown = time.monotonic()
            print(progress, file=sys.stderr, flush=True)

    def draw(self, line: str) -> None:
        print(f"\r{line:<{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.width = len(line)

    def clear(self) -> None:
        if self.width:
            self.draw("")
