"""One split of an experiment's data, encoded and ready to fit on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from fairml.data import Data, Encoder, split
from fairml.data.values import plain
from fairml.engine.test_on import split_name, unseen
from fairml.errors import FairMLError
from fairml.fits.fitting import FitInputs
from fairml.measure import entry_of, needs_features
from fairml.rows import Array, Rows
from fairml.spec import ByLabel, Experiment, Sweep
from fairml.steps.settings import LabelCodes

PARTS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Part:
    """The train, validation or test rows, or those of a dataset of `test on`."""

    data: Data
    positions: Array
    rows: Rows

    @cached_property
    def labelled(self) -> Array:
        return self.data.labelled[self.positions]

    @cached_property
    def labelled_rows(self) -> Rows:
        return self.rows if self.labelled.all() else self.rows.take(self.labelled)


@dataclass(frozen=True, eq=False)
class Round:
    index: int
    seed: int
    data: Data
    encoder: Encoder
    # By the name of the split.
    parts: Mapping[str, Part]
    inputs: FitInputs

    @property
    def test_set(self) -> int:
        """Equal for rounds that are judged on the same rows."""
        held_out = [name for name in ("test", *self.inputs.to_predict) if name in self.parts]
        return hash(np.sort(self.parts[[*held_out, "train"][0]].positions).tobytes())


def trains(experiment: Experiment) -> bool:
    """Whether anything is learnt from the features. Post-processors of a `prediction` are not."""
    staged = (step.stage for step in experiment.steps)
    return not experiment.predictions or any(s not in ("post", "analysis") for s in staged)


def reads_features(experiment: Experiment) -> bool:
    """Whether a metric does."""
    repairs = any(entry_of(metric).needs_repair for metric in experiment.metrics)
    return repairs or needs_features(experiment)


def rounds(
    experiment: Experiment, data: Data, further: Sequence[Data], cache: bool, start: int = 0
) -> Iterator[Round]:
    """A round for each repeat and each fold, from the one numbered `start`."""
    splits = (
        (seed, parts)
        for seed in range(experiment.seed, experiment.seed + experiment.repeat)
        for parts in split(data, seed, experiment.protect, experiment.ignore_below)
    )
    for index, (seed, positions) in islice(enumerate(splits), start, None):
        if "train" not in positions and trains(experiment):
            raise FairMLError(f"{experiment.name} trains a model, but its split has no train part.")
        places = {name: (data, positions[name]) for name in PARTS if name in positions}
        # With nothing to train, the first part stands in for the training rows.
        first = next(iter(places))
        encoder = Encoder.fit(
            data,
            positions[first],
            experiment.protect,
            experiment.scale,
            seed,
            intersect=bool(experiment.mitigations or experiment.prepare),
            reads=[str(data.column(each.column).name) for each in experiment.predictions],
            cache=cache,
        )
        learnt = [positions[name] for name in places if name != "test"] or [np.zeros(0, np.intp)]
        for other in further:
            places[split_name(other)] = other, unseen(other, data, np.concatenate(learnt))
        parts = {name: Part(*place, encoder.rows(*place)) for name, place in places.items()}
        yield Round(index, seed, data, encoder, parts, _inputs(experiment, parts[first], parts))


def _inputs(experiment: Experiment, train: Part, parts: Mapping[str, Part]) -> FitInputs:
    validation, unlabelled = parts.get("validation"), None
    if validation and not validation.labelled.all():
        unlabelled = validation.rows.take(~validation.labelled).with_labels(None)
    return FitInputs(
        train=train.labelled_rows,
        validation=validation.labelled_rows if validation else None,
        to_predict={
            name: part.rows.with_labels(None).with_weights(None)
            for name, part in parts.items()
            if name != "train"
        },
        keep_repaired_features=reads_features(experiment),
        unlabelled=unlabelled,
        group_columns=sorted(train.data.group_columns),
        label_codes=_label_codes(experiment, train.data),
    )


def _label_codes(experiment: Experiment, data: Data) -> LabelCodes:
    """The code of each value of the label, where a classifier has a setting by label."""
    arguments = [value for step in experiment.classifiers for value in step.arguments.values()]
    settings = [
        v for each in arguments for v in (each.values if isinstance(each, Sweep) else [each])
    ]
    label = data.dataset.label
    if label is None or data.label is None or not any(isinstance(v, ByLabel) for v in settings):
        return {}
    column = data.column(label.column)
    firsts = np.flatnonzero(~column.duplicated().to_numpy() & data.labelled)
    codes = {plain(column.iloc[row]): int(data.label[row]) for row in firsts}
    return {"favorable": 1, "unfavorable": 0} | codes if data.task == "binary" else codes
