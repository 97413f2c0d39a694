"""An experiment's classifiers, chains and sweeps, expanded into variants."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from fairml.results import Record
from fairml.spec.clauses import Sweep, spell_call
from fairml.spec.study import Experiment, Step

Chain = tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class Variant:
    """One thing to fit. Its steps hold single values; `written` holds them with their sweeps."""

    prepare: Chain
    chain: Chain
    # None where the chain has a method that is its own classifier, or only repairs the data.
    classifier: Step | None
    written: "Variant | None" = None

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
    def shared_fit(self) -> str:
        """Equal for variants that differ in their post-processors alone."""
        return str(spell_chain([step for step in self.steps if step.stage != "post"]))

    @property
    def unmitigated(self) -> "Variant | None":
        return Variant(self.prepare, (), self.classifier) if self.classifier else None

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
        return text + (f" at threshold {threshold}" if threshold else "")

    def keys(self, threshold: str | None = None) -> Record:
        predicts = self.predicting_step
        return {
            "variant": self.label(threshold),
            "classifier": spell_chain([predicts]) if predicts else None,
            "mitigation": spell_chain(self.chain),
            "prepare": spell_chain(self.prepare),
            "threshold": threshold,
        }


def spell_chain(steps: Sequence[Step]) -> str | None:
    return " then ".join(spell_call(step.name, step.arguments) for step in steps) or None


def expand(experiment: Experiment) -> list[Variant]:
    """Every variant once, each classifier's unmitigated form before its mitigated ones."""
    prepare = tuple(experiment.prepare)
    chains = [tuple(chain) for chain in experiment.mitigations]
    own = [chain for chain in chains if any(step.stage == "own" for step in chain)]
    wrapping = [(), *(chain for chain in chains if chain not in own)]
    classifiers: Sequence[Step | None] = experiment.classifiers or [None]
    written = [Variant(prepare, chain, step) for step in classifiers for chain in wrapping]
    written += [Variant(prepare, chain, None) for chain in own]
    variants = (variant for form in written for variant in _sweep(form))
    return list({variant.label(): variant for variant in variants}.values())


def _sweep(written: Variant) -> Iterator[Variant]:
    classifiers = _values_of(written.classifier) if written.classifier else [None]
    for prepare in product(*map(_values_of, written.prepare)):
        for classifier in classifiers:
            for chain in product(*map(_values_of, written.chain)):
                yield Variant(prepare, chain, classifier, written)


def _values_of(step: Step) -> list[Step]:
    choices = [v.values if isinstance(v, Sweep) else [v] for v in step.arguments.values()]
    steps = []
    for values in product(*choices):
        arguments = dict(zip(step.arguments, values, strict=True))
        lacked = any(arguments[name] in absent for name, absent in step.lacks.items())
        steps.append(Step(step.name, None if lacked else step.function, step.stage, arguments))
    return steps
