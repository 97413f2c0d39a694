"""One split of an experiment's data, encoded and ready to fit on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairml.data import Data, Encoder, split
from fairml.engine.test_on import split_name, unseen
from fairml.fits.fitting import Inputs
from fairml.measure import needs_features
from fairml.measure.request import entry_of
from fairml.rows import Array, Rows
from fairml.spec.study import Experiment


@dataclass(frozen=True, eq=False)
class Part:
    data: Data
    positions: Array
    rows: Rows


@dataclass(frozen=True, eq=False)
class Round:
    index: int
    seed: int
    encoder: Encoder
    train: Part
    # Validation, test and each dataset of `test on`, by the name of the split.
    held_out: Mapping[str, Part]
    inputs: Inputs

    @property
    def test_set(self) -> int:
        """Equal for rounds that are judged on the same rows."""
        part = self.held_out.get("test") or next(iter(self.held_out.values()), self.train)
        return hash(np.sort(part.positions).tobytes())


def rounds(experiment: Experiment, data: Data, further: Sequence[Data]) -> Iterator[Round]:
    """A round for each repeat and each fold."""
    splits = (
        (seed, parts)
        for seed in range(experiment.seed, experiment.seed + experiment.repeat)
        for parts in split(data, seed, experiment.protect, experiment.ignore_below)
    )
    reads_features = needs_features(experiment) or any(
        entry_of(metric).needs_repair for metric in experiment.metrics
    )
    for index, (seed, parts) in enumerate(splits):
        encoder = Encoder.fit(data, parts["train"], experiment.protect[0], experiment.scale, seed)
        present = [name for name in ("train", "validation", "test") if name in parts]
        places: dict[str, tuple[Data, Array]] = {name: (data, parts[name]) for name in present}
        learnt = np.concatenate([parts[name] for name in present if name != "test"])
        places |= {split_name(other): (other, unseen(other, data, learnt)) for other in further}
        held_out = {name: Part(*place, encoder.rows(*place)) for name, place in places.items()}
        train, validation = held_out.pop("train"), held_out.get("validation")
        to_predict = {
            name: part.rows.with_labels(None).with_weights(None) for name, part in held_out.items()
        }
        labelled = validation.rows if validation else None
        inputs = Inputs(train.rows, labelled, to_predict, reads_features)
        yield Round(index, seed, encoder, train, held_out, inputs)
