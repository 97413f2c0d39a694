"""Each library method called directly, with the settings that overhead.py gives FairML.

A function fits on train (or validation) and decides on test. It reads only arrays from the rows.
"""

from typing import Any

import numpy as np
import pandas as pd
from aif360.algorithms import inprocessing, postprocessing, preprocessing
from aif360.datasets import BinaryLabelDataset
from fairlearn import reductions
from fairlearn.adversarial import AdversarialFairnessClassifier
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.preprocessing import CorrelationRemover, PrototypeRepresentationLearner
from sklearn.linear_model import LogisticRegression

from fairml.runtime import Rows

SIDES = {"privileged_groups": [{"side": 1}], "unprivileged_groups": [{"side": 0}]}


def _fit_with_groups(reduction: Any, train: Rows, test: Rows) -> Any:
    reduction.fit(train.features, train.y, sensitive_features=train.side)
    return reduction.predict(test.features)


def fairlearn_exponentiated_gradient(train: Rows, validation: Rows, test: Rows) -> Any:
    method = reductions.ExponentiatedGradient(LogisticRegression(), reductions.DemographicParity())
    return _fit_with_groups(method, train, test)


def fairlearn_grid_search(train: Rows, validation: Rows, test: Rows) -> Any:
    moment = reductions.DemographicParity()
    method = reductions.GridSearch(LogisticRegression(), moment, grid_size=21, grid_limit=0.5)
    return _fit_with_groups(method, train, test)


def fairlearn_threshold_optimizer(
    train: Rows, validation: Rows, test: Rows, constraints: str = "demographic_parity"
) -> Any:
    method = ThresholdOptimizer(estimator=_plain(train), prefit=True, constraints=constraints)
    method.fit(validation.features, validation.y, sensitive_features=validation.side)
    return method.predict(test.features, sensitive_features=test.side)


def fairlearn_equalized_odds(train: Rows, validation: Rows, test: Rows) -> Any:
    return fairlearn_threshold_optimizer(train, validation, test, "equalized_odds")


def fairlearn_correlation_remover(train: Rows, validation: Rows, test: Rows) -> Any:
    fitting, new = (np.column_stack([rows.side, rows.features]) for rows in (train, test))
    remover = CorrelationRemover(sensitive_feature_ids=[0])
    classifier = LogisticRegression().fit(remover.fit_transform(fitting), train.y)
    return classifier.predict_proba(remover.transform(new))


def fairlearn_lfr(train: Rows, validation: Rows, test: Rows) -> Any:
    weights = {"reconstruct_weight": 0.01 / train.features.shape[1], "fairness_weight": 2.0}
    method = PrototypeRepresentationLearner(n_prototypes=5, max_iter=3, random_state=0, **weights)
    memberships = method.fit_transform(train.features, train.y, sensitive_features=train.side)
    return LogisticRegression().fit(memberships, train.y).predict(method.transform(test.features))


def fairlearn_adversarial_debiasing(train: Rows, validation: Rows, test: Rows) -> Any:
    networks = {"predictor_model": [200, "relu"], "adversary_model": [16, "tanh"]}
    method = AdversarialFairnessClassifier(
        backend="tensorflow", epochs=1, batch_size=128, shuffle=True, random_state=0, **networks
    )
    return _fit_with_groups(method, train, test)


def aif360_reweighing(train: Rows, validation: Rows, test: Rows) -> Any:
    weight = preprocessing.Reweighing(**SIDES).fit_transform(_dataset(train)).instance_weights
    return _plain(train, sample_weight=weight).predict_proba(test.features)


def aif360_exponentiated_gradient(train: Rows, validation: Rows, test: Rows) -> Any:
    method = inprocessing.ExponentiatedGradientReduction(LogisticRegression(), "DemographicParity")
    return method.fit(_dataset(train)).predict(_dataset(test))


