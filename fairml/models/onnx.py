"""ONNX models, as exported from scikit-learn, PyTorch and others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairml.errors import FairMLError
from fairml.models.adapters import Adapter

_TYPES = {"float": np.float32, "double": np.float64, "string": object}


@dataclass(eq=False)
class Onnx(Adapter):
    content: bytes

    def __getstate__(self) -> dict[str, bytes]:
        # A session cannot be pickled.
        return {"content": self.content}

    def open(self) -> None:
        """Fail now if the file is damaged or a library is absent."""
        _ = self._session, self.classes

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])

    @property
    def columns(self) -> Sequence[str] | int:
        first, *others = inputs = self._session.get_inputs()
        if not others and len(first.shape) == 2 and first.shape[1] != 1:
            if not isinstance(first.shape[1], int):
                raise FairMLError("Its input has no fixed number of columns.")
            return first.shape[1]
        return [each.name for each in inputs]

    @cached_property
    def classes(self) -> Sequence[Any]:
        """Those that a classifier's node lists. A network's are the places of its outputs."""
        import onnx

        for node in onnx.load_from_string(self.content).graph.node:
            for each in node.attribute:
                if each.name.startswith("classlabels_"):
                    return [*each.ints, *(text.decode() for text in each.strings)]
        return ()

    def predict(self, table: pd.DataFrame) -> Any:
        values = np.asarray(self._run(table)[0])
        return values.argmax(axis=1) if _has_classes(values) else values

    def probabilities(self, table: pd.DataFrame) -> pd.DataFrame | None:
        values = self._run(table)[-1]
        if isinstance(values, list):
            return pd.DataFrame(values)
        if not _has_classes(values):
            return None
        if (values < 0).any() or not np.allclose(values.sum(axis=1), 1, atol=1e-3):
            raise FairMLError("Its outputs are not probabilities. Export it with a final softmax.")
        return pd.DataFrame(values, columns=self.classes or None)

    def _run(self, table: pd.DataFrame) -> list[Any]:
        inputs = self._session.get_inputs()
        pieces = [table] if len(inputs) == 1 else [table[[name]] for name in table]
        feed = {}
        for each, piece in zip(inputs, pieces, strict=True):
            kind = each.type.removeprefix("tensor(").removesuffix(")")
            values = piece.to_numpy(_TYPES.get(kind, kind))
            feed[each.name] = values if len(each.shape) == 2 else values.ravel()
        if inputs[0].shape[0] != 1:
            return self._session.run(None, feed)
        # Exporters fix the number of rows at that of their example unless told otherwise.
        rows = [
            self._session.run(None, {name: values[[row]] for name, values in feed.items()})
            for row in range(len(table))
        ]
        return [
            [row[0] for row in output] if isinstance(output[0], list) else np.concatenate(output)
            for output in zip(*rows, strict=True)
        ]


def _has_classes(values: Any) -> bool:
    return values.ndim == 2 and values.shape[1] > 1
