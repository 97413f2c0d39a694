"""The samples on public data run as they stand."""

import json

import pytest
from support import SAMPLES, fairml


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "auto",
        "data_conditions",
        "multiclass",
        "regression",
        pytest.param("compas_repairs", marks=pytest.mark.heavy),
    ],
)
def test_every_variant_finishes(name, public_data, tmp_path):
    if name == "compas_repairs":
        pytest.importorskip("xgboost")
        pytest.importorskip("lightgbm")
    result = fairml("run", SAMPLES / f"{name}.fairml", "-o", tmp_path)
    assert result.exit_code == 0, result.output
    variants = json.loads((tmp_path / "results.json").read_text("utf-8"))["variants"]
    assert {variant["status"] for variant in variants} == {"ok"}
    assert any(variant["mitigation"] for variant in variants)
