"""The fields that say which variant and round a record is about."""

from typing import TypedDict


class VariantKeys(TypedDict):
    """Labels for people and for joining tables. Their structure is in `VariantRecord`."""

    study: str
    variant: str
    classifier: str | None
    mitigation: str | None
    prepare: str | None
    threshold: str | None


class Keys(VariantKeys):
    repeat: int


def keys_of(record: Keys) -> Keys:
    return Keys(**variant_keys_of(record), repeat=record["repeat"])


def variant_keys_of(record: VariantKeys) -> VariantKeys:
    return VariantKeys(
        study=record["study"],
        variant=record["variant"],
        classifier=record["classifier"],
        mitigation=record["mitigation"],
        prepare=record["prepare"],
        threshold=record["threshold"],
    )
