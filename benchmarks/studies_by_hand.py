"""The study of studies.py without FairML, calling each library as its manual shows.

Usage: python studies_by_hand.py aif360|fairlearn|slowest adult|credit|dense FOLDER

It runs only what the library itself offers, and makes no intervals and no report. It prints the
measures of each variant as JSON.
"""

import json
import logging
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

ADULT_COLUMNS = [
    *("age", "workclass", "fnlwgt", "education", "education_num", "marital_status", "occupation"),
    *("relationship", "race", "sex", "capital_gain", "capital_loss", "hours_per_week"),
    *("native_country", "income"),
]
CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "LogisticRegression": lambda: LogisticRegression(max_iter=1000),
    "DecisionTreeClassifier": lambda: DecisionTreeClassifier(max_depth=8, random_state=0),
}


@dataclass
class Part:
    x: Any
    y: Any
    male: Any


# The classifier, the mitigation, and the five core measures of validation and then of test.
Outcome = tuple[str, str | None, list[list[float]]]


def read(data: str, folder: Path) -> pd.DataFrame:
    if data == "dense":
        return pd.read_csv(folder / "dense.csv")
    if data == "credit":
        table = pd.read_csv(folder / "UCI_Credit_Card.csv").drop(columns="ID")
        sex, default = table.pop("SEX"), table.pop("default.payment.next.month")
        return table.assign(sex=np.where(sex == 1, "Male", "Female"), y=default == 0)
    files = {"adult.data": 0, "adult.test": 1}
    table = pd.concat(
        pd.read_csv(folder / name, names=ADULT_COLUMNS, skiprows=title, skipinitialspace=True)
        for name, title in files.items()
    )
    return table.assign(y=table["income"].str.contains(">")).drop(columns=["fnlwgt", "income"])


def parts_of(table: pd.DataFrame) -> list[Part]:
    shuffled = table.iloc[np.random.RandomState(0).permutation(len(table))]
    first, second = len(table) * 60 // 100, len(table) * 80 // 100
    tables = shuffled.iloc[:first], shuffled.iloc[first:second], shuffled.iloc[second:]
    encoder = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    ).fit(tables[0].drop(columns=["y", "sex"]))
    return [
        Part(encoder.transform(t), t["y"].to_numpy(int), (t["sex"] == "Male").to_numpy(int))
        for t in tables
    ]


def on_fairlearn(name: str, train: Part, validation: Part, test: Part) -> Iterator[Outcome]:
    from fairlearn import metrics, reductions
    from fairlearn.postprocessing import ThresholdOptimizer

    def judged(decide: Callable[[Part], Any]) -> list[list[float]]:
        rates = [metrics.selection_rate, metrics.true_positive_rate, metrics.false_positive_rate]
        values = []
        for part in (validation, test):
            decided = decide(part)
            frame = metrics.MetricFrame(
                metrics={rate.__name__: rate for rate in rates},
                y_true=part.y,
                y_pred=decided,
                sensitive_features=part.male,
            )
            women, men = frame.by_group.to_numpy()
            gaps = women - men
            accuracy = np.mean(decided == part.y)
            values.append([accuracy, gaps[0], women[0] / men[0], gaps[1], gaps[1:].mean()])
        return values

    new = CLASSIFIERS[name]
    plain = new().fit(train.x, train.y)
    yield name, None, judged(lambda part: plain.predict(part.x))

    mix = reductions.ExponentiatedGradient(new(), reductions.EqualizedOdds())
    mix.fit(train.x, train.y, sensitive_features=train.male)
    yield name, "ExponentiatedGradient", judged(lambda part: mix.predict(part.x, random_state=0))

    search = reductions.GridSearch(new(), reductions.DemographicParity(), grid_size=21)
    search.fit(train.x, train.y, sensitive_features=train.male)
    yield name, "GridSearch", judged(lambda part: search.predict(part.x))

    rules = ThresholdOptimizer(estimator=plain, prefit=True, constraints="equalized_odds")
    rules.fit(validation.x, validation.y, sensitive_features=validation.male)
    values = judged(
        lambda part: rules.predict(part.x, sensitive_features=part.male, random_state=0)
    )
    yield name, "EqualizedOdds", values


def on_aif360(name: str, *parts: Part) -> Iterator[Outcome]:
    from aif360.algorithms import inprocessing, postprocessing, preprocessing
    from aif360.datasets import BinaryLabelDataset
    from aif360.metrics import ClassificationMetric

    groups = {"privileged_groups": [{"male": 1}], "unprivileged_groups": [{"male": 0}]}
    train, validation, test = (
        BinaryLabelDataset(
            df=pd.DataFrame(part.x).add_prefix("x").assign(male=part.male, y=part.y),
            label_names=["y"],
            protected_attribute_names=["male"],
        )
        for part in parts
    )

    def decided_by(model: Any, dataset: Any) -> Any:
        decided = dataset.copy(deepcopy=True)
        decided.scores = model.predict_proba(dataset.features[:, :-1])[:, [1]]
        decided.labels = 1.0 * (decided.scores > 0.5)
        return decided

    def judged(decide: Callable[[Any], Any]) -> list[list[float]]:
        measures = [
            *("accuracy", "statistical_parity_difference", "disparate_impact"),
            *("equal_opportunity_difference", "average_odds_difference"),
        ]
        both = (ClassificationMetric(part, decide(part), **groups) for part in (validation, test))
        return [[getattr(metric, measure)() for measure in measures] for metric in both]

    new = CLASSIFIERS[name]
    plain = new().fit(parts[0].x, parts[0].y)
    yield name, None, judged(lambda part: decided_by(plain, part))

    weight = preprocessing.Reweighing(**groups).fit_transform(train).instance_weights
    weighted = new().fit(parts[0].x, parts[0].y, sample_weight=weight)
    yield name, "Reweighing", judged(lambda part: decided_by(weighted, part))

    mix = inprocessing.ExponentiatedGradientReduction(new(), "EqualizedOdds").fit(train)
    np.random.seed(0)
    yield name, "ExponentiatedGradient", judged(mix.predict)

    flips = postprocessing.EqOddsPostprocessing(**groups, seed=0)
    flips.fit(validation, decided_by(plain, validation))
    yield name, "EqualizedOdds", judged(lambda part: flips.predict(decided_by(plain, part)))

    band = postprocessing.RejectOptionClassification(**groups)
    band.fit(validation, decided_by(plain, validation))
    yield name, "RejectOption", judged(lambda part: band.predict(decided_by(plain, part)))


def slowest_fit(name: str, train: Part, *_: Part) -> Iterator[Outcome]:
    """One variant's fit alone. Its refits follow one another, so no second core can help."""
    from aif360.sklearn.inprocessing import ExponentiatedGradientReduction

    if name == "DecisionTreeClassifier":
        inputs = pd.DataFrame(train.x).add_prefix("x").assign(male=train.male)
        reduction = ExponentiatedGradientReduction("male", CLASSIFIERS[name](), "EqualizedOdds")
        reduction.fit(inputs, pd.Series(train.y))
    yield from ()


STUDIES: dict[str, Callable[..., Iterator[Outcome]]] = {
    "aif360": on_aif360,
    "fairlearn": on_fairlearn,
    "slowest": slowest_fit,
}


def main(backend: str, data: str, folder: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    study = STUDIES[backend]
    parts = parts_of(read(data, Path(folder)))
    print(json.dumps([outcome for name in CLASSIFIERS for outcome in study(name, *parts)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
