"""Adult Tariff by cause, and how far it would rise if the test deaths helped to choose its items.

The second figure leaks on purpose, to size one possible source of the gap to the paper. It is
never a result of the method.
"""

import numpy as np
import pandas as pd

from narrative.features.items import ItemRules
from narrative.learners.classic.base import LabelledAnswers
from narrative.learners.classic.ranks import rank, rank_table
from narrative.learners.classic.settings import TariffSettings
from narrative.learners.classic.tariff_matrix import tariff_matrix
from narrative.records.records import Records
from narrative.validation.protocols import splits

SPLITS = 30
# Tariff 2.0's CCC (%) with health-care experience: Table 3 of the InSilicoVA validation paper.
PUBLISHED_BY_CAUSE = {
    "AIDS": 51.0,
    "Acute Myocardial Infarction": 44.4,
    "Asthma": 57.1,
    "Bite of Venomous Animal": 80.7,
    "Breast Cancer": 74.8,
    "COPD": 40.1,
    "Cervical Cancer": 75.8,
    "Cirrhosis": 51.2,
    "Colorectal Cancer": 17.6,
    "Diabetes": 50.9,
    "Diarrhea/Dysentery": 38.5,
    "Drowning": 81.3,
    "Epilepsy": 57.1,
    "Esophageal Cancer": 79.4,
    "Falls": 59.3,
    "Fires": 71.7,
    "Homicide": 78.4,
    "Leukemia/Lymphomas": 34.9,
    "Lung Cancer": 28.7,
    "Malaria": 57.9,
    "Maternal": 68.0,
    "Other Cardiovascular Diseases": 37.3,
    "Other Infectious Diseases": 15.9,
    "Other Injuries": 72.3,
    "Other Non-communicable Diseases": 14.6,
    "Pneumonia": 15.2,
    "Poisonings": 57.9,
    "Prostate Cancer": 65.7,
    "Renal Failure": 28.9,
    "Road Traffic": 81.5,
    "Stomach Cancer": 29.2,
    "Stroke": 50.4,
    "Suicide": 9.8,
    "TB": 43.5,
}


def ccc_by_cause(records: Records) -> pd.DataFrame:
    """Mean CCC (%) over splits, without cut-offs, with the items chosen in each of two ways."""
    causes, labels = np.unique(records.causes, return_inverse=True)
    yes = ItemRules.fit(records).items(records) == 1
    random = np.random.default_rng(0)
    usual, unselected = TariffSettings(), TariffSettings(significance=None, top_items=None)
    kept_by_all = tariff_matrix(LabelledAnswers(yes, labels), usual, random) != 0
    rows = []
    for _, train, test in splits(records, "dirichlet", SPLITS):
        training = LabelledAnswers(yes[train], labels[train])
        for choice, tariffs in {
            "training": tariff_matrix(training, usual, random),
            "all": tariff_matrix(training, unselected, random) * kept_by_all,
        }.items():
            scores = yes @ tariffs.T
            pool = rank_table(scores[train], training.uniform_weights)
            right = rank(pool, scores[test]).argmin(axis=1) == labels[test]
            rows.append(pd.Series(right, name=choice).groupby(causes[labels[test]]).mean())
    sensitivity, chance = pd.DataFrame(rows).groupby(level=0).mean().T, 1 / len(causes)
    return 100 * (sensitivity[["training", "all"]] - chance) / (1 - chance)
