"""Archives of any size for benchmarks, recombined from the words of real narratives.

The texts are for timing only. They hold pieces of real narratives, so never commit them.
"""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

import narrative
from narrative.records.records import Records

WHO_NARRATIVE = "Id10476"
RUN = 6  # words that stay together, which keeps most phrases and negations whole
TYPOS = 0.005  # of words; without new spellings the vocabulary would stop growing, unlike real text


def real_deaths(data: Path) -> Records:
    return narrative.read(data / "phmrc" / "narratives.csv")


def distinct_deaths(real: Records, seed: int) -> Iterator[tuple[str, str, str, str]]:
    """Endless deaths with the length, module, sex and age of a real one, and a new narrative."""
    random = np.random.default_rng(seed)
    split = [text.split() for text in real.narratives]
    words = [word for text in split for word in text]
    donors = [row for row, text in enumerate(split) if len(text) >= RUN]
    seen = set()
    while True:
        row = donors[random.integers(len(donors))]
        length = len(split[row])
        starts = random.integers(len(words) - RUN, size=length // RUN + 1).tolist()
        chosen = [word for start in starts for word in words[start : start + RUN]][:length]
        for _ in range(random.binomial(length, TYPOS)):
            place = random.integers(length)
            word = chosen[place]
            cut = random.integers(len(word))
            chosen[place] = word[:cut] + chr(ord("a") + random.integers(26)) + word[cut + 1 :]
        text = " ".join(chosen)
        if hash(text) not in seen:
            seen.add(hash(text))
            age = "" if np.isnan(real.ages[row]) else f"{real.ages[row]:.3g}"
            yield text, real.modules[row], real.sexes[row], age


def write_archive(real: Records, size: int, path: Path, seed: int = 0) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "narrative", "module", "sex", "age"])
        deaths = islice(distinct_deaths(real, seed), size)
        table.writerows((f"D{number}", *death) for number, death in enumerate(deaths))
    return path


def write_export(export: Path, real: Records, size: int, path: Path, seed: int = 0) -> Path:
    """Interviews drawn from a WHO export, with new IDs, and new narratives where they had one."""
    table = pd.read_csv(export, dtype=str, keep_default_na=False)
    table = table.sample(size, replace=True, random_state=seed)
    table["instanceID"] = table["KEY"] = [f"uuid:{number}" for number in range(size)]
    texts = [text for text, *_ in islice(distinct_deaths(real, seed), size)]
    has_story = table[WHO_NARRATIVE].str.split().str.len() >= RUN
    table[WHO_NARRATIVE] = np.where(has_story, np.array(texts, dtype=object), table[WHO_NARRATIVE])
    table.to_csv(path, index=False)
    return path
