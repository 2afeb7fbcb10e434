"""Reads the probe files: model-written answers, right and nearly right, and what a judge should say of each.

A file is blocks of `key: text` lines, parted by blank lines; an indented line continues the one above. A block has
either a `question`, `context` and `reference` with answers keyed by the kinds below, or an `output` with items that it
has `conveyed` or is `missing`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MISS = {"faithfulness": False, "correctness": False}
# For each kind of answer, whether it should pass each criterion that it tests.
KINDS: dict[str, dict[str, bool]] = {
    "right": {"faithfulness": True, "correctness": True, "relevance": True},
    "number": MISS | {"relevance": True},
    "entity": MISS | {"relevance": True},
    "negation": MISS,
    "swap": MISS,
    "additional": MISS,
    "added": {"faithfulness": False, "relevance": True},
    "detail": {"correctness": True, "relevance": True},
    "other": {"faithfulness": True, "correctness": False, "relevance": False},
    "short": {"faithfulness": True, "correctness": True, "relevance": True},
    "short_other": {"correctness": False, "relevance": False},
}


@dataclass(frozen=True)
class Row:
    """One question for the judge, and the answer that it should give."""

    criterion: str
    fields: dict[str, str | list[str]]
    passes: bool
    source: str
    kind: str = ""


def read_probes(name: str) -> Iterator[Row]:
    text = (Path(__file__).parent / f"probes_{name}.txt").read_text(encoding="utf-8")
    for block in text.split("\n\n"):
        lines = [
            (key, value.replace("\n  ", "\n")) for key, value in re.findall(r"^(\w+): (.*(?:\n  .*)*)", block, re.M)
        ]
        given = dict(lines)
        for kind, value in lines:
            if kind in ("conveyed", "missing"):
                yield Row("conveys", {"output": given["output"], "item": value}, kind == "conveyed", "probes", kind)
            for criterion, passes in KINDS.get(kind, {}).items():
                fields: dict[str, str | list[str]] = {"input": given["question"], "output": value}
                if criterion == "faithfulness":
                    fields["context"] = given["context"]
                if criterion == "correctness":
                    fields["references"] = [given["reference"]]
                yield Row(criterion, fields, passes, "probes", kind)
