import numpy as np
import pytest

from fairml import spec
from fairml.errors import FairMLError
from fairml.language import Inputs, check_text
from fairml.language import expressions as ex
from fairml.plan import plan_file, plan_text
from fairml.spec import Metric, Select, Step, Sweep

LINEAR = "classifier LogisticRegression\n"
TWO_SIDED = [
    "statistical_parity_difference",
    "disparate_impact",
    "equal_opportunity_difference",
    "average_odds_difference",
]
ALL_GROUPS = [
    "demographic_parity_difference",
    "demographic_parity_ratio",
    "equal_opportunity_gap",
    "equalized_odds_difference",
]


@pytest.fixture
def planned(model):
    return lambda *clauses, **named: plan_text(model(*clauses, **named)).studies[0]


def shape(node):
    """An expression with every bracket written out."""
    match node:
        case ex.Name():
            return node.text
        case ex.Literal():
            return repr(node.value)
        case ex.Arithmetic():
            rest = zip(node.operators, node.operands[1:], strict=True)
            return f"({shape(node.operands[0])}{''.join(f' {o} {shape(x)}' for o, x in rest)})"
        case ex.Comparison():
            return f"({shape(node.left)} {node.operator} {shape(node.right)})"
        case ex.Logical():
            return f"({f' {node.operator} '.join(map(shape, node.operands))})"
    inner = [child for child in node.walk() if child is not node]
    nested = {deeper for child in inner for deeper in child.walk() if deeper is not child}
    return f"{type(node).__name__}({', '.join(shape(c) for c in inner if c not in nested)})"


def test_defaults(planned):
    study = planned()
    assert study.protect == (("sex",),)
    assert study.dataset.split == spec.Split({"train": 60, "validation": 20, "test": 20})
    assert (study.seed, study.repeat, study.select, study.threshold) == (0, 1, None, None)


@pytest.mark.parametrize(
    ("dataset", "study", "kind", "expected"),
    [
        ("", LINEAR, "experiment", ["accuracy", "balanced_accuracy", *TWO_SIDED, "theil_index"]),
        (
            "protected sex",
            LINEAR,
            "experiment",
            ["accuracy", "balanced_accuracy", *ALL_GROUPS, "theil_index"],
        ),
        (
            "",
            "controls age",
            "audit",
            ["base_rate", *TWO_SIDED[:2], "adjusted_difference", "adjusted_odds_ratio"],
        ),
        ("", "mitigation Reweighing", "experiment", ["base_rate", *TWO_SIDED[:2]]),
        (
            "protected sex privileged 'male'\nprotected race",
            "",
            "audit",
            ["base_rate", *TWO_SIDED[:2], *ALL_GROUPS[:2]],
        ),
        (
            "label grade multiclass",
            LINEAR,
            "experiment",
            ["accuracy", "balanced_accuracy", "macro_f1", "rms_tpr_gap", "class_share_gap"],
        ),
        (
            "label income continuous",
            "",
            "experiment",
            ["mean_prediction", "mean_prediction_difference"],
        ),
    ],
)
def test_default_metrics_are_those_that_apply(dataset, study, kind, expected, planned):
    assert [metric.name for metric in planned(dataset, study, kind).metrics] == expected


def test_judged_metrics_are_measured_once(planned):
    study = planned(study=LINEAR + "metrics f1, recall require Recall >= 70% select max precision")
    assert study.metrics == (Metric("f1"), Metric("recall"), Metric("precision"))
    assert study.requirements == (spec.Requirement(Metric("recall"), low=0.7),)


def test_require_implies_a_selection(planned):
    classified = planned(study=LINEAR + "require disparate_impact in 0.8..1.25 with confidence")
    assert classified.select == Select("max", Metric("balanced_accuracy"))
    assert classified.requirements == (
        spec.Requirement(Metric("disparate_impact"), 0.8, 1.25, True),
    )
    regressed = planned(
        "label income continuous", "regressor Ridge require mean_absolute_error <= 9"
    )
    assert regressed.select == Select("min", Metric("mean_squared_error"))
    assert (regressed.requirements[0].low, regressed.requirements[0].high) == (None, 9)


