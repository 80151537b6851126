"""Fit the knowledge's reader of narratives on the model-written corpus. It sees no real death.

python -m pipelines.build_reader
"""

from importlib.resources import files

import numpy as np
import pandas as pd

from narrative.causes.lists import cause_list
from narrative.learners.knowledge.builtin import READER_FILE
from narrative.learners.knowledge.reader import fit_reader, write_reader
from narrative.text.settings import TextSettings
from narrative.text.vocabulary import Vocabulary


def main() -> None:
    causes = cause_list("who").causes
    codes = [cause.who_code for cause in causes]
    paths = sorted(map(str, (files("narrative.text") / "corpus").iterdir()))
    corpus = pd.concat(pd.read_csv(path, sep="\t") for path in paths if path.endswith(".tsv"))
    vocabulary = Vocabulary.fit(corpus["narrative"], TextSettings(min_narratives=2))
    labels = np.array([codes.index(code) for code in corpus["who_code"]])
    reader = fit_reader(vocabulary.encode(corpus["narrative"]), labels, causes, vocabulary.words)
    write_reader(READER_FILE, reader, codes, vocabulary.words)
    print(f"Wrote {READER_FILE}: {len(labels):,} narratives, {len(vocabulary.words):,} words.")


if __name__ == "__main__":
    main()
