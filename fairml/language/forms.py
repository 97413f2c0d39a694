"""An example of each declaration and clause, by its first word."""

DECLARATIONS = {
    "import": 'import "common.fairml"',
    "dataset": "dataset loans { ... }",
    "experiment": "experiment approvals on loans { ... }",
    "audit": "audit history on loans { ... }",
}
DATASET_CLAUSES = {
    "source": 'source "loans.csv"',
    "columns": "columns age, sex, income",
    "missing": 'missing "?"',
    "where": 'where age >= 18 and region == "EU"',
    "derive": 'derive band = if age < 25 then "young" else "older"',
    "label": 'label decision favorable "approved"',
    "protected": 'protected sex privileged "male"',
    "features": "features age, income",
    "drop": "drop applicant_id",
    "reveal": "reveal sex",
    "categorical": "categorical postcode",
    "weight": "weight survey_weight",
    "unit": "unit customer_id",
    "sample": "sample 1000",
    "split": "split train 60%, validation 20%, test 20%",
}
STUDY_CLAUSES = {
    "protect": "protect sex, sex * race",
    "classifier": "classifier LogisticRegression(max_iter = 1000)",
    "regressor": "regressor Ridge(alpha = 0.5)",
    "mitigation": "mitigation Reweighing then RejectOption",
    "prepare": "prepare Resample(alpha = 1)",
    "prediction": "prediction score favorable >= 0.5",
    "metrics": "metrics accuracy, disparate_impact",
    "require": "require disparate_impact in 0.8..1.25",
    "select": "select max accuracy",
    "threshold": "threshold 0.5",
    "scale": "scale minmax",
    "seed": "seed 0",
    "repeat": "repeat 10",
    "ignore": "ignore groups below 2%",
    "analyze": "analyze NAME",
    "analyse": "analyse NAME",
    "test": "test on later_loans",
    "forbid": "forbid protected at decision",
}
FORMS = DECLARATIONS | DATASET_CLAUSES | STUDY_CLAUSES
