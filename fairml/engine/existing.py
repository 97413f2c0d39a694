"""An experiment's `prediction` clauses, as steps that its variants can end in."""

from collections.abc import Iterator

from fairml.data import Data
from fairml.engine.decisions import fixed_test, read_decisions
from fairml.engine.misreadings import refuse_misread_rows
from fairml.engine.rules import prediction_name
from fairml.errors import FairMLError
from fairml.fits.variants import Existing
from fairml.spec import Compare, Experiment, Step
from fairml.steps.existing import ExistingPrediction, UsePrediction


def judged_rows(experiment: Experiment, data: Data) -> Data:
    """The rows that `among` leaves. Variants are compared, so they all get the same."""
    stages = {
        each.among.text if each.among else None: each.among for each in experiment.predictions
    }
    if len(stages) > 1:
        raise FairMLError(
            f"The predictions of {experiment.name} differ in `among`, and variants must be "
            "compared on the same rows. Give each stage a study of its own."
        )
    among = next(iter(stages.values()), None)
    return data.take(data.satisfies(among)) if among else data


def existing_steps(experiment: Experiment, data: Data) -> Iterator[Existing]:
    for decisions in experiment.predictions:
        # This also refuses a column with gaps, or with values that the test cannot read.
        read, cutoff = read_decisions(decisions, data)
        refuse_misread_rows(decisions, read, data)
        column = data.column(decisions.column)
        classes = data.classes if data.task == "multiclass" else ()
        test = fixed_test(decisions, cutoff)
        prediction = ExistingPrediction(str(column.name), test, classes)
        scored = isinstance(test, Compare)
        in_points = scored and not column.between(0, 1).all()
        name = prediction_name(experiment, decisions)
        yield Existing(
            decisions,
            in_use=Step(name, UsePrediction(prediction), "own"),
            inner=Step(name, UsePrediction(prediction, calibrate=in_points), "own"),
            scored=scored,
            needs_group=data.needs_group(decisions.column),
            cutoff=test.value if isinstance(test, Compare) else None,
        )
