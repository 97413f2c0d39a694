"""Finds every mistake in a parsed model. One mistake hides no other, and is reported once."""

from fairml.language import limits
from fairml.language.diagnostics import Diagnostics
from fairml.language.facts import Facts
from fairml.language.imports import KnownDatasets
from fairml.language.model import Dataset, Model
from fairml.language.validators.blocks import check_block, check_study_names
from fairml.language.validators.columns import Columns
from fairml.language.validators.datasets import (
    check_dataset,
    check_dataset_clauses,
)
from fairml.language.validators.metrics import check_metrics
from fairml.language.validators.predictions import check_predictions
from fairml.language.validators.steps import check_steps
from fairml.language.validators.studies import check_study
from fairml.language.validators.variants import check_variants


def validate(model: Model, datasets: KnownDatasets, diagnostics: Diagnostics) -> None:
    if not (model.imports or model.datasets or model.studies):
        fix = "Start with `dataset NAME { ... }`, or let `fairml init DATA` write a model."
        diagnostics.error("missing-clause", model.span._replace(end=0), "The model is empty.", fix)
    if excess := model.studies[limits.STUDIES :]:
        message = f"A model can have at most {limits.STUDIES} studies."
        diagnostics.error("limit", excess[0].name.span, message, "Move some to another file.")
        return
    for dataset in dict.fromkeys([*datasets.declared.values(), *model.datasets]):
        check_block(dataset, diagnostics)
        check_dataset_clauses(dataset, diagnostics)
    columns = {}
    for dataset in _datasets_in_use(model, datasets):
        columns[dataset] = Columns(dataset, diagnostics)
        check_dataset(dataset, columns[dataset], diagnostics)
    check_study_names(model.studies, diagnostics)
    for study in model.studies:
        unknown = Dataset(study.dataset.span, study.dataset, (), complete=False, base=None)
        facts = Facts(study, datasets.find(study.dataset) or unknown)
        known_columns = columns.get(facts.dataset) or Columns(unknown, diagnostics)
        check_block(study, diagnostics)
        check_study(facts, datasets, known_columns, diagnostics)
        check_predictions(facts, known_columns, diagnostics)
        check_steps(facts, known_columns, diagnostics)
        check_variants(facts, diagnostics)
        check_metrics(facts, known_columns, diagnostics)


def _datasets_in_use(model: Model, datasets: KnownDatasets) -> list[Dataset]:
    """A dataset that only serves as a base may lack what the others add, so it is not judged."""
    bases = {dataset.base.text for dataset in model.datasets if dataset.base}
    named = [name for study in model.studies for name in (study.dataset, *study.names("test"))]
    named += [dataset.name for dataset in model.datasets if dataset.name.text not in bases]
    found = dict.fromkeys(map(datasets.find, named))
    return [dataset for dataset in found if dataset]
