"""An experiment's classifiers, chains and sweeps, expanded into variants."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

from fairml.catalog import MITIGATIONS
from fairml.results import Call, Keys, Steps, call_of
from fairml.spec.clauses import Sweep, spell_call
from fairml.spec.dataset import Folds
from fairml.spec.study import Decisions, Experiment, Step

Chain = tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class Existing:
    """A `prediction` of an experiment."""

    decisions: Decisions
    # The decisions as they are made today, and the step that a post-processor or threshold wraps.
    in_use: Step
    inner: Step
    scored: bool
    needs_group: bool
    # In the column's own units.
    cutoff: float | None


@dataclass(frozen=True, eq=False)
class Variant:
    """One thing to fit. Its steps hold single values; `written` holds them with their sweeps."""

    prepare: Chain
    chain: Chain
    # None where the chain has a method that is its own classifier, or only repairs the data.
    classifier: Step | None
    written: "Variant | None" = None
    # Set where `classifier` is one of its two steps.
    existing: Existing | None = None

    @property
    def steps(self) -> Chain:
        """The steps as they nest. Post-processors wrap the rest, so they share its fit."""
        after = [step for step in self.chain if step.stage == "post"]
        before = [step for step in self.chain if step.stage != "post"]
        last = [self.classifier] if self.classifier else []
        return (*reversed(after), *self.prepare, *before, *last)

    @property
    def predicting_step(self) -> Step | None:
        return self.classifier or next((s for s in self.chain if s.stage == "own"), None)

    @property
    def supported(self) -> bool:
        return all(step.function for step in self.steps)

    @property
    def is_in_use(self) -> bool:
        """Whether it is a `prediction` with nothing changed."""
        return self.existing is not None and self.classifier is self.existing.in_use

    @property
    def aims_at_goal(self) -> bool:
        return any(map(_aims_at_goal, self.chain))

    @cached_property
    def shared_fit(self) -> str:
        """Equal for variants that start from the same fit. A post-processor wraps that fit."""
        return str(spell_chain([step for step in self.steps if not _starts_from_a_fit(step)]))

    @property
    def is_shared_fit(self) -> bool:
        return self.existing is None and not any(map(_starts_from_a_fit, self.steps))

    @property
    def unmitigated(self) -> "Variant | None":
        return replace(self, chain=(), written=None) if self.classifier else None

    @property
    def repair(self) -> "Variant":
        """The part that changes the training rows."""
        repair = Variant(self.prepare, tuple(s for s in self.chain if s.stage == "pre"), None)
        return replace(repair, written=self.written.repair) if self.written else repair

    @property
    def swept(self) -> dict[str, Any]:
        """The value of each swept argument; the method's name tells namesakes apart."""
        pairs = zip((self.written or self).steps, self.steps, strict=True)
        found = [
            (step.name, key, step.arguments[key])
            for written, step in pairs
            for key, value in written.arguments.items()
            if isinstance(value, Sweep)
        ]
        uses = Counter(key for _, key, _ in found)
        return {key if uses[key] == 1 else f"{name}.{key}": value for name, key, value in found}

    def label(self, threshold: str | None = None) -> str:
        predicts = self.predicting_step
        first = [spell_chain([self.classifier])] if self.classifier else []
        parts = [*(first if predicts else ["Training labels"]), spell_chain(self.chain)]
        text = " + ".join(filter(None, parts))
        text += f" after {spell_chain(self.prepare)}" if self.prepare else ""
        if threshold:
            return f"{text} at threshold {threshold}"
        only_threshold = self.existing and not self.chain and not self.is_in_use
        return f"{text} with a new threshold" if only_threshold else text

    def keys(self, study: str, repeat: int, threshold: str | None = None) -> Keys:
        predicts = self.predicting_step
        return Keys(
            study=study,
            variant=self.label(threshold),
            classifier=spell_chain([predicts]) if predicts else None,
            mitigation=spell_chain(self.chain),
            prepare=spell_chain(self.prepare),
            threshold=threshold,
            repeat=repeat,
        )

    def calls(self) -> Steps:
        predicts = self.predicting_step
        return Steps(
            classifier=_call(predicts) if predicts else None,
            mitigation=list(map(_call, self.chain)),
            prepare=list(map(_call, self.prepare)),
        )


def _call(step: Step) -> Call:
    return call_of(step.name, step.arguments)


def _aims_at_goal(step: Step) -> bool:
    return step.name in MITIGATIONS and MITIGATIONS[step.name].aims_at_goal


def _starts_from_a_fit(step: Step) -> bool:
    return step.stage == "post" or _aims_at_goal(step)


def spell_chain(steps: Sequence[Step]) -> str | None:
    return " then ".join(spell_call(step.name, step.arguments) for step in steps) or None


def expand(experiment: Experiment, existing: Sequence[Existing] = ()) -> list[Variant]:
    """Every variant once, each classifier's unmitigated form before its mitigated ones."""
    prepare = tuple(experiment.prepare)
    chains = [tuple(chain) for chain in experiment.mitigations]
    own = [chain for chain in chains if any(step.stage == "own" for step in chain)]
    wrapping = [(), *(chain for chain in chains if chain not in own)]
    written = []
    for one in existing:
        written.append(Variant((), (), one.in_use, existing=one))
        written += [
            Variant((), chain, one.inner, existing=one)
            for chain in wrapping
            if (_all_at("post", chain) if chain else one.scored and experiment.threshold)
        ]
    classifiers: Sequence[Step | None] = experiment.classifiers or [None]
    if existing and not experiment.classifiers:
        wrapping = [chain for chain in chains if _all_at("pre", chain)]
    written += [Variant(prepare, chain, step) for step in classifiers for chain in wrapping]
    written += [Variant(prepare, chain, None) for chain in own]
    variants = (variant for form in written for variant in _sweep(form))
    return list({variant.label(): variant for variant in variants}.values())


def round_count(experiment: Experiment) -> int:
    split = experiment.dataset.split
    return experiment.repeat * (split.count if isinstance(split, Folds) else 1)


def _all_at(stage: str, chain: Chain) -> bool:
    return all(step.stage == stage for step in chain)


def _sweep(written: Variant) -> Iterator[Variant]:
    last = written.classifier
    classifiers = _values_of(last) if last and not written.existing else [last]
    for prepare in product(*map(_values_of, written.prepare)):
        for classifier in classifiers:
            for chain in product(*map(_values_of, written.chain)):
                yield Variant(prepare, chain, classifier, written, written.existing)


def _values_of(step: Step) -> list[Step]:
    choices = [v.values if isinstance(v, Sweep) else [v] for v in step.arguments.values()]
    steps = []
    for values in product(*choices):
        arguments = dict(zip(step.arguments, values, strict=True))
        lacked = any(arguments[name] in absent for name, absent in step.lacks.items())
        steps.append(Step(step.name, None if lacked else step.function, step.stage, arguments))
    return steps
