import sys

import pytest

from fairml.catalog import ESTIMATORS, METRICS, MITIGATIONS
from fairml.language import check_text

LINEAR = "classifier LogisticRegression\n"
TREE = "classifier DecisionTreeClassifier"
SCORE = "prediction score favorable > 0.5\n"
ESTIMATED = "protected tribe probabilities(white = score, other = survey)"
NO_VALIDATION = "split train 70%, test 30% stratified"
TWO_ATTRIBUTES = 'protected sex privileged "male"\nprotected race'

# The dataset's clauses, the study's, and the codes.
EXPERIMENTS = {
    "unknown classifier with a wrong argument": (
        "",
        "classifier LogisticRegresion(max_itr = 10)",
        "unknown-name unknown-parameter",
    ),
    "name cut short": ("", "classifier DecisionTreeClass", "unknown-name"),
    "nothing like it": ("", "classifier Oracle", "unknown-name"),
    "mitigation as a classifier": ("", "classifier PrejudiceRemover", "unknown-name"),
    "text for a number": ("", f'{TREE}(max_depth = "3")', "wrong-type"),
    "fraction for a whole number": ("", f"{TREE}(max_depth = 2.5)", "wrong-type"),
    "list for a sweep": ("", f"{TREE}(max_depth = [2, 4])", "wrong-type"),
    "below the minimum": ("", f"{TREE}(max_depth = 0)", "out-of-range"),
    "one swept value out of range": ("", f"{TREE}(max_depth = sweep [2, -4])", "out-of-range"),
    "sweep that leaves whole numbers": (
        "",
        f"{TREE}(max_depth = sweep 1..4 count 3)",
        "wrong-type",
    ),
    "sweep without a step": ("", "classifier SVC(C = sweep 0.1..1)", "bad-sweep"),
    "sweep with no step forward": ("", "classifier SVC(C = sweep 0.1..1 step 0)", "bad-sweep"),
    "argument twice": ("", f"{TREE}(max_depth = 2, max_depth = 3)", "duplicate"),
    "unknown option": (
        "",
        LINEAR + "mitigation GridSearch(constraint = equalised_odds)",
        "unknown-option",
    ),
    "arguments that disagree": (
        "",
        LINEAR + "mitigation ThresholdOptimizer(constraint = equalized_odds, tolerance = 0.1)",
        "conflict",
    ),
    "missing argument": ("", "metrics illegal_discrimination", "missing-argument"),
    "unknown column in an argument": (
        "",
        "mitigation LocalMassaging(within = regon)",
        "unknown-column",
    ),
    "variant twice": ("", f"{TREE}(max_depth = 4)\n{TREE}(max_depth = sweep [2, 4])", "duplicate"),
    "chain twice": ("", LINEAR + "mitigation Reweighing\nmitigation reweighing()", "duplicate"),
    "python keyword in a path": ("", "classifier my.class.Thing", "bad-name"),
    "weights and no taker": (
        "",
        "classifier KNeighborsClassifier\nmitigation Reweighing",
        "ignored-weights",
    ),
    "weights and a class by its path": (
        "",
        "classifier sklearn.neighbors.KNeighborsClassifier\nprepare Reweighing",
        "ignored-weights",
    ),
    "weights before a method that drops them": (
        "",
        LINEAR + "mitigation Reweighing then LFR",
        "ignored-weights",
    ),
    "weight column and no taker": (
        "weight survey",
        "classifier KNeighborsClassifier",
        "ignored-weights",
    ),
    "weight column and a method that drops it": (
        "weight survey",
        LINEAR + "mitigation LFR",
        "ignored-weights",
    ),
    "post before pre": ("", LINEAR + "mitigation EqualizedOdds then Reweighing", "stage-order"),
    "two trainers": ("", LINEAR + "mitigation GridSearch then PrejudiceRemover", "stage-order"),
    "prepare with a post-processor": ("", LINEAR + "prepare EqualizedOdds", "stage-order"),
    "auto in a chain": ("", LINEAR + "mitigation Reweighing then auto", "stage-order"),
    "auto alone": ("", "mitigation auto", "no-classifier"),
    "reduction around a template": (
        "",
        "classifier TwoNaiveBayes\nmitigation GridSearch",
        "conflict",
    ),
    "post-processor alone": ("", "mitigation EqualizedOdds", "no-classifier"),
    "require without a classifier": ("", "require disparate_impact >= 0.8", "no-classifier"),
    "accuracy without a classifier": ("", "metrics accuracy", "no-classifier"),
    "post-processor without validation": (
        NO_VALIDATION,
        LINEAR + "mitigation RejectOption",
        "no-validation",
    ),
    "require without validation": (
        "split 5 folds stratified",
        LINEAR + "require accuracy >= 0.7",
        "no-validation",
    ),
    "threshold without validation": (NO_VALIDATION, LINEAR + "threshold rate 70%", "no-validation"),
    "nothing held back": ("split train 100%", LINEAR, "bad-split"),
    "method without sides": ("protected sex", LINEAR + "mitigation RejectOption", "no-sides"),
    "metric without sides": ("protected sex", "metrics disparate_impact", "no-sides"),
    "require on a grouping without sides": (
        TWO_ATTRIBUTES,
        LINEAR + "require disparate_impact >= 0.8",
        "no-sides",
    ),
    "protect a plain column": ("", "protect race", "not-protected"),
    "grouping twice": (TWO_ATTRIBUTES, "protect sex * race, race * sex", "duplicate"),
    "classifier on a continuous label": (
        "label income continuous",
        "classifier Ridge",
        "wrong-task",
    ),
    "estimator of another task": ("", "classifier DecisionTreeRegressor", "wrong-task"),
    "mitigation of another task": (
        "label grade multiclass",
        LINEAR + "mitigation RejectOption",
        "wrong-task",
    ),
    "metric of another task": ("label grade multiclass", LINEAR + "metrics r2", "wrong-task"),
    "threshold on classes": ("label grade multiclass", LINEAR + "threshold 0.4", "wrong-task"),
    "distance without a repair": ("", "metrics mean_euclidean_distance", "metric-not-applicable"),
    "strict bound": ("", LINEAR + "require disparate_impact > 0.8", "bad-requirement"),
    "bound never met": ("", LINEAR + "require accuracy >= 80", "bad-requirement"),
    "bound always met": ("", LINEAR + "require equalized_odds_difference <= 5", "bad-requirement"),
    "one bound on a signed gap": (
        "",
        LINEAR + "require statistical_parity_difference <= 0.1",
        "bad-requirement",
    ),
    "bound that equality fails": (
        "",
        LINEAR + "require disparate_impact <= 0.8",
        "bad-requirement",
    ),
    "select the worst": ("", LINEAR + "select min accuracy", "bad-goal"),
    "threshold by a score metric": ("", LINEAR + "threshold max roc_auc", "bad-goal"),
    "threshold beyond one": ("", LINEAR + "threshold 50", "out-of-range"),
    "threshold in percent": ("", LINEAR + "threshold 70%", "wrong-type"),
    "settings": (
        "",
        LINEAR + "seed -1\nrepeat 0\nscale minmx",
        "out-of-range out-of-range unknown-option",
    ),
    "second seed": ("", "seed 1\nseed 2", "duplicate"),
    "test on the training data": ("", LINEAR + "test on loans", "conflict"),
    "forbid and reveal": ("reveal sex", LINEAR + "forbid protected at decision", "conflict"),
    "forbidden twice": ("", LINEAR + "forbid random decisions\n" * 2, "duplicate"),
    "prediction with a repair": ("", SCORE + "mitigation Reweighing", "no-classifier"),
    "prediction with prepare": ("", SCORE + "prepare Reweighing", "no-classifier"),
    "prediction as a feature": ("features score, age", SCORE + LINEAR, "conflict"),
    "predictions on other rows": (
        "",
        SCORE + "prediction age favorable > 30 among income > 2000",
        "conflict",
    ),
    "select by scores that a variant lacks": (
        "",
        LINEAR + 'prediction grade favorable "a"\nselect max roc_auc',
        "bad-goal",
    ),
    "select by scores that a method lacks": (
        "",
        LINEAR + "mitigation EqualizedOdds\nselect max roc_auc",
        "bad-goal",
    ),
    "thresholds on decisions": (
        "",
        'prediction grade favorable "a"\nmitigation GroupThresholds',
        "conflict",
    ),
    "thresholds after a draw": (
        "",
        LINEAR + "mitigation EqualizedOdds then RejectOption",
        "conflict",
    ),
    "explanation of text": ("text grade", LINEAR + "analyze Explain", "conflict"),
    "baseline without one": (
        "",
        "mitigation PrejudiceRemover\nrequire accuracy >= baseline",
        "no-baseline",
    ),
    "baseline times nothing": ("", LINEAR + "require accuracy >= baseline * 0", "out-of-range"),
    "auto without validation": (NO_VALIDATION, LINEAR + "mitigation auto", "no-validation"),
    "method on estimated groups": (ESTIMATED, LINEAR + "mitigation Reweighing", "conflict"),
    "penalty that the solver lacks": (
        "",
        "classifier LogisticRegression(l1_ratio = 1)",
        "conflict",
    ),
    "split of one row": ("", f"{TREE}(min_samples_split = 1)", "conflict"),
    "no threads": ("", "classifier RandomForestClassifier(n_jobs = 0)", "conflict"),
    "weight of an absent class": ("", f'{TREE}(class_weight = ["aproved" = 2])', "absent-value"),
    "weight of nothing": ("", f"{TREE}(class_weight = [approved = 0])", "out-of-range"),
    "direction of an unknown column": (
        "",
        f"{TREE}(monotonic_cst = [incom = 1])",
        "unknown-column",
    ),
    "direction of two": ("", f"{TREE}(monotonic_cst = [income = 2])", "out-of-range"),
    "pairs for a number": ("", f"{TREE}(max_depth = [income = 2])", "wrong-type"),
    "list that is no sweep": ("", f"{TREE}(class_weight = [1, 5])", "wrong-type"),
}
AUDITS = {
    "classifier in an audit": ("", LINEAR, "misplaced-clause"),
    "accuracy of labels": ("", "metrics accuracy", "metric-not-applicable"),
    "scores of decisions": (
        "",
        'prediction grade favorable "a"\nmetrics roc_auc',
        "metric-not-applicable",
    ),
    "unknown prediction column": (
        "",
        "prediction scor favorable top 130%",
        "unknown-column out-of-range",
    ),
    "prediction of a continuous label": (
        "label income continuous",
        "prediction score favorable > 0.5",
        "wrong-task",
    ),
    "prediction twice": (
        "",
        "\n".join(f"prediction score favorable > {cut}" for cut in (0.4, 0.6, 0.4)),
        "duplicate",
    ),
    "value or description": ("", 'prediction grade favorable "a" "b"', "syntax"),
    "explanation in an audit": ("", "analyze Explain", "no-classifier"),
    "prediction without a test": ("", "prediction score", "wrong-task"),
    "half a person": ("", "prediction score favorable bottom 0.5", "out-of-range"),
    "among a number": ("", "prediction score favorable top 2 among age + 1", "wrong-type"),
    "harmful side left open": (
        "",
        SCORE + "require false_negative_rate_ratio >= 0.8",
        "bad-requirement",
    ),
    "harmful side bounded in name only": (
        "",
        "require disparate_impact in 0..1.25",
        "bad-requirement",
    ),
    "harmful side open beside another stratum": (
        "",
        "require disparate_impact <= 1.25\nrequire disparate_impact(within = region) >= 0.8",
        "bad-requirement",
    ),
    "harmful side open beside the baseline": (
        "",
        SCORE + "prediction age favorable > 30\nrequire disparate_impact <= baseline",
        "bad-requirement",
    ),
    "bounds that exclude each other": (
        "",
        SCORE + "require accuracy >= 0.8\nrequire accuracy <= 0.7",
        "bad-requirement",
    ),
    "baseline of one prediction": ("", SCORE + "require accuracy >= baseline", "no-baseline"),
    "adjusted without controls": ("", "metrics adjusted_difference", "metric-not-applicable"),
    "controls without a use": ("", "controls age\nmetrics disparate_impact", "no-effect"),
    "controls of classes": ("label grade multiclass", "controls age", "no-effect"),
    "controls of estimated groups": (
        f'{ESTIMATED} privileged "white"',
        "controls age",
        "no-effect",
    ),
    "bins of a binary label": ("", SCORE + "metrics rms_tpr_gap(bins = 3)", "wrong-task"),
    "the group as a control": ("", "controls age, sex", "conflict"),
    "the outcome as a control": ("", "controls decision", "conflict"),
    "periods of a number": ("derive twice = age * 2", "over month(twice)", "wrong-type"),
    "periods that are the groups": ("", "over sex", "conflict"),
    "unknown fact": ("", 'about auditer = "A"', "unknown-parameter"),
    "fact without quotes": ("", "about period = 2026", "wrong-type"),
    "swept metric": ("", "metrics consistency(neighbors = sweep [3, 5])", "bad-sweep"),
}


