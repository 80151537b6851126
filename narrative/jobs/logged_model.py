"""A model as MLflow serves it: with this package's code, so that nothing is fetched by our name."""

import re
import shutil
import warnings
from importlib.metadata import requires, version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from narrative.model.model import Model
from narrative.runtime.tracking import Run, import_mlflow

_PACKAGE = "narrative-va"
# The type and name of the leading columns of `narrative predict`. The others are returned too.
_OUTPUTS = (
    ("string", "id"),
    ("string", "cause"),
    ("string", "status"),
    ("string", "cause_1"),
    ("double", "prob_1"),
)


def log_model(run: Run, model: Model, folder: Path) -> None:
    """Log the folder in which the model is saved, with a signature and no example row."""
    mlflow = import_mlflow()
    with TemporaryDirectory() as temporary, warnings.catch_warnings():
        # MLflow asks for an example, which would be a real death.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        scratch = Path(temporary)
        saved = scratch / "pyfunc"
        mlflow.pyfunc.save_model(
            saved,
            python_model=str(Path(__file__).with_name("served.py")),
            artifacts={"model": str(shutil.copytree(folder, scratch / "model"))},
            code_paths=[str(_copy_code(scratch / "narrative"))],
            pip_requirements=_requirements(model),
            signature=_signature(),
        )
        description = mlflow.models.Model.load(saved)
        # MLflow notes where the script and the model came from, which can name the user.
        flavor = description.flavors["python_function"]
        flavor["model_code_path"], flavor["artifacts"]["model"]["uri"] = "served.py", "model"
        description.save(saved / "MLmodel")
        run.log_model(saved, "model")


def _signature() -> Any:
    """The outputs alone. MLflow drops unread every input column that a signature does not list,
    and no list covers every export's answers and refusals of consent."""
    mlflow = import_mlflow()
    columns = [mlflow.types.ColSpec(*pair) for pair in _OUTPUTS]
    return mlflow.models.ModelSignature(outputs=mlflow.types.Schema(columns))


def _copy_code(copy: Path) -> Path:
    """The package without its built-in models. In a clone, its presets lie outside its folder."""
    unwanted = shutil.ignore_patterns("__pycache__", "configs", "models")
    shutil.copytree(str(files("narrative")), copy, ignore=unwanted)
    shutil.copytree(str(files("narrative.configs")), copy / "configs", ignore=unwanted)
    return copy


def _requirements(model: Model) -> list[str]:
    """Our dependencies as they are installed, without a local mark such as torch's `+cpu`."""
    always = [text for text in requires(_PACKAGE) or () if ";" not in text]
    names = [re.split(r"[^\w.-]", text)[0] for text in always]
    if any("transformer" in submodel.learners for submodel in model.submodels.values()):
        names.append("transformers")
    if {"textblob", "wordnet", "nltk"} & set(map(str, model.facts["settings"]["text"].values())):
        names += ["nltk", "textblob"]
    return [f"{name}=={version(name).partition('+')[0]}" for name in names]
