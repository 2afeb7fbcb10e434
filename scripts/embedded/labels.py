"""The public labels in $ASSIZE_TEST_DATA, each set split into rows to fit on and rows held out."""

import json
import os
from pathlib import Path
from typing import Any

Record = dict[str, Any]

CREDIT = (
    "Fitted by scripts/embedded/calibrate.py on human labels from NQ301 (Kamalloo et al., 2023; MIT), BEGIN (Dziri et "
    "al.; CC BY 4.0) and ExpertQA (Malaviya et al.; MIT), and on the model-labelled probes in scripts/embedded."
)


def read(name: str) -> list[Record]:
    with (Path(os.environ["ASSIZE_TEST_DATA"]) / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def nq301(*, held_out: bool) -> list[Record]:
    """Split by question, so that no held-out question was seen in fitting."""
    return [row for row in read("nq301") if row["question_id"] % 2 == held_out]


def begin(*, held_out: bool) -> list[Record]:
    rows = [row for row in read("begin_wow") if (row["split"] == "test") == held_out]
    return [row | {"human": row["label"] == "Fully attributable"} for row in rows]


def expertqa(*, held_out: bool) -> list[Record]:
    return [row for row in read("expertqa_regulated")[held_out::2] if row["usefulness"] == "Useful"]
