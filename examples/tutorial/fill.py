"""Stands in for a rater: fills the `label` column of a CSV sheet from truth.csv."""

import csv
import sys
from pathlib import Path


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def main(sheet: Path) -> None:
    truth = {row["id"]: row["label"] for row in read(Path(__file__).with_name("truth.csv"))}
    rows = [row | {"label": truth[row["id"]]} for row in read(sheet)]
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
