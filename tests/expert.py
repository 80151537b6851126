"""What the tests of the expert methods share."""

import numpy as np
import pandas as pd
import pytest

from narrative.features.inputs import Inputs
from narrative.learners.base import Task
from narrative.learners.settings import load_settings
from narrative.runtime import downloads


def text_table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def indicator_inputs(path):
    """An indicator file, read without the product's reader."""
    cells = text_table(path).iloc[:, 1:].to_numpy()
    yes, no = np.isin(cells, ["y", "Y", "1"]), np.isin(cells, ["n", "", "0"])
    return Inputs.of_items(np.select([yes, no], [1, 0], np.nan).astype(np.float32))


def task_of(causes, **expert):
    return Task(tuple("ABCDEFGH"[:causes]), load_settings({"expert": expert}))


@pytest.fixture(name="reference")
def reference_folder(shared, monkeypatch):
    """The reference folder. Its tables fill the cache, and nothing can be downloaded."""
    monkeypatch.setenv(downloads.FOLDER_VARIABLE, str(shared / "reference" / "upstream"))
    monkeypatch.setattr(downloads, "HOST", "unreachable://tables")
    return shared / "reference"
