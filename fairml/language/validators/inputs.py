"""Checks that the caller gives what the model leaves to it, and nothing else."""

from collections.abc import Collection

from fairml.language.dataset_facts import models_of
from fairml.language.diagnostics import Diagnostics
from fairml.language.forms import FORMS
from fairml.language.imports import KnownDatasets
from fairml.language.model import Model
from fairml.language.wording import as_code, listed
from fairml.names import fold


def check_inputs(
    model: Model,
    datasets: KnownDatasets,
    models: Collection[str],
    complete: bool,
    diagnostics: Diagnostics,
) -> None:
    used = (name for study in model.studies for name in (study.dataset, *study.names("test")))
    in_use = [dataset for dataset in dict.fromkeys(map(datasets.find, used)) if dataset]
    declared = {
        key: one for each in datasets.merged.values() for key, one in models_of(each).items()
    }
    for name in models:
        if fold(name) not in declared:
            message = f"A fitted model is given as {as_code(name)}, but no dataset declares it."
            known = [clause.column.text for clause in declared.values()]
            fix = f"Call it {listed(known, 'or')}, or add" if known else "Add"
            fix += f" `model {name}` to the dataset"
            diagnostics.error("unknown-name", model.span._replace(end=0), message, f"{fix}.")
    for dataset in in_use if complete else ():
        name = dataset.name.text
        if dataset.complete and not dataset.row_sources:
            message = f"The dataset {as_code(name)} has no `source` clause, and no data is given."
            fix = (
                f"Add one, like `{FORMS['source']}`, or pass `--data {name}=FILE`, "
                f'or `data={{"{name}": table}}` in Python.'
            )
            diagnostics.error("missing-clause", dataset.name.span, message, fix)
        for key, clause in models_of(dataset).items():
            if not clause.path and key not in map(fold, models):
                column = clause.column.text
                message = f"The model {as_code(column)} has no file, and none is given."
                fix = f'Add `from "FILE"`, or pass `models={{"{column}": fitted}}` in Python.'
                diagnostics.error("missing-clause", clause.span, message, fix)