def test_every_clause_of_an_experiment(folder, model):
    clauses = """"Two" "sentences."
        protect race * sex
        classifier randomforestclassifier(Max_Depth = sweep [4, none], max_features = 1.0)
        classifier my.Scorer(layers = [[1, 2], [3]], mode = fast, strict = true)
        prepare Resample(alpha = 0.5)
        mitigation LocalMassaging(within = REGION) then EqualizedOdds
        mitigation GridSearch(constraint = "Equalized_Odds")
        threshold max f1 over 0.2..0.4 step 0.1 shared
        select closest accuracy, disparate_impact
        scale None seed 7 repeat 3 ignore groups below 30 rows
        analyse SubgroupScan test on later forbid protected at decision"""
    dataset = (
        'protected sex privileged "male"\nprotected race privileged "white"\ncategorical region'
    )
    result = plan_text(model(dataset, clauses) + "dataset later extends loans {}")
    (study,) = result.studies
    assert (study.description, study.protect) == ("Two sentences.", (("race", "sex"),))
    forest = {"max_depth": Sweep((4, None)), "max_features": 1.0}
    own = {"layers": [[1, 2], [3]], "mode": "fast", "strict": True}
    assert study.classifiers == (
        Step("RandomForestClassifier", None, "estimator", forest),
        Step("my.Scorer", None, "estimator", own),
    )
    assert isinstance(study.classifiers[0].arguments["max_features"], float)
    assert study.prepare == (Step("Resample", None, "pre", {"alpha": 0.5}),)
    assert tuple(study.mitigations) == (
        (
            (
                Step("LocalMassaging", None, "pre", {"within": "region"}),
                Step("EqualizedOdds", None, "post"),
            )
        ),
        ((Step("GridSearch", None, "in", {"constraint": "equalized_odds"}),)),
    )
    over = Sweep((0.2, 0.3, 0.4))
    assert study.threshold == spec.Threshold(
        best=Select("max", Metric("f1")), over=over, shared=True
    )
    assert study.select == Select("closest", Metric("accuracy"), Metric("disparate_impact"))
    assert (study.scale, study.seed, study.repeat) == ("none", 7, 3)
    assert study.ignore_below == spec.SmallGroups(rows=30)
    assert study.analyses == (Step("SubgroupScan", None, "analysis"),)
    assert study.forbid_protected_at_decision
    assert result.datasets == (study.dataset, *study.test_on)


def test_every_clause_of_a_dataset(folder, planned):
    dataset = planned(
        """source "loans.csv"(Skip = 0, separator = ",")
        source "https://example.org/later.csv"(separator = "\\t") as test
        missing "?", -1
        label score favorable in 0.5..1
        protected age privileged >= 40 unprivileged in [23, 35]
        features inc*, region categorical region reveal age weight survey unit id
        sample 4 balanced
        split train 70% then validation 100% by `hours-per-week`"""
    ).dataset
    assert dataset.sources == (
        spec.Source(folder / "loans.csv", skip=0, separator=","),
        spec.Source("https://example.org/later.csv", separator="\t", part="test"),
    )
    assert dataset.missing == ("?", "-1")
    assert dataset.label == spec.Label("score", spec.Between(0.5, 1))
    sides = spec.Compare(">=", 40), spec.OneOf(23, 35)
    assert dataset.protected == (spec.Protected("age", *sides),)
    assert (dataset.features, dataset.categorical) == (("inc*", "region"), ("region",))
    assert (dataset.reveal, dataset.weight, dataset.unit) == (("age",), "survey", "id")
    assert dataset.sample == spec.Sample(4, balanced=True)
    assert dataset.split == spec.Split({"train": 70}, {"validation": 100}, by="hours-per-week")


def test_added_columns_and_counts(folder, planned):
    (folder / "vectors").mkdir()
    dataset = planned(
        """source "loans.csv"
        source "people.csv" join on id
        missing "?" missing 3, 4 in sex, race missing 5 in SEX
        protected tribe probabilities(white = score, "not white" = survey) privileged "white"
        label age out of income
        model prod from "models/../prod.joblib" model given
        text region text grade embed "vectors" text faith embed "some/name"
        """,
        "",
        "audit",
    ).dataset
    assert dataset.sources[1] == spec.Source(folder / "people.csv", join_on="id")
    assert dataset.missing == ("?",)
    assert dataset.missing_in == {"sex": ("3", "4", "5"), "race": ("3", "4")}
    assert dataset.protected[0].probabilities == {"white": "score", "not white": "survey"}
    assert dataset.label == spec.Label("age", out_of="income")
    assert dataset.models == (spec.Model("prod", folder / "prod.joblib"), spec.Model("given"))
    assert dataset.texts == (
        spec.Text("region"),
        spec.Text("grade", folder / "vectors"),
        spec.Text("faith", "some/name"),
    )


