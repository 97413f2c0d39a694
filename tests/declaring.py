"""A plan's studies with working datasets, but without their steps, for tests of the data."""

from dataclasses import replace

from fairml.generators.datasets import dataset_code
from fairml.generators.expressions import ExpressionWriter
from fairml.spec import Experiment


def declared_studies(plan):
    folder = plan.path.resolve().parent
    namespace = {"HERE": folder}

    def declared(dataset):
        exec(dataset_code(dataset, "D", dataset.name, relative_to=folder), namespace)
        return namespace["D"]

    def staged(decisions):
        if not (among := decisions.among):
            return decisions
        keep = eval(f"lambda table: {ExpressionWriter().all_of(among.keep.conditions)}", namespace)
        return replace(decisions, among=replace(among, keep=keep))

    for study in plan.studies:
        changes = {
            "dataset": declared(study.dataset),
            "predictions": list(map(staged, study.predictions)),
        }
        if isinstance(study, Experiment):
            changes["test_on"] = list(map(declared, study.test_on))
        yield replace(study, **changes)
