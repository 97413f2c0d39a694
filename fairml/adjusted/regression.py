"""Regresses an outcome on the group and the controls."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import special

from fairml.adjusted.design import GROUP, Design, NoEstimateError
from fairml.adjusted.walk import explained_parts
from fairml.rows import Array

# A fit on so many rows starts that on more near its end.
_START_ROWS = 20_000


@dataclass(frozen=True)
class Effect:
    """A value with its 95% interval, and the p-value against no gap."""

    value: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Adjusted:
    """Unprivileged against privileged. Where there is a `reason`, there is nothing else."""

    reason: str | None = None
    difference: Effect | None = None
    # Of a binary outcome.
    odds_ratio: Effect | None = None
    # The raw difference, and the part of it that each control accounts for. What is left of it is
    # the adjusted difference.
    raw: float | None = None
    explained: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Sample:
    design: Design
    outcome: Array
    # The people on each line, and the weight of each of them.
    people: Array
    weight: Array
    unit: Array | None

    @property
    def mass(self) -> Array:
        return self.people * self.weight


def adjust(
    outcome: Array,
    unprivileged: Array,
    controls: pd.DataFrame,
    *,
    binary: bool,
    weight: Array | None = None,
    frequency: Array | None = None,
    unit: Array | None = None,
) -> Adjusted:
    """The gap among these rows, each of which is on one of the two sides."""
    ones = np.ones(len(outcome))
    people = ones if frequency is None else np.asarray(frequency, np.float64)
    weight = ones if weight is None else weight
    if not (kept := people * weight > 0).all():
        outcome, unprivileged, controls = outcome[kept], unprivileged[kept], controls[kept]
        people, weight, unit = people[kept], weight[kept], None if unit is None else unit[kept]
    if unprivileged.all() or not unprivileged.any():
        return Adjusted("One of the two sides has nobody.")
    try:
        design = Design.of(unprivileged, controls, people)
        design.check(people)
        sample = _Sample(design, np.asarray(outcome, np.float64), people, weight, unit)
        found, coefficients = _logistic(sample) if binary else _linear(sample)
    except NoEstimateError as error:
        return Adjusted(str(error))
    contrast = _contrast(unprivileged.astype(bool), sample.mass)
    parts = explained_parts(design, coefficients, sample.mass, contrast, binary=binary)
    return replace(found, raw=float(contrast @ sample.outcome), explained=parts)


def _linear(sample: _Sample) -> tuple[Adjusted, Array]:
    from statsmodels.regression.linear_model import WLS

    matrix = sample.design.matrix
    fit = WLS(sample.outcome, matrix, sample.mass, hasconst=True).fit()
    inverse, residuals = fit.normalized_cov_params, fit.resid
    if sample.unit is None:
        # HC3. Someone alone in a level has the leverage 1, and tells nothing of the group.
        leverage = sample.weight * np.einsum("ij,ij->i", matrix @ inverse, matrix)
        residuals = residuals / np.where(leverage < 1 - 1e-9, 1 - leverage, np.inf)
    error, freedom = _robust_error(sample, inverse[GROUP], residuals)
    return Adjusted(difference=_effect(fit.params[GROUP], error, freedom)), fit.params


def _logistic(sample: _Sample) -> tuple[Adjusted, Array]:
    sample.design.check_separation(sample.outcome)
    matrix, mass = sample.design.matrix, sample.mass
    rows = slice(None, None, len(matrix) // _START_ROWS or None)
    start = _coefficients(matrix[rows], sample.outcome[rows], mass[rows]) if rows.step else None
    coefficients = _coefficients(matrix, sample.outcome, mass, start)
    if coefficients is None:
        raise NoEstimateError(
            "The controls and the group decide the outcome outright for some people (separation), "
            "so the regression has no finite answer. Leave out the control that does so."
        )
    log_odds, group = matrix @ coefficients, matrix[:, GROUP]
    chance = special.expit(log_odds)
    inverse = np.linalg.inv(matrix.T @ (matrix * (mass * chance * (1 - chance))[:, None]))
    residuals = sample.outcome - chance

    # Everyone's chance as unprivileged and as privileged, and the slopes of their mean difference.
    share = mass / mass.sum()
    inside, outside = (special.expit(log_odds + (s - group) * coefficients[GROUP]) for s in (1, 0))
    gradient = (share * (inside * (1 - inside) - outside * (1 - outside))) @ matrix
    gradient[GROUP] = share @ (inside * (1 - inside))
    difference = _effect(
        share @ (inside - outside), *_robust_error(sample, inverse @ gradient, residuals)
    )
    logarithm = _effect(coefficients[GROUP], *_robust_error(sample, inverse[GROUP], residuals))
    ends = np.exp([logarithm.value, logarithm.low, logarithm.high]).tolist()
    odds_ratio = Effect(ends[0], ends[1], ends[2], logarithm.p_value)
    return Adjusted(difference=difference, odds_ratio=odds_ratio), coefficients


def _coefficients(
    matrix: Array, outcome: Array, mass: Array, start: Array | None = None
) -> Array | None:
    """None where the likelihood has no maximum."""
    try:
        if np.ptp(mass) == 0:
            from statsmodels.discrete.discrete_model import Logit

            model = Logit(outcome, matrix, hasconst=True, check_rank=False)
        else:
            from statsmodels.genmod.families import Binomial
            from statsmodels.genmod.generalized_linear_model import GLM

            model = GLM(outcome, matrix, Binomial(), var_weights=mass / mass.mean(), hasconst=True)
        start = np.zeros(matrix.shape[1]) if start is None else start
        # After the imports, which add filters of their own. Separation becomes a reason.
        with warnings.catch_warnings(action="ignore"):
            fit = model.fit(start, method="newton", maxiter=25, disp=False)
    except np.linalg.LinAlgError:
        return None
    return fit.params if fit.mle_retvals["converged"] and np.isfinite(fit.params).all() else None


def _robust_error(sample: _Sample, direction: Array, residuals: Array) -> tuple[float, float]:
    """The sandwich standard error of one estimate, and its degrees of freedom.

    statsmodels has no sandwich for frequencies and weights together, so this sums each row's
    influence: `direction` is the inverse Hessian times the estimate's gradient.
    """
    influence = sample.weight * residuals * (sample.design.matrix @ direction)
    people, width = sample.people.sum(), len(direction)
    if sample.unit is None:
        return float(np.sqrt(sample.people @ influence**2)), people - width
    by_unit = np.bincount(pd.factorize(sample.unit)[0], sample.people * influence)
    if (units := len(by_unit)) < 5:
        raise NoEstimateError(f"{units} units are too few for an interval.")
    correction = units / (units - 1) * (people - 1) / (people - width)
    return float(np.sqrt(correction * by_unit @ by_unit)), units - 1


def _effect(value: float, error: float, freedom: float) -> Effect:
    margin = special.stdtrit(freedom, 0.975) * error
    p_value = 2 * special.stdtr(freedom, -abs(value) / error) if error else float(value == 0)
    return Effect(float(value), float(value - margin), float(value + margin), float(p_value))


def _contrast(unprivileged: Array, mass: Array) -> Array:
    """Its product with a column is the unprivileged mean less the privileged one."""
    return mass / np.where(unprivileged, mass[unprivileged].sum(), -mass[~unprivileged].sum())
