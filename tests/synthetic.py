"""Model-written deaths for tests: each cause has a few typical phrases and answers."""

import numpy as np
import pandas as pd

from narrative.learners.settings import load_settings
from narrative.records.records import Records

PHRASES = {
    "Drowning": ["drowned in the river", "fell into the water", "could not swim"],
    "Maternal": ["bleeding after delivery", "was pregnant", "long labour at home"],
    "Pneumonia": ["cough and fever", "fast breathing", "pain in the chest"],
    "Stroke": ["sudden paralysis of one side", "could not speak", "high blood pressure"],
}
COMMON = ["was taken to hospital", "became weak", "died at night", "the family called a doctor"]
QUESTIONS = {
    "Drowning": ["injury", "in_water"],
    "Maternal": ["pregnant", "bleeding"],
    "Pneumonia": ["cough", "fever"],
    "Stroke": ["paralysis", "hypertension"],
}
TINY = load_settings(
    {
        "folds": 2,
        "corpus": False,
        "strays": 0,
        "vectors": {"dimensions": 16, "epochs": 10},
        "network": {"width": 16, "epochs": 6, "batch_size": 32, "learning_rate": 0.02},
        "perceptron": {"width": 16, "epochs": 2, "learning_rate": 0.03},
    }
)


def make_table(size, seed=0):
    """A table in the plain layout, with yes/no columns after it."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(size):
        cause = random.choice(list(PHRASES), p=[0.15, 0.15, 0.4, 0.3])
        phrases = [*random.choice(PHRASES[cause], 2, replace=False), *random.choice(COMMON, 2)]
        rows.append(
            {
                "id": f"D{seed}-{number:04d}",
                "narrative": ", ".join(random.permutation(phrases)).capitalize() + ".",
                "cause": str(cause),
                "sex": "female" if cause == "Maternal" or random.random() < 0.4 else "male",
                "age": int(random.integers(18, 45 if cause == "Maternal" else 85)),
                "site": f"Site {'ABC'[number % 3]}",
            }
            | {
                question: "yes" if random.random() < (0.8 if owner == cause else 0.1) else "no"
                for owner, questions in QUESTIONS.items()
                for question in questions
            }
        )
    return pd.DataFrame(rows)


def make_deaths(size, seed=0):
    table = make_table(size, seed)
    return Records.of(
        size,
        ids=table["id"],
        narratives=table["narrative"],
        causes=table["cause"],
        sexes=table["sex"],
        ages=table["age"],
        sites=table["site"],
        answers=(table.iloc[:, 6:] == "yes").astype("float32"),
    )
