import hashlib

import pytest

from fairml.language import check_file, check_text
from fairml.plan import Criterion, plan_text
from fairml.reading import file_name

BASE = """dataset base {
  source "../loans.csv"
  label decision favorable "approved"
  derive ratio = income / age
  derive old = age > 50
  protected sex privileged "male"
  protected race
  where age > 18
  drop id
  split train 70%, test 30%
}"""


@pytest.fixture
def refined(folder):
    (folder / "common").mkdir()

    def refine(clauses, base=BASE):
        (folder / "common" / "base.fairml").write_text(base)
        text = (
            f'import "common/base.fairml" dataset d extends base {{ {clauses} }} audit a on d {{}}'
        )
        return plan_text(text).datasets[0]

    return refine


def test_a_source_is_found_from_the_file_that_names_it(refined, folder):
    (source,) = refined("").sources
    assert (source.folder / source.location).samefile(folder / "loans.csv")


def test_where_adds_named_clauses_override_and_others_replace(refined):
    dataset = refined(
        'where income > 0 derive OLD = age > 60 protected race privileged "white" drop region'
    )
    assert [condition.span.text for condition in dataset.where] == ["age > 18", "income > 0"]
    assert [e.span.text for e in dataset.derives.values()] == ["income / age", "age > 60"]
    assert [(p.column, p.privileged) for p in dataset.protected] == [
        ("sex", Criterion("in", ("male",))),
        ("race", Criterion("in", ("white",))),
    ]
    assert dataset.drop == ("region",)


def test_features_and_drop_each_win_over_an_inherited_other(refined):
    exact = refined("features id, age")
    assert (exact.features, exact.drop) == (("id", "age"), ())
    assert refined("drop age", BASE.replace("drop id", "features age, income")).features == (
        "income",
    )


def test_assigned_files_end_an_inherited_split(refined):
    sources = 'source "loans.csv" as train source "https://example.org/b.csv" as test'
    assert refined(sources).split is None


def test_a_mistake_in_an_import_is_shown_in_that_file(folder):
    (folder / "base.fairml").write_text("dataset base {\n  split train 70%\n}")
    (found,) = check_text('import "base.fairml"').diagnostics
    assert (found.span.document.path.name, found.span.position) == ("base.fairml", (2, 9))


def test_a_file_that_is_imported_twice_counts_once(folder):
    (folder / "a.fairml").write_text("import std.german")
    text = 'import "a.fairml" import "./a.fairml" import std.german audit x on german {}'
    assert check_text(text).diagnostics == ()


def test_an_import_cycle_is_named(folder):
    for name, following in ("ab", "bc", "cb"):
        (folder / f"{name}.fairml").write_text(f'import "{following}.fairml"')
    (found,) = check_file("a.fairml").diagnostics
    assert found.message.endswith("b.fairml → c.fairml → b.fairml.")


@pytest.mark.parametrize("path", ["absent.fairml", ".", "a\0b", "x" * 300])
def test_an_import_that_cannot_be_read_is_the_only_error(path, folder):
    found = check_text(f'import "{path}" audit a on imported {{}}').diagnostics
    assert [diagnostic.code for diagnostic in found] == ["import"]


@pytest.mark.parametrize(("name", "rows"), [("german", 1000), ("adult", 48842), ("compas", 6172)])
def test_a_shipped_dataset_matches_its_published_file(name, rows, public_data, tmp_path):
    from support import run_model

    text = f"import std.{name} audit a on {name} {{}}"
    for source in plan_text(text).datasets[0].sources:
        content = (public_data / file_name(source.location)).read_bytes()
        assert hashlib.sha256(content).hexdigest() == source.options["sha256"]
    groups = run_model(text, tmp_path)["groups"]
    assert sum(group["rows"] for group in groups if group["attribute"] == "sex") == rows
