"""Opens the model that a `model` clause names. Opening a pickle runs its code."""

import hashlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairml.errors import FairMLError
from fairml.models.adapters import Adapter, Estimator, Function, LightGBM, XGBoost, library_of
from fairml.models.fitted import FittedModel, explained
from fairml.models.onnx import Onnx
from fairml.names import is_pattern, quoted
from fairml.phrases import how_to_install
from fairml.spec import Label, Model

_EXTRAS = {"xgboost": "xgboost", "lightgbm": "lightgbm", "onnx": "onnx", "onnxruntime": "onnx"}


def open_model(
    model: Model, label: Label | None, features: Sequence[str] | None = None
) -> FittedModel:
    """The dataset's `features` are the inputs, in order, of a model that knows no column names."""
    if model.fitted is None and model.path is None:
        raise FairMLError(
            f"The model {quoted(model.name)} has no file. Write `model {model.name} from "
            f'"FILE"`, or pass it from Python with models={{{quoted(model.name)}: ...}}.'
        )
    fitted, sha256 = model.fitted, None
    if fitted is None:
        path = Path(str(model.path)).expanduser()
        fitted = _load(model.name, path)
        sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    with explained(model.name):
        adapter = _adapter(fitted)
        columns = _columns(adapter, features)
        return FittedModel(model.name, adapter, label, columns, tuple(adapter.classes), sha256)


def _load(name: str, path: Path) -> Any:
    start = f"The model {quoted(name)} cannot be opened from {path}"
    if not path.is_file():
        raise FairMLError(f"{start}: there is no such file.")
    try:
        return _read(path)
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get(error.name or "")
        advice = how_to_install(extra) if extra else "Install it, or put it on PYTHONPATH."
        raise FairMLError(f"{start}: it needs the module {error.name}. {advice}") from error
    except FairMLError as error:
        raise FairMLError(f"{start}: {error}") from error
    except AttributeError as error:
        raise FairMLError(
            f"{start}: {error}. It was saved with other library versions, or with a function of "
            "the script that made it. Save it with cloudpickle, or pass it from Python."
        ) from error
    except Exception as error:
        raise FairMLError(
            f"{start}: {type(error).__name__}: {str(error).partition(chr(10))[0]}. A model is a "
            "joblib or pickle file, XGBoost's .json or .ubj, LightGBM's .txt, or .onnx."
        ) from error


def _read(path: Path) -> Any:
    match path.suffix.lower():
        case ".onnx":
            model = Onnx(path.read_bytes())
            model.open()
            return model
        case ".json" | ".ubj" | ".bst":
            import xgboost

            return xgboost.Booster(model_file=path)
        case ".txt" | ".lgb":
            import lightgbm

            return lightgbm.Booster(model_file=path)
    import joblib
    from sklearn.exceptions import InconsistentVersionWarning

    try:
        with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
            return joblib.load(path)
    except InconsistentVersionWarning as warning:
        raise FairMLError(
            f"it was saved with scikit-learn {warning.original_sklearn_version}, and could decide "
            f"differently under {warning.current_sklearn_version}. Save it again with this "
            "version, export it to ONNX, or audit a column of its scores."
        ) from warning


def _adapter(fitted: Any) -> Adapter:
    if isinstance(fitted, Adapter):
        return fitted
    if type(fitted).__name__ == "Booster":
        return (XGBoost if library_of(fitted) == "xgboost" else LightGBM)(fitted)
    if hasattr(fitted, "predict"):
        return Estimator(fitted)
    if callable(fitted):
        return Function(fitted)
    raise FairMLError(
        f"It is a {type(fitted).__name__}, and must have `predict` or be a function of a table."
    )


def _columns(adapter: Adapter, features: Sequence[str] | None) -> tuple[str, ...] | None:
    columns = adapter.columns
    if not isinstance(columns, int):
        return None if columns is None else tuple(columns)
    if features is None or len(features) != columns or any(map(is_pattern, features)):
        raise FairMLError(
            f"It takes {columns} columns and does not know their names. List exactly those, in "
            "its order, under the dataset's `features`."
        )
    return tuple(features)
