"""Estimators, functions and boosters behind one interface."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairml.errors import FairMLError


class Adapter(ABC):
    """A model of one library."""

    @property
    def columns(self) -> Sequence[str] | int | None:
        """The names that it was fitted on; their number where it has none; None for any table."""
        return None

    @property
    def classes(self) -> Sequence[Any]:
        return ()

    @abstractmethod
    def predict(self, table: pd.DataFrame) -> Any:
        """A class or a number for each row."""

    def probabilities(self, table: pd.DataFrame) -> pd.DataFrame | None:
        """A column for each class, named by its label."""
        return None


@dataclass(eq=False)
class Function(Adapter):
    function: Callable[[pd.DataFrame], Any]

    def predict(self, table: pd.DataFrame) -> Any:
        return self.function(table)


@dataclass(eq=False)
class Estimator(Adapter):
    """Anything with scikit-learn's methods."""

    estimator: Any

    @property
    def columns(self) -> Sequence[str] | int | None:
        names = getattr(self.estimator, "feature_names_in_", None)
        return getattr(self.estimator, "n_features_in_", None) if names is None else _named(names)

    @property
    def classes(self) -> Sequence[Any]:
        return list(getattr(self.estimator, "classes_", ()))

    def predict(self, table: pd.DataFrame) -> Any:
        return self.estimator.predict(self._typed(table))

    def probabilities(self, table: pd.DataFrame) -> pd.DataFrame | None:
        if not (self.classes and hasattr(self.estimator, "predict_proba")):
            return None
        values = np.asarray(self.estimator.predict_proba(self._typed(table)))
        return pd.DataFrame(values, columns=self.classes)

    def _typed(self, table: pd.DataFrame) -> pd.DataFrame:
        match library_of(self.estimator):
            case "xgboost":
                return XGBoost(self.estimator.get_booster()).typed(table)
            case "lightgbm":
                return LightGBM(self.estimator.booster_).typed(table)
        return table


@dataclass(eq=False)
class Booster(Adapter):
    """A boosting library's own model. It was trained on the labels 0, 1 and so on."""

    booster: Any

    @abstractmethod
    def _values(self, table: pd.DataFrame) -> Any: ...

    def predict(self, table: pd.DataFrame) -> Any:
        chances = self.probabilities(table)
        return self._values(table) if chances is None else chances.to_numpy().argmax(axis=1)

    def probabilities(self, table: pd.DataFrame) -> pd.DataFrame | None:
        if not self.classes:
            return None
        values = self._values(table).astype(np.float64)
        return pd.DataFrame(np.column_stack([1 - values, values]) if values.ndim == 1 else values)


class XGBoost(Booster):
    @property
    def columns(self) -> Sequence[str] | int:
        return self.booster.feature_names or self.booster.num_features()

    @cached_property
    def classes(self) -> Sequence[Any]:
        learner = json.loads(self.booster.save_config())["learner"]
        classes = int(learner["learner_model_param"]["num_class"])
        return range(
            {"binary:logistic": 2, "multi:softprob": classes}.get(learner["objective"]["name"], 0)
        )

    def typed(self, table: pd.DataFrame) -> pd.DataFrame:
        kinds = zip(table, self.booster.feature_types or (), strict=False)
        categories = {name: "category" for name, kind in kinds if kind == "c"}
        if categories and self.booster.get_categories().empty():
            raise FairMLError(
                "It does not record the names of its categories, so they could be mixed up. "
                "Fit and save it with XGBoost 3.1 or newer."
            )
        return table.astype(categories)

    def _values(self, table: pd.DataFrame) -> Any:
        # As XGBoost's own estimators do, stop at the round that early stopping chose.
        rounds = int(self.booster.attr("best_iteration") or -1) + 1
        return self.booster.inplace_predict(self.typed(table), iteration_range=(0, rounds))


class LightGBM(Booster):
    @property
    def columns(self) -> Sequence[str] | int:
        return _named(self.booster.feature_name())

    @property
    def classes(self) -> Sequence[Any]:
        objective = self._header.get("objective", "")
        if objective.startswith("multiclass"):
            return range(self._header["num_class"])
        return range(2 if objective.startswith("binary") else 0)

    @cached_property
    def _header(self) -> dict[str, Any]:
        return self.booster.dump_model(num_iteration=1)

    def typed(self, table: pd.DataFrame) -> pd.DataFrame:
        if not self.booster.pandas_categorical:
            return table
        known = self._header["feature_infos"]
        kinds = zip(table, self.booster.feature_name(), strict=True)
        return table.astype(
            {
                name: "category"
                for name, own in kinds
                if known.get(own, {}).get("values")
                or not pd.api.types.is_numeric_dtype(table[name])
            }
        )

    def _values(self, table: pd.DataFrame) -> Any:
        return self.booster.predict(self.typed(table))


def library_of(model: Any) -> str:
    return type(model).__module__.partition(".")[0]


def _named(names: Sequence[str]) -> Sequence[str] | int:
    """LightGBM makes up names for the columns of an array."""
    made_up = all(name == f"Column_{place}" for place, name in enumerate(names))
    return len(names) if made_up else list(names)