@pytest.mark.parametrize("case", EXPERIMENTS)
def test_experiment(case, model, diagnose):
    dataset, study, codes = EXPERIMENTS[case]
    diagnose(model(dataset, study), codes)


@pytest.mark.parametrize("case", AUDITS)
def test_audit(case, model, diagnose):
    dataset, study, codes = AUDITS[case]
    diagnose(model(dataset, study, "audit"), codes)


def test_an_audit_without_a_label(diagnose):
    diagnose(
        'dataset d { source "loans.csv" protected sex }\naudit a on d {}\n'
        "audit b on d { prediction score favorable > 0.5 metrics accuracy }",
        "missing-clause metric-not-applicable",
    )


def test_an_unknown_dataset_hides_no_other_mistake(folder):
    text = """experiment e on nothing {
      classifier KNeighborsClassifier(n_neighbours = 3)
      mitigation Reweighing
      mitigation RejectOption then LFR
      require disparate_impact in 1.25..0.8
    }"""
    codes = "unknown-dataset unknown-parameter ignored-weights stage-order out-of-range"
    assert [found.code for found in check_text(text).diagnostics] == codes.split()


@pytest.mark.parametrize(
    ("dataset", "study"),
    [
        ("", "mitigation PrejudiceRemover\nrequire disparate_impact >= 0.8"),
        ("", "classifier KNeighborsClassifier\nmitigation Reweighing then PrejudiceRemover"),
        ("", LINEAR + "mitigation Resample then GridSearch then EqualizedOdds"),
        (TWO_ATTRIBUTES, LINEAR + "metrics disparate_impact"),
        (TWO_ATTRIBUTES, LINEAR + "protect sex * race\nmitigation Reweighing"),
        ("protected age privileged >= 25 unprivileged < 25", LINEAR),
        ("derive age = bin(age, [30])\nderive sex = sex == 'male'\nprotected sex privileged 1", ""),
        ("derive risks = (age < 25) + (income < 2000)\nderive old = age > 50\nwhere old == 0", ""),
        (TWO_ATTRIBUTES, LINEAR + "protect sex, race\nmitigation Reweighing\nmitigation auto"),
        ("", LINEAR + "require disparate_impact <= 1.25\nrequire Disparate_Impact >= 0.8"),
        ("", LINEAR + "require false_negative_rate_ratio <= 1.25"),
        ("", LINEAR + "forbid random decisions\nforbid protected at decision"),
        ("split validation 50%, test 50%", SCORE + "mitigation auto"),
        ("model prod\nderive high = prod > 0.5", "prediction high favorable true"),
        ('source "loans.csv"\nsource "people.csv" join on ID\nprotected faith', LINEAR),
        ("reveal income", f"{TREE}(class_weight = [refused = 3], monotonic_cst = [age = -1])"),
        ("split test 33.3%, train 66.7% in order", LINEAR + "threshold 0.3"),
    ],
)
def test_what_looks_like_a_mistake_and_is_none(dataset, study, model):
    assert check_text(model(dataset, study)).diagnostics == ()


