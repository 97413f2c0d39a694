"""Random models from all clauses, each with what pandas says of its rows."""

from dataclasses import dataclass, field
from random import Random

import numpy as np
import pandas as pd

INPUTS = ["income", "debt"]


def applicants(seed, size=700):
    random = np.random.RandomState(seed)
    male = random.rand(size) < 0.55
    income = (40 + 5 * male + 10 * random.randn(size)).round(2)
    debt = (20 + 5 * random.randn(size)).round(2)
    merit = (income - 42) / 10 - (debt - 20) / 5
    amount = merit + random.logistic(size=size)
    guess = merit + 0.5 * random.randn(size)
    black = random.beta(0.5, 0.8, size).round(3)
    people = random.randint(1, 4, size)
    return pd.DataFrame(
        {
            "id": [f"A{n:04}" for n in range(size)],
            "sex": np.where(male, "male", "female"),
            "region": random.choice(list("NSEWX"), size, p=[0.3, 0.3, 0.2, 0.17, 0.03]),
            "age": random.randint(18, 70, size),
            "income": income,
            "debt": debt,
            "job": random.choice(["clerk", "nurse", "smith", "9"], size),
            "note": [" ".join(random.choice(["calm", "late", "keen", "new"], 3)) for _ in male],
            "day": pd.Timestamp("2026-01-01") + pd.to_timedelta(random.randint(90, size=size), "D"),
            "called": np.where(random.rand(size) < 0.75, "yes", "no"),
            "y": np.where(amount > 0, "good", "bad"),
            "grade": np.array(["c", "b", "a"])[np.digitize(amount, [-1, 1])],
            "pay": (50 + 5 * amount).round(2),
            "score": (1 / (1 + np.exp(-guess))).round(6),
            "risk": (1 / (1 + np.exp(guess))).round(6),
            "hired": np.where(guess > 0, "yes", "no"),
            "rated": np.array(["c", "b", "a"])[np.digitize(guess, [-1, 1])],
            "offer": (50 + 5 * guess).round(2),
            "w": random.randint(1, 5, size) / 2,
            "n": people,
            "wins": random.binomial(people, 1 / (1 + np.exp(-merit))),
            "who": np.arange(size) // 2,
            "p_black": black,
            "p_white": (1 - black).round(3),
        }
    )


def a_year_later(rows):
    """With other debts. Some of the units are those of the first table."""
    return rows.assign(id="L" + rows.id, debt=(rows.debt * 1.1).round(2), who=rows.who + 300)


def in_use(table):
    """A user's own model."""
    return 1 / (1 + np.exp((table["debt"] - 20) / 5 - (table["income"] - 42) / 10))


@dataclass
class Case:
    seed: int
    # As the user has them, and as a study should see them: a row for each person, with `label`,
    # `weight` and a column of group names for each protected one.
    table: pd.DataFrame
    people: pd.DataFrame
    dataset: list[str] = field(default_factory=list)
    study: list[str] = field(default_factory=list)
    kind: str = "audit"
    task: str | None = None
    # By protected column, its privileged group or None.
    privileged: dict[str, str | None] = field(default_factory=dict)
    protect: list[tuple[str, ...]] = field(default_factory=list)
    ignore_below: int = 0
    # The column of the one prediction, the people it is judged among, and its outcome for them.
    prediction: str | None = None
    among: object = None
    outcome: object = None
    over: bool = False
    # Whether the test part is the last 30% of the people, so that pandas knows it.
    in_order: bool = False
    models: dict = field(default_factory=dict)
    # Whether it is also tested on the same applicants `a_year_later`.
    test_on: bool = False

    def __post_init__(self):
        self.random = Random(self.seed)

    def maybe(self, chance):
        return self.random.random() < chance

    def blank(self, column, share, word=None):
        rows = np.random.RandomState(self.random.getrandbits(31)).rand(len(self.table)) < share
        self.table[column] = self.table[column].mask(rows, word)
        self.people[column] = self.people[column].mask(rows)


def random_case(seed):
    table = applicants(seed)
    case = Case(seed, table, table.copy())
    case.kind = case.random.choice(["audit", "experiment"])
    for add in (_label, _groups, _features, _filter, _counts, _prediction, _study):
        add(case)
    if case.kind == "experiment":
        _experiment(case)
    return case


def _label(case):
    kinds = (
        ["binary"] * 5 + ["multiclass", "regression", "counts"] + [None] * (case.kind == "audit")
    )
    case.task = case.random.choice(kinds)
    column, clause = {
        "binary": ("y", 'y favorable "good"'),
        "multiclass": ("grade", "grade multiclass"),
        "regression": ("pay", "pay continuous"),
        "counts": ("wins", "wins out of n"),
        None: ("y", None),
    }[case.task]
    if clause:
        case.dataset.append(f"label {clause}")
        if case.maybe(0.3):
            case.blank(column, 0.15)
    label = case.people[column]
    case.people["label"] = label.map({"good": 1.0, "bad": 0.0}) if column == "y" else label


