"""Which columns may be features, and which must be read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from fairml.data.lineage import (
    ancestors,
    descendants,
    linked_columns,
    made_from,
    sole_sources,
)
from fairml.errors import FairMLError
from fairml.names import fold, is_pattern, names_identifier, quoted, select, suggestion
from fairml.spec.dataset import Dataset

_INHERITED = "a dataset that this one extends withholds it"


@dataclass(frozen=True)
class Roles:
    """Every name is spelt as the model spells it, or else as the header does."""

    # The columns that clauses and the study name for a purpose other than as features.
    named: tuple[str, ...]
    features: tuple[str, ...]
    # The features that the model asks for by name.
    listed: frozenset[str]
    categorical: frozenset[str]
    # Columns that are no features and tell rows apart.
    identifiers: tuple[str, ...]
    # The label, and whatever it is derived from or into.
    answers: frozenset[str]
    # The columns of the tables.
    header: tuple[str, ...]
    # Why each column that has another role is no feature.
    withheld: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        header: Sequence[str],
        asked: Sequence[str],
        *,
        features: bool,
        identifiers: bool = False,
        predictions: Sequence[str] = (),
    ) -> Self:
        estimates = [name for one in dataset.protected for name in one.probabilities.values()]
        protected = [one.column for one in dataset.protected]
        named = [*_label(dataset), *protected, *estimates, *_counting(dataset), *asked]
        spelling = _spelling(dataset, named)
        own = list(dict.fromkeys(spelling.setdefault(fold(name), name) for name in header))
        every = list(dict.fromkeys([*own, *made_from(dataset)]))

        def chosen(patterns: Iterable[str]) -> list[str]:
            return list(dict.fromkeys(c for p in patterns for c in _matching(dataset, p, every)))

        answers = linked_columns(dataset, _label(dataset))
        outputs = _outputs(dataset, [spelling[fold(name)] for name in predictions])
        reasons = _reasons(dataset, answers, outputs, every)
        picked, listed = [], []
        if features:
            exact = [name for name in dataset.features or () if not is_pattern(name) or name in own]
            listed = [n for n in chosen([*exact, *dataset.reveal]) if n not in outputs]
            _refuse_answers(listed, answers - set(protected))
            barred = {*reasons, *chosen(dataset.drop)}
            offered = every if dataset.features is None else chosen(dataset.features)
            allowed = (name for name in offered if name in listed or name not in barred)
            picked = list(dict.fromkeys([*allowed, *listed]))
        used = {*picked, *named, *(name for name, why in reasons.items() if why != _INHERITED)}
        others = (name for name in own if name not in used)
        return cls(
            named=tuple(dict.fromkeys(spelling[fold(name)] for name in named)),
            features=tuple(picked),
            listed=frozenset(listed),
            categorical=frozenset(chosen(dataset.categorical)),
            identifiers=tuple(filter(names_identifier, others)) if identifiers else (),
            answers=frozenset(answers),
            header=tuple(own),
            withheld={n: reasons[n] for n in every if n in reasons and n not in picked},
        )


def _label(dataset: Dataset) -> list[str]:
    label = dataset.label
    return [name for name in (label.column, label.out_of) if name] if label else []


def _counting(dataset: Dataset) -> list[str]:
    return [name for name in (dataset.weight, dataset.frequency, dataset.unit) if name]


def _spelling(dataset: Dataset, named: Sequence[str]) -> dict[str, str]:
    """The model's first spelling of each column that it mentions, by folded name."""
    reads = [name for inputs in dataset.derived.values() for name in inputs]
    lists = [*(dataset.features or ()), *dataset.drop, *dataset.categorical, *dataset.reveal]
    declared = [*(text.column for text in dataset.texts), *(one.name for one in dataset.models)]
    spoken = [*named, *dataset.derived, *reads, *dataset.filtered_on, *declared]
    spoken += [name for name in lists if not is_pattern(name)]
    return {fold(name): name for name in reversed(spoken)}


def _outputs(dataset: Dataset, predictions: Sequence[str]) -> set[str]:
    """Predictions and models' outputs. No clause makes a feature of these."""
    return {*predictions, *(model.name for model in dataset.models)}


def _reasons(
    dataset: Dataset, answers: set[str], outputs: set[str], every: Sequence[str]
) -> dict[str, str]:
    """Why a column is no feature by default. A later reason replaces an earlier one."""
    counting = _counting(dataset)
    restated = (name for output in outputs for name in sole_sources(dataset, output))
    by_reason = {
        _INHERITED: {name for pattern in dataset.withheld for name in select(pattern, every)},
        "it is a prediction, or is linked to one": descendants(dataset, restated),
        "it weighs or counts rows, or tells their unit": (
            ancestors(dataset, counting) | descendants(dataset, counting)
        ),
        "it is protected, or is linked to a protected column": linked_columns(
            dataset, (one.column for one in dataset.protected)
        ),
        "it is the label, or is linked to it": answers,
    }
    return {name: reason for reason, names in by_reason.items() for name in names}


def _matching(dataset: Dataset, pattern: str, names: Sequence[str]) -> list[str]:
    found = [pattern] if pattern in names else select(pattern, names)
    if not found:
        raise FairMLError(
            f"The dataset {quoted(dataset.name)} has no column {quoted(pattern)}. "
            + suggestion(pattern, names)
            + " One that `prepare` makes must be listed in `derived`." * bool(dataset.prepare)
        )
    return found


def _refuse_answers(listed: Sequence[str], answers: set[str]) -> None:
    for name in listed:
        if name in answers:
            raise FairMLError(
                f"{quoted(name)} cannot be a feature: it is the label, or gives the label away "
                "through `derive`."
            )
