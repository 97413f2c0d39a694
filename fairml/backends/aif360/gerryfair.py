"""GerryFair's game between AIF360's learner and auditor.

The library's auditor charges every row the cost meant for the first one, so the result follows the
order of the rows and tends to a constant decision. Its classifier cannot be given another auditor,
shows the protected columns to the learner and returns the true labels as scores.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from aif360.algorithms.inprocessing.gerryfair.auditor import Auditor, Group
from aif360.algorithms.inprocessing.gerryfair.learner import Learner
from aif360.datasets import BinaryLabelDataset
from sklearn.kernel_ridge import KernelRidge

from fairml.errors import FairMLError
from fairml.notes import Table
from fairml.predictors import Prediction, Predictor
from fairml.rows import UNKNOWN, Array, Rows

MOST_KERNEL_ROWS = 5000
ROUNDS_SHOWN = 20
NO_VIOLATION = 1e-12
# The library's name for each constraint, and the label of the rows that its rate rests on.
_CONSTRAINTS = {"true_positive_rate_parity": ("FN", 1), "false_positive_rate_parity": ("FP", 0)}


class GroupAuditor(Auditor):
    """Its subgroups are linear thresholds on the groups' indicators: every union of groups."""

    def __init__(self, rows: Rows, constraint: str) -> None:
        definition, self.label = _CONSTRAINTS[constraint]
        self.judged = rows.y == self.label
        present = np.unique(rows.group[self.judged])
        if len(present) < 2:
            kind = "favourable" if self.label else "unfavourable"
            raise FairMLError(f"{constraint} needs rows with the {kind} label in two groups.")
        indicators = {f"group {code}": rows.group == code for code in present}
        dataset = BinaryLabelDataset(
            df=pd.DataFrame({**indicators, "label": rows.y}),
            label_names=["label"],
            protected_attribute_names=list(indicators),
        )
        super().__init__(dataset, definition)

    def worst(self, chance: Array) -> Group:
        return self.get_group(chance, self.get_baseline(self.y_input, chance))

    def surcharge(self, group: Group) -> Array:
        """What each row's error costs extra, to pull the subgroup's rate to the overall one."""
        members = group.func.predict(self.X_prime_0)
        extra = np.zeros(len(self.judged))
        extra[self.judged] = group.disparity_direction * (members.mean() - members)
        return extra


@dataclass(eq=False)
class Mixture(Predictor):
    classifiers: list[Any]

    def predict(self, rows: Rows) -> Prediction:
        votes = np.zeros(len(rows))
        for classifier in self.classifiers:
            votes += classifier.predict(rows.features)
        return Prediction.from_chances(votes / len(self.classifiers), rows, "GerryFair")


def play(
    train: Rows, regression: Any, constraint: str, *, C: float, gamma: float, max_iter: int
) -> tuple[Mixture, pd.DataFrame]:
    """The mix of the learner's answers, and its error and violation in some of the rounds."""
    train = train.take(train.group != UNKNOWN)
    if isinstance(regression, KernelRidge) and len(train) > MOST_KERNEL_ROWS:
        raise FairMLError(
            f"GerryFair's kernel oracle takes at most {MOST_KERNEL_ROWS:,} training rows, and "
            f"there are {len(train):,}. Choose another oracle, or add `sample` to the dataset."
        )
    learner = Learner(train.features, train.y, regression)
    auditor = GroupAuditor(train, constraint)
    # The cost of the decision that is an error on the judged rows. The other decision is free.
    # The library divides costs by the number of rows, which puts them under LinearSVR's tolerance.
    plain = np.where(auditor.judged, 1.0, -1.0)
    free, surcharges, votes = np.zeros((3, len(train)))
    classifiers, history = [], []
    for played in range(1, max_iter + 1):
        cost = plain + C * surcharges / max(played - 1, 1)
        classifiers.append(
            learner.best_response(*((cost, free) if auditor.label else (free, cost)))
        )
        votes += classifiers[-1].predict(train.features)
        group = auditor.worst(votes / played)
        history.append((played, np.abs(votes / played - train.y).mean(), group.weighted_disparity))
        if group.weighted_disparity > gamma:
            surcharges += auditor.surcharge(group)
        elif played >= 5 and history[-1][1] == history[-2][1]:
            break
    # The violation swings around gamma, so the game ends at the last round that was within it.
    kept = max((played for played, _, gap in history if gap <= gamma), default=len(history))
    shown = np.unique(np.geomspace(1, kept, ROUNDS_SHOWN).round().astype(int)) - 1
    rounds = pd.DataFrame(history, columns=["round", "error", "violation"])
    return Mixture(classifiers[:kept]), rounds.iloc[shown]


def audit(rows: Rows, prediction: Prediction, constraint: str) -> Table:
    """The union of groups that the auditor finds, judged on chances where decisions are random."""
    if rows.label is None:
        raise FairMLError("SubgroupAudit needs labels, and the dataset has none.")
    known = rows.group != UNKNOWN
    chance = prediction.decision if prediction.chance is None else prediction.chance
    rows, chance = rows.take(known), chance[known].astype(np.float64)
    auditor = GroupAuditor(rows, constraint)
    worst = auditor.worst(chance)
    group, chance = rows.group[auditor.judged], chance[auditor.judged]
    members = worst.func.predict(auditor.X_prime_0) == 1
    # A subgroup and its complement violate equally; the one with the lower rate is shown.
    if members.any() and chance[members].mean() > chance.mean():
        members = ~members
    rate = constraint.removesuffix("_parity").replace("_", " ")
    title = f"The union of groups whose {rate} strays furthest"
    if (prediction.decision[known] == rows.y).all():
        return Table(title, pd.DataFrame(), "No decision differs from its label: none is an error.")
    if worst.weighted_disparity < NO_VIOLATION:
        return Table(title, pd.DataFrame(), f"Every group has the same {rate}.")
    found = {
        "groups": ", ".join(rows.group_names[code] for code in np.unique(group[members])),
        "rows": int(members.sum()),
        rate: chance[members].mean(),
        "overall": chance.mean(),
        "violation": worst.weighted_disparity,
    }
    text = "The violation is the gap, times the share of all rows that the rate rests on."
    unweighted = " Weights are not used." * (rows.weight is not None)
    return Table(title, pd.DataFrame([found]), text + unweighted)
