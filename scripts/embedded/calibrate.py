"""Fits the curves that turn the embedded model's odds into the chance that a person would pass a case.

The public labels are read from $ASSIZE_TEST_DATA; the rows that accuracy.py uses are left out. Needs scikit-learn.
"""

import argparse
import json
import math
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import labels
from labels import Record
from probes import Row, read_probes
from sklearn.linear_model import LogisticRegression

BUILT_IN = Path(__file__).parents[2] / "crates/judges/src/embedded/calibration.json"
READINGS = "cargo run --release -p assize-judges --example readings --"

# For each curve, the chances between which a case goes to review.
BANDS = {
    "exact": (0.2, 0.8),
    # People often accept an answer that no reference gives, so few cases are sure failures.
    "correctness": (0.11, 0.65),
    "faithfulness": (0.2, 0.8),
    "relevance of a fragment": (0.1, 0.8),
    "relevance to a question": (0.1, 0.8),
    "relevance in conversation": (0.06, 0.8),
    # Fitted on few probes.
    "conveys": (0.1, 0.9),
}


def own_and_foreign(pairs: list[tuple[str, str]], source: str) -> Iterator[Row]:
    """Each input with its own good output, which is relevant, and every other one with a stranger's, which is not."""
    for index, (asked, output) in enumerate(pairs):
        yield Row("relevance", {"input": asked, "output": output}, True, source)
        other_input, other_output = pairs[(index + len(pairs) // 2) % len(pairs)]
        if index % 2 == 0 and other_input != asked:
            yield Row("relevance", {"input": asked, "output": other_output}, False, source)


def fitting_rows() -> Iterator[Row]:
    nq301, begin, expertqa = labels.nq301(held_out=False), labels.begin(held_out=False), labels.expertqa(held_out=False)
    for row in nq301:
        fields = {"input": row["question"], "references": row["references"], "output": row["answer"]}
        yield Row("correctness", fields, row["human"], "NQ301")
    for row in begin:
        yield Row("faithfulness", {key: row[key] for key in ("input", "context", "output")}, row["human"], "BEGIN")
    yield from own_and_foreign([(row["question"], row["answer"]) for row in nq301 if row["human"]], "NQ301")
    yield from own_and_foreign([(row["input"], row["output"]) for row in begin if row["human"]], "BEGIN")
    yield from own_and_foreign([(row["question"], row["answer"]) for row in expertqa], "ExpertQA")
    for probe in read_probes("fit"):
        yield probe
        if probe.criterion == "relevance" and probe.kind in ("right", "other"):
            chatty = f"Hello, I hope you can help me with something. {probe.fields['input']}"
            yield Row("relevance", probe.fields | {"input": chatty}, probe.passes, probe.source, probe.kind)


def readings(rows: list[Row], command: list[str]) -> list[Record]:
    questions = "\n".join(json.dumps({"criterion": row.criterion} | row.fields) for row in rows)
    output = subprocess.run(command, input=questions, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    return [json.loads(line) for line in output.split("\n") if line]


def fit(features: list[list[float]], passes: list[bool]) -> Record:
    if not features[0]:
        return {"bias": round(math.log((sum(passes) + 1) / (passes.count(False) + 1)), 3), "weights": []}
    model = LogisticRegression().fit(features, passes)
    return {"bias": round(model.intercept_[0], 3), "weights": [round(weight, 3) for weight in model.coef_[0]]}


def calibration(rows: list[Row], seen: list[Record]) -> Record:
    features, passes = defaultdict(list), defaultdict(list)
    for row, reading in zip(rows, seen, strict=True):
        features[reading["curve"]].append(reading["features"])
        passes[reading["curve"]].append(row.passes)
    curves = {
        name: fit(features[name], passes[name]) | {"fail_below": low, "pass_above": high, "rows": len(passes[name])}
        for name, (low, high) in BANDS.items()
    }
    return {"credit": labels.CREDIT, "curves": curves}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a folder with another FLAN-T5 model, which gets the calibration")
    parser.add_argument("--readings", default=READINGS, help="the command that runs the `readings` example")
    arguments = parser.parse_args()
    rows = list(fitting_rows())
    seen = readings(rows, arguments.readings.split() + ([str(arguments.model)] if arguments.model else []))
    path = arguments.model / "calibration.json" if arguments.model else BUILT_IN
    path.write_text(json.dumps(calibration(rows, seen), indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
