import pytest

from fairml.language import check_file, check_text, limits
from fairml.plan import plan_text

TREE = "classifier DecisionTreeClassifier"
OVER = limits.NESTING + 1
TOO_MUCH = {
    "brackets": ("derive x = " + "abs(" * OVER + "age" + ")" * OVER, ""),
    "open brackets": ("where " + "(" * 50_000, ""),
    "lists": ("", f"classifier my.Scorer(x = {'[' * OVER}{']' * OVER})"),
    "ifs": ("derive x = " + "if id > 1 then " * OVER + "1" + " else 0" * OVER, ""),
    "thousands of ifs": ("derive x = " + "if id > 1 then " * 3000 + "1" + " else 0" * 3000, ""),
    "terms": ("derive x = age" + "+1" * limits.EXPRESSION_PARTS, ""),
    "divisions": ("derive x = age" + "/age" * (limits.DIVISIONS + 1), ""),
    "clauses": ("drop id\n" * limits.CLAUSES, ""),
    "patterns": ("drop i*" + ", i*" * limits.PATTERNS, ""),
    "sweep": ("", f"{TREE}(max_depth = sweep 1..1000000000000)"),
    "tiny step": ("", "classifier SVC(C = sweep 1..1e300 step 1e-300)"),
    "search": ("", f"{TREE} threshold max f1 over 0..1 count 99999999"),
    "variants": ("", f"{TREE}(max_depth = sweep 1..100, min_samples_leaf = sweep 1..100)"),
    "characters": ("// " + "x" * limits.MODEL_CHARACTERS, ""),
}


def codes(checked):
    return [diagnostic.code for diagnostic in checked.diagnostics]


@pytest.mark.parametrize("case", TOO_MUCH)
def test_past_a_limit(case, model):
    assert codes(check_text(model(*TOO_MUCH[case]))) == ["limit"]


def test_at_the_limits(model):
    deep = "abs(" * limits.NESTING + "age" + ")" * limits.NESTING
    chain = " else ".join(f"if age == {age} then {age * 2}" for age in range(300))
    sweeps = f"{TREE}(max_depth = sweep 1..40, min_samples_leaf = sweep 1..50)"
    dataset = f"derive a = {deep}\nderive b = age{' + age' * 900}\nderive c = {chain} else 0"
    derives = plan_text(model(dataset, sweeps)).datasets[0].prepare.columns
    assert (len(derives["b"].operands), len(derives["c"].branches)) == (901, 300)


def test_import_depth(folder):
    for depth in range(limits.IMPORT_DEPTH + 1):
        (folder / f"{depth}.fairml").write_text(f'import "{depth + 1}.fairml"')
    (folder / f"{limits.IMPORT_DEPTH + 1}.fairml").write_text("dataset d {}")
    assert codes(check_file("1.fairml")) == []
    assert codes(check_file("0.fairml")) == ["limit"]


def test_imports_count_towards_the_size(folder):
    half = "// " + "x" * (limits.MODEL_CHARACTERS // 2)
    (folder / "a.fairml").write_text(half)
    assert codes(check_text(f'import "a.fairml" {half}')) == ["limit"]


def test_a_long_line_of_extends():
    line = (f"dataset d{n + 1} extends d{n} {{}}" for n in range(limits.EXTENDS_DEPTH + 1))
    assert codes(check_text("dataset d0 {}" + "\n".join(line))) == ["limit"]


def test_inherited_text_is_bounded():
    base = f'dataset base {{ "{"x" * 50_000}" }}'
    heirs = "".join(f"dataset d{n} extends base {{}}" for n in range(7))
    assert codes(check_text(base + heirs)) == ["limit"]


def test_too_many_studies(model):
    more = "".join(f"audit a{n} on loans {{}}\n" for n in range(limits.STUDIES))
    assert codes(check_text(model() + more)) == ["limit"]


def test_a_flood_of_mistakes_is_cut_off(model):
    found = check_text(model("drop " + ", ".join(f"x{n}" for n in range(1000)))).diagnostics
    assert len(found) == limits.DIAGNOSTICS


@pytest.mark.parametrize(
    "name", ["../up", "a/b", "a\\b", "a.b", "`..`", '"/tmp/x"', "NUL", "x" * 65]
)
def test_a_study_name_cannot_steer_a_path(name, model):
    assert check_text(model().replace("experiment study", f"experiment {name}")).errors


def test_study_names_must_differ_in_more_than_letter_case(model):
    assert codes(check_text(model() + "audit STUDY on loans {}")) == ["duplicate"]
