"""The shapes of catalog entries."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Task = Literal["binary", "multiclass", "regression"]
# "own" is a method that is its own classifier.
Stage = Literal["pre", "in", "post", "own"]
# "by_label" and "by_column" give a number for each of some values of the label, or of some columns.
Kind = Literal[
    "int",
    "float",
    "bool",
    "text",
    "option",
    "column",
    "metric",
    "list",
    "none",
    "by_label",
    "by_column",
]

BINARY: tuple[Task, ...] = ("binary",)
CLASSIFICATION: tuple[Task, ...] = ("binary", "multiclass")
ANY_TASK: tuple[Task, ...] = ("binary", "multiclass", "regression")


@dataclass(frozen=True)
class Parameter:
    """An argument. "float" takes whole numbers too; options, columns and metrics arrive as text."""

    name: str
    kinds: tuple[Kind, ...]
    help: str = ""
    default: Any = None
    required: bool = False
    options: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    exclusive_minimum: bool = False
    exclusive_maximum: bool = False


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    help: str
    parameters: tuple[Parameter, ...] = ()
    tasks: tuple[Task, ...] = BINARY
    # It learns from validation rows, whose values are then in-sample.
    needs_validation: bool = False
    # False where it cannot work on the features that free text gives.
    takes_text: bool = True
    # Given one variant's arguments, defaults included, a sentence on why they cannot go together.
    conflict: Callable[[Mapping[str, Any], Task], str | None] | None = None

    @property
    def needs_template(self) -> bool:
        """Whether a backend has it only where a method template writes it."""
        return True

    def parameter(self, name: str) -> Parameter | None:
        return next((known for known in self.parameters if known.name == name), None)


@dataclass(frozen=True, kw_only=True)
class Estimator(Entry):
    """A classifier or regressor. One without a `path` is written by a method template."""

    path: str | None = None
    takes_weights: bool = True
    takes_seed: bool = True
    fits_sparse_faster: bool = False
    # The option values with which it needs dense features all the same, by parameter.
    dense_with: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # It reads the sides of one grouping, when it decides too.
    needs_sides: bool = False
    extra: str | None = None
    # Constructor arguments that FairML passes unless the model gives its own.
    presets: Mapping[str, Any] = field(default_factory=dict)

    @property
    def needs_template(self) -> bool:
        return not self.path

    def prefers_sparse(self, arguments: Mapping[str, Any]) -> bool:
        dense = any(arguments.get(name) in values for name, values in self.dense_with.items())
        return self.fits_sparse_faster and not dense


@dataclass(frozen=True, kw_only=True)
class Mitigation(Entry):
    stage: Stage
    # The metric whose gap it shrinks under its default parameters.
    target: str
    needs_sides: bool = False
    # It hands sample weights to the rest of the chain.
    emits_weights: bool = False
    # It honours the weights that reach it, or passes them on.
    takes_weights: bool = True
    # It replaces the encoded features, so later steps must not read the source columns.
    changes_features: bool = False
    group_at_decision: bool = False
    # A post-processor that cannot work on bare decisions.
    needs_scores: bool = False
    # False where it decides without a score that could rank people.
    gives_scores: bool = True
    # It searches for what the study requires: it takes every grouping at once, sets its own
    # threshold and leaves a margin.
    aims_at_goal: bool = False

    @property
    def takes_estimated_groups(self) -> bool:
        return self.aims_at_goal and not self.group_at_decision


@dataclass(frozen=True, kw_only=True)
class Metric(Entry):
    family: Literal["performance", "two-sided", "all-groups", "individual", "conditional"]
    # One value per grouping, as against one overall value.
    per_grouping: bool
    needs_sides: bool = False
    needs_labels: bool = True
    needs_predictions: bool = True
    needs_scores: bool = False
    # It cannot be computed from a tally of group, label and decision.
    needs_rows: bool = False
    # It compares the training features before and after a repair.
    needs_repair: bool = False
    # The value with no error or no gap.
    ideal: float | None = None
    bounds: tuple[float | None, float | None] = (None, None)
    customary: tuple[float, float] | None = None
    # The side of the ideal on which a two-sided value harms the unprivileged.
    harms: Literal["below", "above"] | None = None
    # The overall metric that a gap compares between groups, such as "recall".
    rate: str | None = None
    # The nearest metric that needs no privileged side.
    without_sides: str | None = None
    needs_controls: bool = False
    # It has no value for groups that are known only by their probabilities.
    needs_known_groups: bool = False
    # A study without `metrics` measures it, where it applies.
    default: bool = False

    @property
    def needs_template(self) -> bool:
        return False

    def lack(self, task: Task, **has: bool) -> str | None:
        """The first thing that it needs and is not there. What `has` does not name is not asked."""
        if task not in self.tasks:
            return "task"
        needs = {
            "label": self.needs_labels,
            "predictions": self.needs_predictions,
            "scores": self.needs_scores,
            "repair": self.needs_repair,
            "controls": self.needs_controls,
            "groups": self.needs_known_groups,
            "sides": self.needs_sides,
        }
        return next((what for what in needs if needs[what] and not has.get(what, True)), None)


@dataclass(frozen=True, kw_only=True)
class Analysis(Entry):
    # It queries a fitted variant, so an audit cannot use it.
    needs_predictor: bool = False
    # It can also query the fitted model behind a `prediction`, in an audit too.
    takes_fitted_model: bool = False
    # It reads each row's group, which an estimated grouping does not have.
    needs_groups: bool = True
