import pytest

from fairml.language import check_text

JOINED = 'source "loans.csv"\nsource "people.csv" join on id'
ESTIMATED = "protected tribe probabilities(white = score, other = survey)"
CASES = {
    "unknown columns": ("drop incom\nweight zzz", "unknown-column unknown-column"),
    "unknown column in an expression": ("where aeg > 18", "unknown-column"),
    "column that needs backticks": ("drop hours_per_week", "unknown-column"),
    "hyphens read as minus": ("where hours-per-week > 10", "unknown-column"),
    "pattern without a match": ("features emb_*", "unknown-column"),
    "missing file": ('source "lons.csv"', "missing-file"),
    "file twice": ('source "loans.csv"\nsource "loans.csv"', "duplicate"),
    "source options": (
        'source "loans.csv"(seperator = ";", skip = -1, encoding = "klingon", sha256 = "abc")',
        "unknown-parameter out-of-range unknown-option unknown-option",
    ),
    "other scheme": ('source "s3://bucket/loans.csv"', "bad-source"),
    "plain http": ('source "http://example.org/loans.csv"', "bad-source"),
    "second label": ("label decision multiclass\nlabel grade multiclass", "duplicate"),
    "protected twice": ("protected sex\nprotected SEX", "duplicate"),
    "absent value": ('label decision favorable "aproved"', "absent-value"),
    "absent value in a filter": ('where region == "west"', "absent-value"),
    "absent derived value": (
        'derive band = if age < 25 then "young" else "old"\nprotected band privileged "older"',
        "absent-value",
    ),
    "label as a feature": ("features age, decision", "label-as-feature"),
    "label through derive": (
        "derive rich = income > 2000\nlabel rich favorable true\nfeatures age, income",
        "label-as-feature",
    ),
    "two roles": ("weight decision", "conflict"),
    "feature and dropped": ("features age, income\ndrop age", "conflict"),
    "no feature left": ("features age\ndrop a*", "conflict"),
    "reveal of the label": ("reveal decision", "label-as-feature"),
    "markers of an unknown column": ("missing 3 in sx", "unknown-column"),
    "markers of a derived column": ("derive old = age > 50\nmissing 3 in old", "conflict"),
    "join without the key": (
        'source "loans.csv"\nsource "people.csv" join on age',
        "unknown-column",
    ),
    "column in neither joined file": (f"{JOINED}\ndrop tribe", "unknown-column"),
    "counts twice": ("label age out of income\nfrequency id", "conflict"),
    "count out of itself": ("label age out of age", "conflict"),
    "frequency as a feature": ("frequency id\nfeatures id, age", "conflict"),
    "one probability": ("protected tribe probabilities(a = score)", "missing-argument"),
    "probability twice": ("protected tribe probabilities(a = score, b = score)", "duplicate"),
    "side without a probability": (f'{ESTIMATED} privileged "whte"', "absent-value"),
    "comparison of estimated groups": (f"{ESTIMATED} privileged > 1", "wrong-type"),
    "filter on an estimated group": (f'{ESTIMATED}\nwhere tribe == "white"', "conflict"),
    "model named like a column": ("model score", "duplicate"),
    "model named like a derive": ("model prod\nderive prod = age", "duplicate"),
    "model as a feature": ("model prod\nfeatures prod, age", "conflict"),
    "model as the label": ("model prod\nlabel prod favorable > 0.5", "conflict"),
    "model from the web": ('model prod from "https://example.org/m.joblib"', "bad-source"),
    "model without its file": ('model prod from "m.joblib"', "missing-file"),
    "protected text": ("text sex", "conflict"),
    "text twice": ("text region\ntext Region", "duplicate"),
    "text that is no feature": ("text region\nfeatures age", "no-effect"),
    "overlapping sides": ("protected age privileged >= 25 unprivileged <= 25", "conflict"),
    "value on both sides": ('protected race privileged "white" unprivileged "White"', "conflict"),
    "rank as a label": ("label score favorable above median", "misplaced-clause"),
    "ordering on text": ('protected age privileged >= "25"', "wrong-type"),
    "text for a condition": ('derive old = age > 50\nprotected old privileged "yes"', "wrong-type"),
    "split sum": ("split train 70%, test 20%", "bad-split"),
    "split part twice": ("split train 70%, train 10%, test 20%", "duplicate"),
    "nothing after then": ("split train 100% then test 100%", "bad-split"),
    "empty part": ("split train 100%, test 0%", "out-of-range"),
    "too few folds": ("split 2 folds with validation", "out-of-range"),
    "nothing to split": (
        'source "loans.csv" as train\nsplit train 70%, test 30%',
        "bad-split " * 2,
    ),
    "sample size": ("sample 0.1", "out-of-range"),
    "derive cycle": ("derive a = b + 1\nderive b = c + 1\nderive c = a + 1", "cycle"),
    "derive from nothing but itself": ("derive a = a + 1", "unknown-column"),
    "derive hides a column": ("derive income = age * 2", "duplicate"),
    "filter that is a number": ("where age + 1", "wrong-type"),
    "quoted column in a sum": ('derive twice = "income" * 2', "wrong-type"),
    "quoted column in a filter": ('where "sex" == "male"', "wrong-type"),
    "quoted number": ('where age > "18"', "wrong-type"),
    "date as text": ('where age > "2024-01-31"', "wrong-type"),
    "date without quotes": ("where age > 2024-01-31", "wrong-type"),
    "date with slashes": ("where age > 31/01/2024", "wrong-type"),
    "impossible date": ('where age > date("2024-02-30")', "wrong-type"),
    "mixed branches": ('derive band = if age < 25 then "young" else 1', "wrong-type"),
    "type through derive": ("derive band = bin(age, [25])\nwhere band > 3", "wrong-type"),
    "comparison with none": ("where age != none", "wrong-type"),
    "bare word in a list": ('where region in [north, "south"]', "wrong-type"),
    "backward range": ("where age in 65..18", "out-of-range"),
    "falling edges": ("derive band = bin(age, [45, 25])", "wrong-type"),
    "unknown function": ("derive a = flor(age)", "unknown-function"),
    "argument count": ("derive a = max(age)", "wrong-type"),
    "huge number": ("where age < 1e999", "out-of-range"),
}
WHOLE = {
    "empty": ("// later\n", "missing-clause"),
    "unknown dataset": ("import std.german\naudit a on germans {}", "unknown-dataset"),
    "shipped but not imported": ("audit a on adult {}", "unknown-dataset"),
    "unknown shipped dataset": ("import std.germann\naudit a on german {}", "import"),
    "dataset twice": ("dataset a {}\ndataset a {}", "duplicate"),
    "extends cycle": ("dataset a extends b {}\ndataset b extends a {}", "cycle"),
    "bare dataset": ("dataset a {}\nexperiment e on a {}", "missing-clause " * 2),
    "column name twice": ("dataset a { columns x, y, X }", "duplicate"),
    "file without a part": (
        'dataset a {\n  source "https://example.org/a.csv"\n'
        '  source "https://example.org/b.csv" as test\n}',
        "bad-split",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_clause(case, model, diagnose):
    clauses, codes = CASES[case]
    diagnose(model(dataset=clauses), codes)


@pytest.mark.parametrize("case", WHOLE)
def test_declaration(case, diagnose):
    diagnose(*WHOLE[case])


def test_a_value_below_the_head_of_a_file_is_not_called_absent(folder, model):
    rows = ["male,refused", "female,refused"] * 2000 + ["female,approved"]
    (folder / "loans.csv").write_text("\n".join(["sex,decision", *rows]))
    assert check_text(model()).diagnostics == ()


def test_a_column_must_be_in_every_file(folder, model):
    (folder / "more.csv").write_text("sex,decision\nmale,approved\nfemale,refused\n")
    (found,) = check_text(model('source "loans.csv"\nsource "more.csv"\nweight survey')).errors
    assert found.message == "There is no column `survey` in `more.csv`."


def test_a_changed_file_is_read_again(folder, model):
    text = model("weight importance")
    assert check_text(text).errors
    data = folder / "loans.csv"
    data.write_text(data.read_text().replace("survey", "importance"))
    assert not check_text(text).errors


def test_an_unreadable_file_is_an_error(folder, model):
    (folder / "loans.csv").write_text("")
    assert [found.code for found in check_text(model()).errors] == ["unreadable"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("token", "hunter2-hunter2\n"),
        ("accounts", "hunter2:x:0:0:root:/root:/bin/bash\nbin:x:1:1:bin:/bin:/bin/false\n"),
        ("settings.env", "PASSWORD=hunter2\nUSER=me\n"),
        ("letter.txt", "Dear hunter2, thank you.\nWe have, as you know, moved.\nYours\n"),
    ],
)
def test_a_file_that_is_no_table_is_not_quoted(name, content, folder, model):
    (folder / name).write_text(content)
    found = check_text(model(f'source "{name}"')).errors
    assert found and "hunter2" not in str([one.as_record() for one in found])


def test_a_missing_file_does_not_stop_generation(model):
    assert check_text(model('source "elsewhere.csv"')).errors == []