def test_an_experiment_on_an_existing_prediction(planned):
    study = planned(
        "frequency id",
        """prediction score favorable > 50% among  age > 18
        classifier DecisionTreeClassifier(class_weight = [refused = 3], monotonic_cst = [age = 1])
        require accuracy >= baseline -1% require f1 >= baseline * 0.9 + 0.01
        controls age, income over quarter(region) forbid random decisions
        about tool = "T", AUDITOR = "A" """,
    )
    (decisions,) = study.predictions
    assert (decisions.among.text, decisions.among.reads) == ("age > 18", ("age",))
    assert study.classifiers[0].arguments == {
        "class_weight": spec.ByLabel({"refused": 3}),
        "monotonic_cst": spec.ByColumn({"age": 1}),
    }
    assert [one.against(0.8).low for one in study.requirements] == pytest.approx([0.79, 0.73])
    assert (study.controls, study.over) == (("age", "income"), spec.Over("region", "quarter"))
    assert (study.forbid_random_decisions, study.forbid_protected_at_decision) == (True, False)
    assert (study.about, study.dataset.frequency) == ({"tool": "T", "auditor": "A"}, "id")


@pytest.mark.parametrize(
    ("clauses", "columns"),
    [
        ('where region != "north" and age > 18', ["region"]),
        ('where grade not in ["a"] or not region == "north"', ["grade", "region"]),
        ('where not (region != "north" or age in [23])', ["age"]),
        ('where region == "north" or age not in 18..30', []),
        ("where age != income", ["age", "income"]),
        ('derive ok = region != "north" where ok', ["region"]),
        ('derive gone = region == "north" where gone == false', ["region"]),
        ('derive gone = region == "north" where gone', []),
    ],
)
def test_the_columns_that_a_filter_excludes_by(clauses, columns, planned):
    assert sorted(planned(clauses).dataset.excluding) == columns


GIVEN = """dataset base { %s protected sex model prod }
dataset adults extends base { where age >= 18 }
audit a on adults { prediction prod favorable > 0.5 }"""


def test_a_given_file_is_read_as_the_source_was_and_reaches_a_child(folder):
    source = f'source "absent.csv"(separator = ",", sha256 = "{"0" * 64}")'
    result = plan_text(GIVEN % source, inputs=Inputs({"base": folder / "loans.csv"}, ["prod"]))
    assert result.datasets[0].sources == (spec.Source(str(folder / "loans.csv"), separator=","),)
    assert (result.tables, result.warnings) == ({}, ())


def test_a_given_table_is_checked_by_its_header(folder):
    text = GIVEN % 'source "loans.csv" source "people.csv" join on id'
    result = plan_text(text, inputs=Inputs({"base": ["id", "sex", "age"]}, ["prod"]))
    assert result.tables == {"adults": "base"}
    assert [source.join_on for source in result.datasets[0].sources] == ["id"]
    with pytest.raises(FairMLError, match="no column `age` in the table `base`"):
        plan_text(text, inputs=Inputs({"base": ["id", "sex"]}, ["prod"]))


@pytest.mark.parametrize(
    ("source", "inputs", "codes"),
    [
        ("", None, []),
        ("", Inputs(complete=False), []),
        ("", Inputs(), ["missing-clause"] * 2),
        ('source "loans.csv"', Inputs({"bse": ["sex"]}, ["prod"]), ["unknown-dataset"]),
        ('source "loans.csv"', Inputs({}, ["prod", "next"]), ["unknown-name"]),
        ('source "loans.csv" as test', Inputs({"base": ["sex"]}, ["prod"]), ["bad-split"]),
    ],
)
def test_a_run_needs_just_what_the_model_leaves_to_it(source, inputs, codes, folder):
    assert [found.code for found in check_text(GIVEN % source, inputs=inputs).errors] == codes


def test_folds_and_rates(planned):
    study = planned(
        "split 5 folds with validation stratified", LINEAR + "threshold rate sweep [7%, 70%]"
    )
    assert study.dataset.split == spec.Folds(5, with_validation=True, order="stratified")
    assert study.threshold == spec.Threshold(rate=Sweep((0.07, 0.7)))


