"""Which of a plan's methods a backend has, and what must be installed for them."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fairml.catalog import ESTIMATORS
from fairml.errors import FairMLError
from fairml.language import Checked, Diagnostic
from fairml.language.expressions import Name
from fairml.language.spans import Span
from fairml.phrases import how_to_install
from fairml.plan import Plan, plan_of
from fairml.spec import Audit, Dataset, Experiment, Step, Sweep

from .backends import Backend, all_backends, method_entry

# By the suffix of a model's file: the extra that opens it, and that extra's module.
_MODEL_EXTRAS = {
    ".onnx": ("onnx", "onnxruntime"),
    **dict.fromkeys([".json", ".ubj", ".bst"], ("xgboost", "xgboost")),
    **dict.fromkeys([".txt", ".lgb"], ("lightgbm", "lightgbm")),
}


def is_library_estimator(step: Step) -> bool:
    """Whether it is a class to construct, as against a method that a template writes."""
    return "." in step.name or (
        step.name in ESTIMATORS and not ESTIMATORS[step.name].needs_template
    )


def lacked_values(backend: Backend, step: Step) -> dict[str, list[Any]]:
    """The step's option values that the backend's form of the method does not have."""
    method, entry = backend.method(step.name), method_entry(step.name)
    if method is None or entry is None:
        return {}
    arguments = {parameter.name: parameter.default for parameter in entry.parameters}
    arguments |= step.arguments
    lacked = {}
    for name, available in method.only.items():
        value = arguments[name]
        values = value.values if isinstance(value, Sweep) else [value]
        if absent := [value for value in values if value not in available]:
            lacked[name] = absent
    return lacked


def absence(backend: Backend, step: Step, study: Audit | Experiment) -> str | None:
    """What the backend lacks, where it cannot run the method in this study with any options."""
    if is_library_estimator(step):
        return None
    method, label = backend.method(step.name), study.dataset.label
    if method is None:
        return step.name
    if label and label.task not in method.tasks:
        return f"{step.name} for {label.task}"
    sided = {protected.column for protected in study.dataset.protected if protected.privileged}
    if method.needs_sides and not all(map(sided.issuperset, study.protect)):
        return f"{step.name} for groups with no privileged side"
    return None


def has(backend: Backend, step: Step, study: Audit | Experiment) -> bool:
    """Whether the backend can run the step, for one of its swept values at least."""
    return absence(backend, step, study) is None and all(
        isinstance(sweep := step.arguments.get(name), Sweep) and len(absent) < len(sweep.values)
        for name, absent in lacked_values(backend, step).items()
    )


def lacking(backend: Backend, plan: Plan) -> list[str]:
    """The methods, or options of methods, that the model uses and the backend does not have."""
    names = []
    for study in plan.studies:
        for step in study.steps:
            if absent := absence(backend, step, study):
                names.append(absent)
            elif options := lacked_values(backend, step):
                listed = (f"{key} = {value}" for key in options for value in options[key])
                names.append(f"{step.name}({', '.join(listed)})")
    return list(dict.fromkeys(names))


def require_a_mitigation(backends: list[Backend], plan: Plan) -> None:
    """Refuse an experiment of whose mitigations these backends can run none."""
    for study in plan.studies:
        if isinstance(study, Experiment) and not any(_mitigates(b, study) for b in backends):
            able = [other for other in all_backends().values() if _mitigates(other, study)]
            titles = " or ".join(backend.title for backend in backends)
            advice = f" Use the backend {able[0].name}." if able else ""
            raise FairMLError(
                f"No mitigation of the experiment {study.name} is available on {titles}, "
                f"which lacks {', '.join(lacking(backends[0], plan))}.{advice}"
            )


def _mitigates(backend: Backend, study: Experiment) -> bool:
    return any(
        all(has(backend, step, study) for step in (*study.prepare, *chain))
        for chain in study.mitigations or [()]
    )


def _extras_of(dataset: Dataset) -> Iterator[tuple[str, str, str]]:
    """Each column that needs an extra, with that extra and the module to look for."""
    for text in dataset.texts:
        if text.embed:
            yield f"`{text.column}`", "embed", "sentence_transformers"
    for model in dataset.models:
        if needed := _MODEL_EXTRAS.get(Path(model.path or "").suffix.lower()):
            yield f"`{model.name}`", *needed


def missing_extras(backend: Backend, plan: Plan) -> list[str]:
    """A sentence for each method that needs something that is not installed."""
    sentences = [
        f"{subject} needs {module}, which is not installed. {how_to_install(extra)}"
        for dataset in plan.datasets
        for subject, extra, module in _extras_of(dataset)
        if find_spec(module) is None
    ]
    for study in plan.studies:
        for step in study.steps:
            estimator, method = ESTIMATORS.get(step.name), backend.method(step.name)
            extras = [estimator.extra] if estimator and estimator.extra else []
            extras += method.extras if method and has(backend, step, study) else []
            sentences += [
                f"{step.name} needs {extra}, which is not installed. {how_to_install(extra)}"
                for extra in extras
                if find_spec(extra) is None
            ]
    return list(dict.fromkeys(sentences))


def diagnostics_of(checked: Checked) -> list[Diagnostic]:
    """The checker's diagnostics, and a warning for each thing that is left to install."""
    found = list(checked.diagnostics)
    if checked.errors or checked.model is None:
        return found
    blocks = [*checked.model.studies, *checked.datasets.values()]
    names = [node for block in blocks for node in block.walk() if isinstance(node, Name)]
    for sentence in readiness(plan_of(checked)):
        message, _, fix = sentence.partition(" installed. ")
        subject = message.partition(" needs ")[0].strip("`").lower()
        spans = (name.span for name in names if name.text.lower() == subject)
        span = next(spans, Span(checked.document, 0, 0))
        found.append(
            Diagnostic("not-installed", f"{message} installed.", span, fix, severity="warning")
        )
    return found


def readiness(plan: Plan) -> list[str]:
    """What to install before the model runs on every backend."""
    found = (s for backend in all_backends().values() for s in missing_extras(backend, plan))
    return list(dict.fromkeys(found))


def default_backend(plan: Plan) -> Backend:
    """The first backend that has every method, preferring one with nothing left to install."""
    backends = all_backends().values()
    if complete := [backend for backend in backends if not lacking(backend, plan)]:
        return min(complete, key=lambda backend: bool(missing_extras(backend, plan)))
    gaps = "; ".join(f"{b.title} lacks {', '.join(lacking(b, plan))}" for b in backends)
    raise FairMLError(
        f"No one backend has every method of this model: {gaps}. "
        "Use `fairml compare` to run them all, or name one with --backend."
    )
