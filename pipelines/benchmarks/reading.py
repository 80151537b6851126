"""Rows read and written per second of CPU time, on generated deaths.

python -m pipelines.benchmarks.reading [--rows N]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from narrative.records.reader import read_chunks
from narrative.records.writing import write_table

WORDS = "she had fever and cough for days, then was taken to the hospital but died at night"


def make_deaths(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    stories = [" ".join(random.choice(WORDS.split(), 60)) for _ in range(1000)]
    return pd.DataFrame(
        {
            "id": [f"D{row}" for row in range(rows)],
            "narrative": [f"{stories[row % 1000]} {row}" for row in range(rows)],
            "sex": random.choice(["male", "female"], rows),
            "age": random.integers(12, 95, rows),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    deaths = make_deaths(parser.parse_args().rows)
    print("| Format | Rows read a second | Rows written a second |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".csv", ".parquet", ".jsonl", ".xlsx"):
            path = Path(folder, f"deaths{suffix}")
            table = deaths[: len(deaths) // 10] if suffix == ".xlsx" else deaths
            start = time.process_time()
            if suffix == ".jsonl":
                table.to_json(path, orient="records", lines=True)
                written = ""
            else:
                write_table(table, path)
                written = f"{len(table) / (time.process_time() - start):,.0f}"
            start = time.process_time()
            rows = sum(map(len, read_chunks(path, 20_000)))
            print(f"| {suffix} | {rows / (time.process_time() - start):,.0f} | {written} |")


if __name__ == "__main__":
    main()
