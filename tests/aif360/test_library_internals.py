"""A library that renames what an adapter overrides must cause an error, not other results."""

import pytest
from aif360.algorithms.inprocessing.celisMeta.General import General
from fairlearn.postprocessing import ThresholdOptimizer
from support import fit_method, planted_rows

from fairml.errors import FairMLError


def test_a_renamed_method_is_an_error(monkeypatch):
    monkeypatch.delattr(General, "prob")
    with pytest.raises(FairMLError, match="has no `prob`"):
        fit_method("aif360", "MetaFairClassifier", *planted_rows(600)[:2])


def test_a_renamed_field_of_a_rule_is_an_error(monkeypatch):
    fit = ThresholdOptimizer.fit

    def renaming(self, *arguments, **options):
        fit(self, *arguments, **options)
        for rule in self.interpolated_thresholder_.interpolation_dict.values():
            rule["p_skip"] = rule.pop("p_ignore")
        return self

    monkeypatch.setattr(ThresholdOptimizer, "fit", renaming)
    with pytest.raises(FairMLError, match="`p_skip`"):
        fit_method("fairlearn", "EqualizedOdds", *planted_rows(600)[:2])