def _groups(case):
    people = case.people
    if case.maybe(0.4):
        word = case.random.choice([None, "Unknown", "refused to say", "3"])
        case.blank("sex", 0.06, word)
        case.dataset += ['missing "3" in sex'] * (word == "3")
    options = {
        "sex": ('sex privileged "male"', "male", people.sex),
        "region": ("region", None, people.region),
        "age": ("age privileged >= 30", ">= 30", np.where(people.age >= 30, ">= 30", "< 30")),
        "north": ("north privileged true", "true", np.where(people.region == "N", "true", "false")),
        "race": ('race probabilities(black = p_black, white = p_white) privileged "white"',) * 3,
    }
    names = case.random.sample([*["sex"] * 3, "region", "region", "age", "age", "north", "race"], 2)
    for name in dict.fromkeys(names[: case.random.randint(1, 2)]):
        clause, case.privileged[name], people[f"group {name}"] = options[name]
        case.dataset += [f"protected {clause}"] + ['derive north = region == "N"'] * (
            name == "north"
        )
    case.protect = [(name,) for name in case.privileged]
    if len(case.protect) == 2 and "region" not in names and case.maybe(0.4):
        case.protect = [tuple(case.privileged)]
    case.study.append("protect " + ", ".join(map(" * ".join, case.protect)))
    if "region" in case.privileged and case.maybe(0.6):
        case.ignore_below = 75
        case.study.append("ignore groups below 75 rows")


def _features(case):
    features = [*INPUTS, "job"]
    if case.maybe(0.3):
        case.blank("job", 0.1)
    if case.maybe(0.2):
        case.dataset.append("text note")
        features.append("note")
    if case.maybe(0.3):
        case.dataset.append("derive burden = debt / income")
        features.append("burden")
    case.dataset.append(f"features {', '.join(features)}")
    if "sex" in case.privileged and case.maybe(0.15):
        case.dataset.append("reveal sex")


def _filter(case):
    people = case.people
    tests = {
        "income > 28": people.income > 28,
        'job != "smith" or job is missing': people.job != "smith",
        'day >= date("2026-01-10") and age in 20..65': (people.day >= "2026-01-10")
        & people.age.between(20, 65),
    }
    if case.maybe(0.4):
        test = case.random.choice(list(tests))
        case.dataset.append(f"where {test}")
        case.people = people[tests[test]]


def _counts(case):
    people = case.people.assign(weight=1.0)
    if case.maybe(0.25):
        case.dataset.append("weight w")
        people["weight"] = people.w
    if case.maybe(0.15):
        case.dataset.append("unit who")
    counted = case.task != "counts" and case.maybe(0.2)
    if counted or case.task == "counts":
        case.dataset += ["frequency n"] * counted
        people = people.loc[people.index.repeat(people.n)]
    if case.task == "counts":
        won = people.groupby(level=0).cumcount() < people.wins
        people["label"], case.task = won.astype(float).where(people.wins.notna()), "binary"
    case.people = people.reset_index(drop=True)


def _prediction(case):
    if case.task and case.maybe(0.3 if case.kind == "audit" else 0.55):
        return
    tests = {
        'hired favorable "yes"': lambda t: t.hired == "yes",
        "score favorable > 0.5": lambda t: t.score > 0.5,
        "risk favorable <= 0.45": lambda t: t.risk <= 0.45,
        "prod favorable > 0.5": lambda t: in_use(t) > 0.5,
        "score favorable top 100": lambda t: t.score.rank(method="max", ascending=False) <= 100,
        "score favorable top 30%": lambda t: (
            t.weight.groupby(-t.score).sum().cumsum()[-t.score].to_numpy()
            <= 0.3 * t.weight.sum() + 1e-9
        ),
        "risk favorable bottom 40%": lambda t: (
            t.weight.groupby(t.risk).sum().cumsum()[t.risk].to_numpy()
            <= 0.4 * t.weight.sum() + 1e-9
        ),
    }
    if case.task in ("multiclass", "regression"):
        column = "rated" if case.task == "multiclass" else "offer"
        tests = {column: lambda t: t[column]}
    test = case.random.choice(list(tests))
    case.prediction, case.outcome = test.split()[0], tests[test]
    if case.prediction == "prod":
        case.dataset.append("model prod")
        case.models = {"prod": in_use}
    if case.maybe(0.25):
        test += ' among called == "yes"'
        case.among = lambda t: t[t.called == "yes"]
    case.study.append(f"prediction {test}")


