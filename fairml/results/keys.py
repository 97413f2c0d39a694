"""The fields that say which variant, round and split a record is about."""

from typing import TypedDict


class Keys(TypedDict):
    """Labels for people and for joining tables. Their structure is in `VariantRecord`."""

    study: str
    variant: str
    classifier: str | None
    mitigation: str | None
    prepare: str | None
    threshold: str | None
    repeat: int


class SplitKeys(Keys):
    # The `name` of one of the study's `splits`.
    split: str


KEYS = tuple(Keys.__annotations__)


def keys_of(record: Keys) -> Keys:
    return Keys(
        study=record["study"],
        variant=record["variant"],
        classifier=record["classifier"],
        mitigation=record["mitigation"],
        prepare=record["prepare"],
        threshold=record["threshold"],
        repeat=record["repeat"],
    )
