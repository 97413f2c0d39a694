import runpy

import pytest
from click.testing import CliRunner
from support import ROOT

from fairml.catalog import ANALYSES, ESTIMATORS, METRICS, MITIGATIONS
from fairml.cli.main import main

NAMES = [*MITIGATIONS, *ESTIMATORS, *ANALYSES, *METRICS]


def listed(*arguments, status=0):
    result = CliRunner().invoke(main, ["list", *arguments])
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


def test_the_overview_names_everything_and_marks_what_one_backend_has():
    output = listed()
    assert set(NAMES) <= set(output.replace(",", "").split())
    assert "ThresholdOptimizer (Fairlearn)" in output
    assert "RejectOption (AIF360)" in output
    assert "Reweighing (" not in output


def test_a_part_has_its_own_entries_with_their_help():
    output = listed("Regressors")
    assert "LinearRegression Ordinary least squares." in output
    assert "LogisticRegression" not in output


def test_every_entry_shows_each_parameter():
    for name, entry in (MITIGATIONS | ESTIMATORS | ANALYSES | METRICS).items():
        output = listed(name)
        assert all(f" {parameter.name} = " in output for parameter in entry.parameters), name


def test_an_entry_gives_defaults_ranges_and_each_backends_limits():
    output = listed("exponentiatedgradient")
    assert "ratio_bound = none" in output
    assert "Takes a number > 0 and <= 1, none." in output
    assert "On AIF360 Fairlearn's ExponentiatedGradient; binary labels only" in output
    assert "hidden_layer_sizes = [100]" in listed("MLPClassifier")


@pytest.mark.parametrize(
    ("name", "advice"), [("Reweighting", "Did you mean Reweighing?"), ("[/x]", "Try mitigations")]
)
def test_an_unknown_name_is_a_fault(name, advice):
    assert advice in listed(name, status=2)


def test_the_reference_pages_are_current():
    pages = runpy.run_path(str(ROOT / "tools" / "reference.py"))["pages"]()
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "Run: python tools/reference.py"
