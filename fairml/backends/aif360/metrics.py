"""A tally as the two datasets that AIF360's ClassificationMetric compares."""

from aif360.datasets import BinaryLabelDataset

from fairml.measure import WeightedRows

from .datasets import binary_dataset


def labelled_and_decided(tally: WeightedRows) -> tuple[BinaryLabelDataset, BinaryLabelDataset]:
    return (
        binary_dataset(tally.side, tally.label, tally.weight),
        binary_dataset(tally.side, tally.decision, tally.weight, tally.score),
    )
