"""Fit the knowledge's reader of narratives on the model-written corpus. It sees no real death.

python -m pipelines.build_reader
"""

import numpy as np

from narrative.causes.lists import cause_list
from narrative.learners.knowledge.builtin import READER_FILE
from narrative.learners.knowledge.reader import fit_reader, write_reader
from narrative.model.corpus import corpus_table
from narrative.text.background import Background
from narrative.text.settings import TextSettings
from narrative.text.vocabulary import Vocabulary


def main() -> None:
    causes = cause_list("who").causes
    codes = [cause.who_code for cause in causes]
    corpus = corpus_table()
    vocabulary = Vocabulary.fit(corpus["narrative"], TextSettings(min_narratives=2))
    labels = np.array([codes.index(code) for code in corpus["who_code"]])
    sexes = corpus["sex"].map({"m": "male", "f": "female"}).to_numpy(object)
    background = Background(sexes, corpus["age"].to_numpy(float))
    # In so few narratives, filler such as "okay" or "buried" goes with one cause by chance.
    tokens = vocabulary.without_filler(vocabulary.encode(corpus["narrative"], background))
    reader = fit_reader(tokens, labels, causes, vocabulary.words)
    write_reader(READER_FILE, reader, codes, vocabulary.words)
    print(f"Wrote {READER_FILE}: {len(labels):,} narratives, {len(vocabulary.words):,} words.")


if __name__ == "__main__":
    main()