def test_every_catalog_entry_can_be_used_with_its_defaults(model):
    labels = {
        "binary": "",
        "multiclass": "label grade multiclass",
        "regression": "label age continuous",
    }
    for catalog in (ESTIMATORS, MITIGATIONS, METRICS):
        for entry in catalog.values():
            task = entry.tasks[0]
            keyword, plain = (
                ("regressor", "Ridge") if task == "regression" else ("classifier", "SVC")
            )
            required = ", ".join(f"{p.name} = region" for p in entry.parameters if p.required)
            call = f"{entry.name}({required})"
            study = f"{keyword} {call}" if catalog is ESTIMATORS else f"{keyword} {plain}\n"
            study += f"mitigation {call}" * (catalog is MITIGATIONS)
            study += f"mitigation CorrelationRemover metrics {call}" * (catalog is METRICS)
            study += " controls income" * getattr(entry, "needs_controls", False)
            assert check_text(model(labels[task], study)).diagnostics == (), entry.name


def test_a_class_named_by_its_path_is_not_imported(folder, model, monkeypatch):
    (folder / "homemade.py").write_text("class Scorer: ...")
    monkeypatch.syspath_prepend(folder)
    assert check_text(model(study="classifier homemade.Scorer(depth = 2)")).diagnostics == ()
    assert "homemade" not in sys.modules