def test_an_audit(planned):
    tests = ["above median", "top 30%", "bottom 2", ">= 62.7%", "!= 0", "== 0.31"]
    clauses = "".join(f"prediction score favorable {test}\n" for test in tests)
    audit = planned(study=clauses + "ignore groups below 2%", kind="audit")
    assert [prediction.favorable for prediction in audit.predictions] == [
        spec.AboveMedian(),
        spec.Top(share=0.3),
        spec.Bottom(count=2),
        spec.Compare(">=", 0.627),
        spec.OneOf(0, negated=True),
        spec.OneOf(0.31),
    ]
    assert audit.ignore_below == spec.SmallGroups(share=0.02)


@pytest.mark.parametrize(
    ("series", "values"),
    [
        ("0..1 step 0.1", (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)),
        ("0..1 step 0.3", (0.0, 0.3, 0.6, 0.9)),
        ("2..9 step 3", (2, 5, 8)),
        ("-1..1", (-1, 0, 1)),
        ("1..2 count 3", (1.0, 1.5, 2.0)),
        ("1e-3..3e-3 step 1e-3", (0.001, 0.002, 0.003)),
    ],
)
def test_ranges(series, values, planned):
    swept = planned(study=f"classifier my.Scorer(x = sweep {series})").classifiers[0].arguments["x"]
    assert repr(swept.values) == repr(values)


def test_a_counted_range_is_numpys(planned):
    over = planned(study=LINEAR + "threshold max f1 over 0.01..0.99 count 100").threshold.over
    assert over.values == pytest.approx(np.linspace(0.01, 0.99, 100), abs=1e-12)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("age - 1 - 2 * -income / 3", "(age - 1 - (2 * Negative(income) / 3))"),
        ("age -1", "(age - 1)"),
        ("age * 62.7% -1%", "((age * 0.627) - 0.01)"),
        ("age - (1 - 2)", "(age - (1 - 2))"),
        ("not age > 1 and id < 2 or id == 3", "((Not((age > 1)) and (id < 2)) or (id == 3))"),
        ("age not in [1, -2]", "Not(Membership(age, Items(1, -2)))"),
        ("not age not in 1..id + 2", "Between(age, 1, (id + 2))"),
        ("age is not missing", "Not(IsMissing(age))"),
        (
            "if id == 1 then 2 else if id == 3 then none else 5",
            "Conditional((id == 1), 2, (id == 3), None, 5)",
        ),
    ],
)
def test_precedence(written, meant, planned):
    assert shape(planned(f"derive x = {written}").dataset.prepare.columns["x"]) == meant


def test_derives_come_after_what_they_read_in_one_spelling(planned):
    derives = planned("derive c = B + a\nderive b = A * 2\nderive a = age").dataset.prepare.columns
    assert [(name, shape(e)) for name, e in derives.items()] == [
        ("a", "age"),
        ("b", "(a * 2)"),
        ("c", "(b + a)"),
    ]


def automatic(study, written=0):
    """The chains that `mitigation auto` puts after the written ones."""
    return [" ".join(s.name for s in chain) for chain in study.mitigations[written:]]


BLIND = "forbid protected at decision\n"
SCORE = "prediction score favorable > 0.5\n"


@pytest.mark.parametrize(
    ("dataset", "study", "expected"),
    [
        ("", LINEAR, ["GroupShifts"]),
        ("", LINEAR + BLIND, ["FairRefit"]),
        ("", SCORE + BLIND, ["OneThreshold"]),
        ("", SCORE + LINEAR + BLIND, ["FairRefit", "OneThreshold"]),
        ("protected tribe probabilities(a = score, b = survey)", LINEAR, ["FairRefit"]),
        ("", LINEAR + "mitigation GroupShifts", []),
    ],
)
def test_auto_leaves_out_what_the_study_cannot_take(dataset, study, expected, planned):
    study_with_auto = planned(dataset, f"{study} mitigation auto")
    assert automatic(study_with_auto, study.count("mitigation")) == expected


def test_a_model_with_mistakes_gives_them_all(folder, model):
    (folder / "m.fairml").write_text(model("drop incom", "metrics base_rat"))
    with pytest.raises(FairMLError, match=r"(?s)m\.fairml:5:8.*`income`.*`base_rate`"):
        plan_file("m.fairml")