def aif360_grid_search(train: Rows, validation: Rows, test: Rows) -> Any:
    grid = {"grid_size": 21, "grid_limit": 0.5}
    method = inprocessing.GridSearchReduction(LogisticRegression(), "DemographicParity", **grid)
    return method.fit(_dataset(train)).predict(_dataset(test))


def aif360_equalized_odds(*parts: Rows) -> Any:
    return _post_process(postprocessing.EqOddsPostprocessing(**SIDES), *parts)


def aif360_calibrated_equalized_odds(*parts: Rows) -> Any:
    method = postprocessing.CalibratedEqOddsPostprocessing(**SIDES, cost_constraint="fnr")
    return _post_process(method, *parts)


def aif360_reject_option(*parts: Rows) -> Any:
    grid = {"num_class_thresh": 20, "num_ROC_margin": 10}
    return _post_process(postprocessing.RejectOptionClassification(**SIDES, **grid), *parts)


def aif360_disparate_impact_remover(train: Rows, validation: Rows, test: Rows) -> Any:
    remover = preprocessing.DisparateImpactRemover()
    fitting, new = (
        remover.fit_transform(_dataset(rows)).features[:, :-1] for rows in (train, test)
    )
    return LogisticRegression().fit(fitting, train.y).predict_proba(new)


def aif360_lfr(train: Rows, validation: Rows, test: Rows) -> Any:
    method = preprocessing.LFR(**SIDES, k=5, Ax=0.01, Ay=1.0, Az=2.0, seed=0)
    fitting, new = _dataset(train, with_side=False), _dataset(test, with_side=False)
    method.fit(fitting, maxiter=200, maxfun=200)
    classifier = LogisticRegression().fit(method.transform(fitting).features, train.y)
    return classifier.predict_proba(method.transform(new).features)


def aif360_prejudice_remover(train: Rows, validation: Rows, test: Rows) -> Any:
    return inprocessing.PrejudiceRemover(eta=25).fit(_dataset(train)).predict(_dataset(test))


def aif360_meta_fair_classifier(train: Rows, validation: Rows, test: Rows) -> Any:
    method = inprocessing.MetaFairClassifier(tau=0.8, type="sr", seed=0)
    return method.fit(_dataset(train, with_side=False)).predict(_dataset(test, with_side=False))


def aif360_gerry_fair(train: Rows, validation: Rows, test: Rows) -> Any:
    method = inprocessing.GerryFairClassifier(max_iters=11, gamma=0.0, fairness_def="FN")
    return method.fit(_dataset(train)).predict(_dataset(test))


def aif360_adversarial_debiasing(train: Rows, validation: Rows, test: Rows) -> Any:
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default(), tf.Session() as session:
        method = inprocessing.AdversarialDebiasing(
            **SIDES, scope_name="direct", sess=session, seed=0, num_epochs=10
        )
        return method.fit(_dataset(train, with_side=False)).predict(_dataset(test, with_side=False))


def _plain(train: Rows, **weights: Any) -> Any:
    return LogisticRegression().fit(train.features, train.y, **weights)


def _dataset(rows: Rows, with_side: bool = True) -> Any:
    table = pd.DataFrame(rows.features).add_prefix("x").assign(side=rows.side, y=rows.y)
    dataset = BinaryLabelDataset(df=table, label_names=["y"], protected_attribute_names=["side"])
    if not with_side:
        dataset.features, dataset.feature_names = rows.features, dataset.feature_names[:-1]
    return dataset


def _post_process(method: Any, train: Rows, validation: Rows, test: Rows) -> Any:
    classifier = _plain(train)

    def decided(rows: Rows, dataset: Any) -> Any:
        dataset.scores = classifier.predict_proba(rows.features)[:, [1]]
        dataset.labels = 1.0 * (dataset.scores > 0.5)
        return dataset

    truth = _dataset(validation)
    method.fit(truth, decided(validation, truth.copy(deepcopy=True)))
    return method.predict(decided(test, _dataset(test)))
