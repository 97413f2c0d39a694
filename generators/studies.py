"""A study of the plan as the Python declaration that the runtime takes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from fairml.plan import Filter
from fairml.spec import Among, Audit, Dataset, Experiment, Step

from .backends import Backend
from .datasets import column_kinds
from .declarations import DeclarationWriter, Verbatim
from .expressions import ExpressionWriter
from .support import has, is_library_estimator, lacked_values


class StudyWriter(DeclarationWriter):
    def __init__(
        self,
        backend: Backend,
        study: Audit | Experiment,
        datasets: Mapping[str, str],
        functions: Mapping[str, str],
    ) -> None:
        """`datasets` and `functions` are the script's names for datasets and for methods."""
        super().__init__()
        self.backend, self.study = backend, study
        self.datasets, self.functions = datasets, functions

    def write(self, value: Any) -> str:
        match value:
            case Dataset():
                return self.datasets[value.name]
            case Step():
                return self._step(value)
            case Among():
                return self._among(value)
        return super().write(value)

    def _among(self, among: Among) -> str:
        writer = ExpressionWriter()
        keep: Any = Verbatim(f"lambda table: {writer.all_of(cast(Filter, among.keep).conditions)}")
        kinds = column_kinds(writer, self.study.dataset)
        return self.construction(replace(among, keep=keep, **kinds))

    def _step(self, step: Step) -> str:
        supported = has(self.backend, step, self.study)
        parts = [repr(step.name), self.functions[step.name] if supported else "None"]
        if not is_library_estimator(step):
            parts.append(repr("own" if step.stage == "estimator" else step.stage))
        if step.arguments:
            parts.append(f"arguments={self.write(step.arguments)}")
        if supported and (lacked := lacked_values(self.backend, step)):
            parts.append(f"lacks={lacked!r}")
        return f"fm.Step({', '.join(parts)})"
