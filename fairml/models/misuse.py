"""Uses of a user's model that would turn an audit upside down, or mean nothing."""

from collections.abc import Collection, Iterable

from fairml.errors import FairMLError
from fairml.models.fitted import FittedModel
from fairml.names import fold, listed, quoted
from fairml.spec import Decisions, OneOf


def refuse_misuse(
    model: FittedModel, predictions: Iterable[Decisions], answers: Collection[str]
) -> None:
    """`answers` are the label and the columns that it is derived from."""
    start = f"The model {quoted(model.name)}"
    if read := [name for name in model.columns or () if fold(name) in map(fold, answers)]:
        raise FairMLError(
            f"{start} reads {listed(read)}, which gives the label away. Use one that does without."
        )
    for each in predictions:
        if fold(each.column) != fold(model.name) or each.favorable is None:
            continue
        names_values = isinstance(each.favorable, OneOf)
        if model.gives == "probability" and (names_values or each.lower_is_better):
            raise FairMLError(
                f"{start} gives the probability of the favourable label, whichever class it was "
                f"fitted to predict, so `favorable {each.favorable}` does not suit it. Higher is "
                f"better: write `prediction {model.name} favorable > 0.5`, or `top 30%`."
            )
        if model.gives == "class" and len(model.classes) <= 2 and not names_values:
            cause = "it has no probabilities" if model.label else "the dataset has no `label`"
            raise FairMLError(
                f"{start} gives its class, {listed(map(str, model.classes))}, since {cause}. So "
                f"`favorable {each.favorable}` does not suit it: name the favourable class instead."
            )
