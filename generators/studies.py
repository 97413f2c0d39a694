"""A study of the plan as the Python declaration that the runtime takes."""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass
from typing import Any

from fairml import plan
from fairml.ranges import evenly_spaced

from .backends import Backend
from .datasets import criterion_code
from .support import has, is_library_estimator, lacked_values

# The runtime's classes that read best with their first arguments unnamed.
POSITIONAL = {"Metric": 2, "Requirement": 1, "Select": 3}


@dataclass(frozen=True)
class StudyWriter:
    backend: Backend
    study: plan.Audit | plan.Experiment
    # The script's names for datasets and for methods.
    datasets: Mapping[str, str]
    functions: Mapping[str, str]

    def write(self, value: Any) -> str:
        match value:
            case plan.Dataset():
                return self.datasets[value.name]
            case plan.Chain():
                return self.write(value.steps)
            case plan.Step():
                return self._step(value)
            case plan.Sweep():
                return self._sweep(value)
            case plan.Prediction():
                return f"fm.Decisions({value.column!r}, favorable={_test(value.favorable)})"
            case Mapping():
                return "{" + ", ".join(f"{k!r}: {self.write(v)}" for k, v in value.items()) + "}"
            case list() | tuple():
                return "[" + ", ".join(map(self.write, value)) + "]"
            case _ if is_dataclass(value):
                return f"fm.{type(value).__name__}({', '.join(self._arguments(value))})"
        return repr(value)

    def _arguments(self, value: Any) -> Iterator[str]:
        for index, field in enumerate(fields(value)):
            given = getattr(value, field.name)
            factory = field.default_factory
            default = field.default if factory is MISSING else factory()
            if type(given) is type(default) and given == default:
                continue
            code = repr(list(given)) if field.name == "protect" else self.write(given)
            unnamed = index < POSITIONAL.get(type(value).__name__, 0)
            yield code if unnamed else f"{field.name}={code}"

    def _step(self, step: plan.Step) -> str:
        supported = has(self.backend, step, self.study)
        parts = [repr(step.name), self.functions[step.name] if supported else "None"]
        if not is_library_estimator(step):
            parts.append(repr("own" if step.stage == "estimator" else step.stage))
        if step.arguments:
            parts.append(f"arguments={self.write(step.arguments)}")
        if supported and (lacked := lacked_values(self.backend, step)):
            parts.append(f"lacks={lacked!r}")
        return f"fm.Step({', '.join(parts)})"

    def _sweep(self, sweep: plan.Sweep) -> str:
        first, last, count = sweep.values[0], sweep.values[-1], len(sweep.values)
        if sweep.ends and evenly_spaced(first, last, count) == sweep.values:
            return f"fm.Sweep.evenly({first!r}, {last!r}, count={count})"
        return f"fm.Sweep({self.write(sweep.values)})"


def _test(criterion: plan.Criterion) -> str:
    if criterion.operator == "top":
        return f"fm.Top({criterion.values[0]!r})"
    return "fm.AboveMedian()" if criterion.operator == "above median" else criterion_code(criterion)
