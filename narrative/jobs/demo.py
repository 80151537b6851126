"""The whole workflow on a few hundred bundled narratives, which a language model wrote."""

import logging
from pathlib import Path

import pandas as pd

from narrative.jobs.explain import write_explanations
from narrative.jobs.predict import predict
from narrative.jobs.train import train
from narrative.records.reader import read
from narrative.records.writing import write_table
from narrative.runtime.destinations import OutputFolder
from narrative.runtime.parallel import SERIAL

log = logging.getLogger(__name__)

NEW_DEATHS = 24
GUIDE = """\
The demo's narratives are synthetic: a language model wrote them, and nobody in them is real. They
are far clearer than real interviews, so the results say nothing about accuracy.

Open this in a browser to see the evidence for each death:
  {out}/explanations/index.html

Beside it, in {out}:
  labelled.csv  the deaths that the model was trained on, in the layout to copy for your own
  model/        the trained model, with its card
  new.csv       other deaths, with no cause
  causes.csv    the causes that the model gave them

These commands do the same, step by step:
  narrative train labelled.csv --out model --config quick
  narrative predict new.csv --model model --out causes.csv
  narrative explain new.csv --model model --out explanations"""


def demo_deaths() -> pd.DataFrame:
    """Model-written, labelled deaths of eight causes, shuffled, in the plain layout."""
    return pd.read_csv(Path(__file__).with_name("demo_deaths.csv"))


def demo(out: Path) -> str:
    """Train, score and explain into `out`, and return a note on what to open."""
    deaths = demo_deaths()
    with OutputFolder(out, "demo").draft() as draft:
        labelled, new = draft / "labelled.csv", draft / "new.csv"
        write_table(deaths[NEW_DEATHS:], labelled)
        write_table(deaths[:NEW_DEATHS].drop(columns="cause"), new)
        log.info("Training on %d made-up deaths.", len(deaths) - NEW_DEATHS)
        model = train(labelled, draft / "model", config="quick", seed=0, compute=SERIAL)
        log.info("Scoring and explaining %d others.", NEW_DEATHS)
        predict(model, new, draft / "causes.csv")
        write_explanations(model, read(new), draft / "explanations", compute=SERIAL)
        (draft / "README.txt").write_text(GUIDE.format(out=".") + "\n", "utf-8")
    return "\n" + GUIDE.format(out=out.resolve())
