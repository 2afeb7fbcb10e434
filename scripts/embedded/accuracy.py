"""Measures the embedded judge through the `assize` command, on rows that the calibration never saw.

Prints the tables of docs/embedded.md. The public labels are read from $ASSIZE_TEST_DATA.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import labels
from labels import Record
from probes import Row, read_probes
from scipy.stats import binomtest


@dataclass
class Assize:
    binary: str
    store: str

    def judge(self, cases: list[Record], rubric: str, *options: str, **variables: str) -> list[Record]:
        command = [self.binary, "judge", "-", "--judge", "embedded", "--rubric", rubric, "--format", "json"]
        done = subprocess.run(
            [*command, "--store", self.store, *options],
            input="".join(json.dumps(case) + "\n" for case in cases),
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | variables,
            check=True,
        )
        judged: list[Record] = json.loads(done.stdout)["cases"]
        return judged


def rate(hits: Sequence[bool]) -> str:
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return f"{sum(hits) / len(hits):.1%} ({100 * low:.0f}–{100 * high:.0f})"


def line(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    line(*cells)
    print("|---" * len(cells) + "|")


def only(rows: list[Record], *columns: str) -> list[Record]:
    return [{column: row[column] for column in columns} for row in rows]


def agreement(name: str, rubric: str, rows: list[Record], cases: list[Record]) -> None:
    decided = [case["verdict"] != "review" for case in cases]
    pairs = [(case["verdict"], row["human"]) for case, row in zip(cases, rows, strict=True)]
    passes = [human for verdict, human in pairs if verdict == "pass"]
    fails = [not human for verdict, human in pairs if verdict == "fail"]
    line(name, f"`{rubric}`", len(rows), rate(decided), rate(passes + fails), rate(passes), rate(fails))


def probes(assize: Assize) -> None:
    rows = list(read_probes("test"))
    references = {str(row.fields["input"]): row.fields["references"] for row in rows if "references" in row.fields}

    def case(row: Row, rubric: str) -> Record:
        if rubric == "gold":
            return {"input": "List the key points.", "output": row.fields["output"], "reference": row.fields["item"]}
        return row.fields | ({"references": references[str(row.fields["input"])]} if rubric == "general" else {})

    header("Rubric", "Kind of answer", "Pass", "Review", "Fail")
    for rubric in ("faithfulness", "correctness", "relevance", "general", "gold"):
        chosen = [
            row for row in rows if row.criterion == {"gold": "conveys", "general": "faithfulness"}.get(rubric, rubric)
        ]
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for row, judged in zip(chosen, assize.judge([case(row, rubric) for row in chosen], rubric), strict=True):
            counts[row.kind][judged["verdict"]] += 1
        for kind, count in counts.items():
            line(f"`{rubric}`", kind, count["pass"], count["review"], count["fail"])


def escalation(assize: Assize, rows: list[Record], cases: list[Record]) -> None:
    """Sends what the embedded judge leaves open to a server that gives GPT-4's recorded verdicts."""
    recorded = {(row["question"].strip(), row["answer"].strip()): row["gpt4"] for row in rows}
    asked = set()

    class Replay(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            prompt = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1]["content"]
            fields = dict(re.findall(r"<(\w+)-\w{8}>\s*(.*?)\s*</\1-\w{8}>", prompt, re.S))
            asked.add(case := (fields["input"], fields["output"]))
            message = {"role": "assistant", "content": f"VERDICT: {'PASS' if recorded[case] else 'FAIL'}"}
            body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Replay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        options = ("--escalate", "openai:replay")
        judged = assize.judge(cases, "correctness", *options, OPENAI_BASE_URL=url, OPENAI_API_KEY="none")
        server.shutdown()
    header("Judge", "Calls to GPT-4", "Agrees with people")
    line("GPT-4 alone", len(rows), rate([bool(row["gpt4"]) == row["human"] for row in rows]))
    right = [case["verdict"] == ("pass" if row["human"] else "fail") for case, row in zip(judged, rows, strict=True)]
    line("`embedded`, escalating to GPT-4", len(asked), rate(right))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="assize")
    parser.add_argument("--rows", type=int, default=400, help="the size of the random sample of BEGIN")
    parser.add_argument("--store", help="a folder that keeps the replies, so that a second run is quick")
    arguments = parser.parse_args()
    nq301, begin = labels.nq301(held_out=True), random.Random(0).sample(labels.begin(held_out=True), arguments.rows)
    answers, turns = only(nq301, "question", "references", "answer"), only(begin, "input", "context", "output")
    with tempfile.TemporaryDirectory() as scratch:
        assize = Assize(arguments.binary, arguments.store or scratch)
        header("Data", "Rubric", "Rows", "Decided", "Verdicts right", "Passes right", "Fails right")
        for name, own, rows, cases in (
            ("NQ301", "correctness", nq301, answers),
            ("BEGIN", "faithfulness", begin, turns),
        ):
            for rubric in (own, "general"):
                agreement(name, rubric, rows, assize.judge(cases, rubric))
        probes(assize)
        escalation(assize, nq301, answers)


if __name__ == "__main__":
    main()
