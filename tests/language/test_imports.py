import hashlib

import pytest

from fairml import spec
from fairml.language import check_file, check_text
from fairml.plan import plan_text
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
    assert source.location.samefile(folder / "loans.csv")


def test_where_adds_named_clauses_override_and_others_replace(refined):
    dataset = refined(
        'where income > 0 derive OLD = age > 60 protected race privileged "white" drop region'
    )
    assert [condition.span.text for condition in dataset.keep.conditions] == [
        "age > 18",
        "income > 0",
    ]
    assert [e.span.text for e in dataset.prepare.columns.values()] == ["income / age", "age > 60"]
    assert [(p.column, p.privileged) for p in dataset.protected] == [
        ("sex", spec.OneOf("male")),
        ("race", spec.OneOf("white")),
    ]
    assert (dataset.drop, dataset.withheld) == (("region",), ("id",))


@pytest.mark.parametrize(
    ("base", "clauses", "withheld"),
    [
        ("", "", ""),
        ("", "label grade multiclass", "decision"),
        ("weight survey derive double = survey * 2", "weight score", "survey double"),
        ("unit income frequency score", "unit grade frequency survey", "income score ratio"),
        ("derive rich = score > 0 protected rich", "derive rich = survey > 1", "score"),
        ("", "features i*", "id"),
        ("", "reveal id", "id"),
    ],
)
def test_what_the_base_withholds_stays_withheld(base, clauses, withheld, refined):
    assert set(refined(clauses, BASE.replace("}", f"{base} }}")).withheld) == set(withheld.split())


def test_markers_and_joins_add_to_the_inherited_ones(refined):
    joined = 'source "people.csv" join on id missing 0 in age'
    dataset = refined(joined, BASE.replace("}", 'missing "?" missing 9 in age }'))
    assert [source.location.name for source in dataset.sources] == ["loans.csv", "people.csv"]
    assert (dataset.missing, dataset.missing_in) == (("?",), {"age": ("9", "0")})


def test_features_and_drop_each_win_over_an_inherited_other(refined):
    exact = refined("features id, age")
    assert (exact.features, exact.drop) == (("id", "age"), ())
    assert refined("drop age", BASE.replace("drop id", "features age, income")).features == (
        "income",
    )


def test_assigned_files_end_an_inherited_split(refined):
    sources = 'source "loans.csv" as train source "https://example.org/b.csv" as test'
    assert refined(sources).split == spec.Dataset(name="d").split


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
        assert hashlib.sha256(content).hexdigest() == source.sha256
    groups = run_model(text, tmp_path)["groups"]
    assert sum(group["rows"] for group in groups if group["attribute"] == "sex") == rows
