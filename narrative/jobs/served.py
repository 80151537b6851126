"""The script that MLflow stores with a model and runs to serve it."""

from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

import narrative


class Served(PythonModel):
    """Rows in any layout that `narrative.read` knows go in; rows of predictions come out."""

    def load_context(self, context: Any) -> None:
        self.model = narrative.load(context.artifacts["model"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return self.model.predict(narrative.read(pd.DataFrame(model_input)))


set_model(Served())
