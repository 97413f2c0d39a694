import pytest

from fairml.language import check_text

IN_DATASET = {
    "misspelt clause": "wieght survey",
    "unknown clause": "shuffle rows",
    "clause of a study": "classifier LogisticRegression",
    "misspelt inner keyword": 'protected sex priviledged "male"',
    "word from another tool": "filter age > 18",
    "label without a kind": "label decision\ndrop id",
    "label without a value": "label decision favorable\ndrop id",
    "unquoted value": "label decision favorable approved",
    "unquoted second value": 'label decision favorable "approved", refused',
    "unquoted path": "source loans.csv",
    "unclosed text": 'source "loans.csv',
    "unclosed backticks": "drop `hours-per-week",
    "hyphens in a column": "drop hours-per-week",
    "missing comma": "drop id survey",
    "trailing comma": "drop id,\nweight survey",
    "trailing comma before text": 'drop id,\nmissing "?"',
    "colon": "weight: survey",
    "semicolon": "weight survey;",
    "single equals": 'where region = "north"',
    "ampersands": "where age > 18 && age < 65",
    "if inside a sum": "derive a = 1 + if age > 18 then 1 else 2",
    "column called not": "derive `not` = age\nwhere not > 18",
    "exclamation mark": "where !survey",
    "two minus signs": "where --age > 1",
    "three sides": "where 18 < age < 65",
    "list in round brackets": 'where region in ("north", "south")',
    "spaces in a column": "where hours per week > 3",
    "is null": "where age is null",
    "unfinished condition": "where age >\ndrop id",
    "if without else": "derive young = if age < 25 then 1",
    "unclosed bracket": "where (age > 18\ndrop id",
    "split without percent": "split train 70, test 30%",
    "split in shares": "split train 0.7, test 0.3",
    "hash comment": "# no longer used\ndrop id",
    "empty list": "drop\nweight survey",
}
IN_STUDY = {
    "clause of a dataset": "split train 70%, test 30%",
    "protected for protect": "protected sex",
    "positional argument": "classifier DecisionTreeClassifier(3)",
    "missing value": "classifier DecisionTreeClassifier(max_depth = )",
    "missing comma in a call": "classifier DecisionTreeClassifier(max_depth = 3 max_features = 2)",
    "two classifiers": "classifier LogisticRegression, GaussianNB",
    "no name": "mitigation\nclassifier LogisticRegression",
    "range in brackets": "require disparate_impact in [0.8, 1.25]",
    "range with a dash": "classifier GaussianNB\nrequire disparate_impact in 0.8–1.25",
    "half of above median": "prediction score favorable above",
    "half of with confidence": "require accuracy >= 0.7 confidence",
    "select without direction": "select accuracy",
    "test without favorable": "prediction score >= 0.5",
    "unknown period": "over day(applied)",
    "factor before the baseline": "require accuracy >= 0.99 * baseline",
    "range around the baseline": "require accuracy in baseline..1",
    "single equals after among": 'prediction score favorable 1 among region = "north"',
    "half of forbid": "forbid random",
    "weights as in Python": 'classifier SVC(class_weight = {"refused": 2})',
    "decimal comma": "classifier GaussianNB\nrequire disparate_impact >= 0,8",
}
WHOLE = {
    "misspelt declaration": 'datset loans { source "loans.csv" }',
    "study without a dataset": "experiment study {\n  classifier GaussianNB\n}",
    "name with a hyphen": "dataset my-loans {}",
    "name as a path": 'audit "../elsewhere" on loans {}',
    "unclosed at the end": 'dataset loans {\n  source "loans.csv"',
    "unclosed before the next": 'dataset a {\n  source "loans.csv"\n\ndataset b extends a {}',
    "extra brace": "dataset loans {}\n}",
    "unclosed comment": "dataset loans {\n  /* later\n}",
    "clause outside a block": 'source "loans.csv"',
    "late description": 'dataset loans {\n  source "loans.csv"\n  "Our loans."\n}',
}


@pytest.mark.parametrize("case", IN_DATASET)
def test_in_a_dataset(case, model, diagnose):
    diagnose(model(dataset=IN_DATASET[case]), "syntax")


@pytest.mark.parametrize("case", IN_STUDY)
def test_in_a_study(case, model, diagnose):
    diagnose(model(study=IN_STUDY[case]), "syntax")


@pytest.mark.parametrize("case", WHOLE)
def test_around_blocks(case, diagnose):
    diagnose(WHOLE[case], "syntax")


def test_a_syntax_error_hides_no_other_mistake(model):
    text = model(
        "wieght survey\nsplit train 70%, test 20%", "clasifier GaussianNB\nmetrics acuracy"
    )
    found = [(d.code, d.span.text) for d in check_text(text).diagnostics]
    assert found == [
        ("syntax", "wieght"),
        ("bad-split", "train 70%, test 20%"),
        ("syntax", "clasifier"),
        ("unknown-name", "acuracy"),
    ]


def test_a_skipped_clause_causes_no_further_errors(model):
    text = model("derive old = age >\nprotected old privileged true", "protect old\nmetrics recall")
    assert [d.code for d in check_text(text).diagnostics] == ["syntax"]
