"""Writes, in the working folder, the files that the manual's commands name. All derive from the tutorial's."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from openpyxl import Workbook


def read(name: str) -> list[dict[str, str]]:
    with Path("examples/tutorial", name).open(newline="") as file:
        return list(csv.DictReader(file))


def write(name: str, rows: Sequence[Mapping[str, str]]) -> None:
    with Path(name).open("w", newline="") as file:
        if name.endswith(".jsonl"):
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])


answers, truth = read("answers.csv"), read("truth.csv")
rated = [row | {"Dr Ann": row["label"], "Dr Bob": row["label"], "Topic": "trivia"} for row in truth]
write("answers.csv", [case | ratings for case, ratings in zip(answers, rated, strict=True)])
for system in ["a.csv", "b.csv", "c.csv", "old.jsonl", "new.jsonl"]:
    write(system, [case | {"answer": f"{system}: {case['answer']}"} for case in answers[:10]])
raters = ["ann", "bob", "cy"]
write(
    "ratings.csv", [dict.fromkeys(raters, row["label"]) | {"judge": "pass", "criterion": "accuracy"} for row in truth]
)
write("settled.csv", truth[:5])
for rater in raters:
    book = Workbook()
    for row in [truth[0].keys(), *(row.values() for row in truth)]:
        book.worksheets[0].append(list(row))
    book.save(f"{rater}.xlsx")
talks = [
    [{"role": "user", "content": case["question"]}, {"role": "assistant", "content": case["answer"]}]
    for case in answers
]
Path("chats.jsonl").write_text("".join(json.dumps({"messages": talk}) + "\n" for talk in talks[:5]))
write("questions.jsonl", [{"id": case["id"], "question": case["question"]} for case in answers[:5]])
write("model_answers.jsonl", [{"id": case["id"], "answer": case["answer"]} for case in answers[:5]])
results = [
    {"testIdx": number, "prompt": {"raw": case["question"]}, "response": {"output": case["answer"]}}
    | {"provider": {"id": "ours"}, "success": number % 2 == 0}
    for number, case in enumerate(answers[:10])
]
Path("results.json").write_text(json.dumps({"results": {"results": results}}))
write("labels.csv", [{"id": str(number), "label": row["label"]} for number, row in enumerate(truth[:10])])
Path("tests/evals/billing").mkdir(parents=True)
case = {"name": "refund", "tags": ["smoke"], "input": "Can I send it back?", "expected": {"output_contains": ["days"]}}
Path("tests/evals/billing/refund.yaml").write_text(json.dumps(case))
