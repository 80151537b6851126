"""The script that MLflow stores with a model and runs to serve it."""

from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel
from pydantic import BaseModel, ConfigDict

import narrative


class Death(BaseModel):
    """A row in any layout that `narrative.read` knows. These are the plain layout's columns.

    MLflow makes the signature from this class. Given a list of columns instead, it would drop all
    others unread, with the answers and any refusal of consent.
    """

    model_config = ConfigDict(extra="allow")

    id: Any = None
    narrative: Any = None
    sex: Any = None
    age: Any = None
    module: Any = None


class Served(PythonModel):
    def load_context(self, context: Any) -> None:
        self.model = narrative.load(context.artifacts["model"])

    def predict(self, context: Any, model_input: list[Death], params: Any = None) -> pd.DataFrame:
        rows = [death.model_dump(exclude_unset=True) for death in model_input]
        return self.model.predict(narrative.read(pd.DataFrame(rows)))


set_model(Served())
