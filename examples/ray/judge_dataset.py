"""Judges a Ray data set where it lies, a batch at a time, and writes a verdict for each row as Parquet."""

import argparse
from collections import Counter
from typing import Any

import ray

import assize


def judge_batch(batch: Any, **options: Any) -> Any:
    """Each row needs an `id`, since the verdicts come back without the other columns."""
    if "id" not in batch:
        raise ValueError("the data set needs an `id` column")
    result = assize.judge(batch, progress=False, **options)
    if result.summary.unjudged:
        raise RuntimeError(f"run {result.run} left {result.summary.unjudged} cases unjudged: {result.cause}")
    return result.to_pandas()[["id", "verdict", "score", "because"]].astype({"score": float})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", help="Parquet files with `id`, `input` and `output`")
    parser.add_argument("verdicts", help="the folder to write")
    parser.add_argument("--judge", required=True)
    parser.add_argument("--rubric", default="general")
    parser.add_argument("--store", required=True, help="a postgres:// URL, or a folder on each machine's own disk")
    parser.add_argument("--tasks", type=int, default=4, help="batches at once")
    parser.add_argument("--concurrency", type=int, default=16, help="calls in flight for each batch")
    args = parser.parse_args()
    options = {key: getattr(args, key) for key in ("judge", "rubric", "store", "concurrency")}

    verdicts = ray.data.read_parquet(args.cases).map_batches(
        judge_batch,
        fn_kwargs=options,
        batch_size=1000,
        num_cpus=0.1,  # A task mostly waits for a hosted judge.
        batch_format="pandas",
        compute=ray.data.TaskPoolStrategy(size=args.tasks),
    )
    verdicts = verdicts.materialize()
    verdicts.write_parquet(args.verdicts)
    counts = Counter(row["verdict"] for row in verdicts.iter_rows())
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))


if __name__ == "__main__":
    main()