def _study(case):
    sided = any(all(case.privileged[name] for name in names) for names in case.protect)
    judged = case.task and (case.prediction or case.kind == "experiment")
    metrics = {
        "multiclass": ["class_share_gap"] + ["accuracy", "rms_tpr_gap"] * bool(judged),
        "regression": ["mean_prediction"]
        + ["mean_prediction_difference", "mean_ratio"] * sided
        + ["mean_squared_error"] * bool(judged),
    }.get(
        case.task,
        ["demographic_parity_difference", "selection_rate"]
        + ["disparate_impact", "odds_ratio"] * sided
        + ["accuracy", *["equal_opportunity_difference"] * sided] * bool(judged),
    )
    if sided and case.task != "multiclass" and case.maybe(0.25):
        case.study.append("controls debt, job")
        metrics.append("adjusted_difference")
    if case.maybe(0.1):
        rare = ["consistency", "median_ratio", "standardized_mean_difference", "roc_auc"]
        metrics.append(case.random.choice([*rare, "disparate_impact(within = job)"]))
    case.study.append(f"metrics {', '.join(metrics)}")
    bound = {
        "multiclass": "class_share_gap <= 0.2",
        "regression": "mean_prediction_difference in -2..2" if sided else None,
    }.get(case.task, "demographic_parity_difference <= 0.15")
    if bound and case.maybe(0.7):
        case.study.append(f"require {bound}" + " with confidence" * case.maybe(0.15))
    if case.maybe(0.2):
        case.over = True
        case.study.append("over month(day)")
    if case.maybe(0.12):
        case.study.append(f"analyze {case.random.choice(ANALYSES)}")


ANALYSES = ["GapDrivers", "GapDrivers", "SubgroupScan"]
MITIGATIONS = [
    *["auto"] * 4,
    "Reweighing",
    "Resample",
    "EqualizedOdds",
    "NullspaceProjection",
    "DropFeatures(up_to = 1)",
    "GridSearch(grid_size = 3)",
    "GroupThresholds",
    "OneThreshold",
    "FairRefit",
    "LEACE",
    "Reweighing then EqualizedOdds",
]


def _experiment(case):
    study, pick = case.study, case.random.choice
    if not case.prediction or case.maybe(0.5):
        kinds = ["LogisticRegression", "DecisionTreeClassifier(max_depth = 3)", "LinearSVC"]
        study.append(
            "regressor Ridge" if case.task == "regression" else f"classifier {pick(kinds)}"
        )
    if case.maybe(0.65):
        study.append(f"mitigation {pick(MITIGATIONS) if case.task == 'binary' else 'auto'}")
    extras = ["forbid protected at decision", "forbid random decisions", "repeat 2"]
    if case.task != "regression":
        extras += ["select max accuracy", "require accuracy >= baseline - 0.2"]
    if case.task == "binary":
        extras += [pick(["threshold rate 40%", "threshold 0.6", "prepare Reweighing"])]
    study += [clause for clause in extras if case.maybe(0.2)]
    if case.maybe(0.15):
        case.test_on = True
        study.append("test on later")
    if "unit who" not in case.dataset and case.maybe(0.6):
        case.in_order = True
        case.dataset.append("split train 45%, validation 25%, test 30% in order")
    else:
        splits = ["split 3 folds with validation", "sample 400"]
        splits += [
            f"split train 50%, validation 25%, test 25% {o}" for o in ("stratified", "by day")
        ]
        case.dataset.append(pick(splits))


def written(case, folder):
    """The model's path, and the tables that it takes from Python."""
    table, form = case.table, case.random.choice(["csv", "two", "parquet", "joined", "python"])
    later = a_year_later(table)
    sources = 'source "rows*"' * (form != "python")
    if form == "joined":
        debts = pd.concat([table, *[later] * case.test_on])[["id", "debt"]]
        debts.iloc[::-1].to_csv(folder / "debts.csv", index=False)
        table, sources = table.drop(columns="debt"), f'{sources} source "debts.csv" join on id'
    if form == "parquet":
        table.to_parquet(folder / "rows.parquet")
    elif form != "python":
        for index, rows in enumerate(np.array_split(table.index, 1 + (form == "two"))):
            table.loc[rows].to_csv(folder / f"rows{index}.csv", index=False)
    dataset, study = ("\n  ".join(filter(None, c)) for c in ([sources, *case.dataset], case.study))
    path = folder / "m.fairml"
    text = f"dataset d {{\n  {dataset}\n}}\n{case.kind} s on d {{\n  {study}\n}}\n"
    if case.test_on:
        later[table.columns].to_csv(folder / "later.csv", index=False)
        text += 'dataset later extends d { source "later.csv" }\n'
    path.write_text(text)
    return path, {"d": table} if form == "python" else {}
