"""Any text gives a model or diagnostics, and any valid model gives code that compiles."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from fairml.catalog import ANALYSES, ESTIMATORS, METRICS, MITIGATIONS
from fairml.generators.backends import all_backends
from fairml.generators.generate import generate_script
from fairml.language import check_text
from fairml.language.constants import write_name, write_text
from fairml.language.forms import FORMS
from fairml.language.rendering import render_all
from fairml.language.tokens import tokenize
from fairml.plan import plan_of, plan_text

SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
WHOLE = """import std.german
dataset d extends german {
  "About it." source "https://example.org/a.csv"(skip = 0) columns a, b, c, y, g, u, x
  derive sex = if a > 1 and b not in [1, 2] or c is missing then "male" else "female"
  derive age = max(a - 1, -b) / 2 derive band = bin(age, [1, 2.5]) where a in 1..9
  label y favorable >= 1 protected g privileged 1 unprivileged in 2..3 missing "?"
  features a, b*, band categorical b reveal g unit u sample 4 balanced
  split train 60% then validation 50%, test 50% stratified
}
dataset later extends d { split 5 folds with validation }
experiment e on d {
  protect sex * g classifier DecisionTreeClassifier(max_depth = sweep 1..3, max_features = 0.5)
  classifier my.Own(x = [1, [a]]) prepare Resample(alpha = sweep [0, 1]) mitigation auto
  mitigation LocalMassaging(within = c) then ThresholdOptimizer(constraint = equalized_odds)
  metrics accuracy(within = c) require disparate_impact in 0.8..1.25 with confidence
  threshold max f1 over 0.1..0.9 count 5 shared select closest accuracy, disparate_impact
  scale minmax seed 1 repeat 2 analyze SubgroupScan(over = [a, b]) test on later
}
audit a on d {
  controls a prediction x favorable top 30% ignore groups below 2% require accuracy >= 0.5
}
dataset more {
  source "loans.csv" source "people.csv" join on id missing 0 in age model prod text region
  label age out of income protected tribe probabilities(a = score, b = survey) privileged "a"
}
audit b on more {
  prediction prod favorable >= 60% prediction grade favorable "a" among faith != "other"
  over month(id) about tool = "T" require disparate_impact >= baseline * 0.9 - 1%
}
"""
TOKENS = [token.text for token in tokenize(WHOLE)]
ODD = [
    "0",
    "-1",
    "1e999",
    "9" * 400,
    "0.0",
    '""',
    '"\\',
    "`",
    "none",
    "true",
    "[]",
    "*",
    "\0",
    "/*",
]
WORDS = st.sampled_from(sorted({*TOKENS, *FORMS, *FORMS.values(), *ODD}))


def survives(text):
    checked = check_text(text)
    assert checked.model or checked.errors
    for diagnostic in checked.diagnostics:
        span = diagnostic.span
        assert 0 <= span.start <= span.end <= len(span.document.text) and diagnostic.fix
        json.dumps(diagnostic.as_record())
    render_all(checked.diagnostics)
    if not checked.errors:
        plan_of(checked)


def test_the_model_that_is_mutated_is_valid(folder):
    assert check_text(WHOLE).diagnostics == ()


@settings(SEEDED, max_examples=150)
@given(st.text() | st.lists(WORDS | st.just("\n"), max_size=30).map(" ".join))
def test_any_text(folder, text):
    survives(text)
    survives(f"dataset d {{\n{text}\n}}\naudit a on d {{\n{text}\n}}")


@settings(SEEDED, max_examples=100)
@given(st.randoms(use_true_random=False), st.lists(WORDS, min_size=1, max_size=3))
def test_a_model_with_words_changed(folder, random, words):
    text = WHOLE
    for word in words:
        token = random.choice(tokenize(text))
        text = f"{text[: token.start]}{word}{text[token.end :]}"
    survives(text)


AWKWARD = [
    '"""',
    "{{ x }}",
    "{% raw %}",
    "\\",
    "a\nb",
    "class",
    "$x",
    "<b>",
    "=1+1",
    "x²",
    "'",
    "\x0c",
]
TEXTS = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=8)
NAMES = st.sampled_from(["d", "class", "fm", "None", "größe", "x²", "_", "main", "prepare", "A"])
COLUMNS = TEXTS.filter(str.strip).map(write_name)
NUMBERS = st.recursive(
    COLUMNS | st.sampled_from(["0", "-1.5", "1e-9"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("{}({})".format, st.sampled_from(["abs", "floor", "log", "-"]), inner)
        | st.builds("max({}, {})".format, inner, inner)
        | st.builds("(if {} > 0 then {} else none)".format, inner, inner)
    ),
    max_leaves=5,
)
CONDITIONS = st.recursive(
    st.builds("{} <= {}".format, NUMBERS, NUMBERS)
    | st.builds("{} in 1..2".format, NUMBERS)
    | st.builds("{} is not missing".format, NUMBERS)
    | st.builds('{} > date("2024-01-31")'.format, COLUMNS)
    | st.builds("{} not in [{}]".format, COLUMNS, TEXTS.map(write_text)),
    lambda inner: st.builds("not ({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner),
    max_leaves=3,
)
EXTRAS = [
    "threshold sweep [0.3, 0.6]",
    "threshold max f1 over 0.1..0.9 step 0.2 shared",
    "require disparate_impact in 0.8..1.25 with confidence",
    "select closest accuracy, disparate_impact",
    "prepare Resample(alpha = sweep 0..1 count 3)",
    "classifier my.Own(a = [1, [x]], b = none)",
    "mitigation auto",
    'prediction p favorable bottom 5 among q != "a" require f1 >= baseline - 1% over year(t)',
    'classifier SVC(class_weight = [favorable = 2]) about title = "\\"" forbid random decisions',
    "repeat 2 seed 3 scale none ignore groups below 2% forbid protected at decision",
]


def names_in(catalog):
    usable = (e for e in catalog.values() if not any(p.required for p in e.parameters))
    return st.sampled_from([entry.name for entry in usable if "binary" in entry.tasks])


@st.composite
def models(draw):
    dataset, text = draw(NAMES), lambda: write_text(draw(TEXTS))
    return f"""dataset {dataset} {{
      {text()} source "https://example.org/a.csv" missing {text()}
      label {draw(COLUMNS)} favorable {text()} protected {draw(COLUMNS)} privileged {text()}
      derive made = {draw(NUMBERS)} derive band = bin(made, [0, 1]) where {draw(CONDITIONS)}
    }}
    experiment {draw(NAMES)} on {dataset} {{
      {text()} classifier {draw(names_in(ESTIMATORS))} analyze {draw(names_in(ANALYSES))}
      mitigation Reweighing mitigation {draw(names_in(MITIGATIONS))}
      metrics {draw(names_in(METRICS))} {draw(st.sampled_from(EXTRAS))}
    }}
    audit history on {dataset} {{ {text()} prediction {draw(COLUMNS)} favorable top 30% }}"""


@pytest.mark.parametrize("backend", all_backends())
@settings(SEEDED, max_examples=25)
@given(text=models())
def test_a_valid_model_gives_code_that_compiles(backend, text):
    checked = check_text(text)
    assume(not checked.errors)
    _, script = generate_script(plan_of(checked), all_backends()[backend], Path.cwd())
    compile(script, "generated", "exec")


def test_the_longest_expressions_compile(model):
    chain = " else ".join(f"if age == {age} then {age}" for age in range(400))
    clauses = [
        f"derive a = age{' + age' * 1900}",
        f"derive b = age{' / age' * 100}",
        f"derive c = {chain} else 0",
        f"derive d = {'-(1 + 2 * ' * 15}age{')' * 15}",
        f"where age > 0{' or age > 0' * 600}",
    ]
    plan = plan_text(model("\n".join(clauses)))
    compile(generate_script(plan, all_backends()["fairlearn"], Path.cwd())[1], "generated", "exec")
