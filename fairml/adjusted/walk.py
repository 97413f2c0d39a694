"""The walk from the raw gap to the adjusted one, control by control."""

import numpy as np
from scipy import special

from fairml.adjusted.design import GROUP, INTERCEPT, Design
from fairml.rows import Array


def explained_parts(
    design: Design, coefficients: Array, mass: Array, contrast: Array, *, binary: bool
) -> dict[str, float]:
    """Each control's part of the raw gap less the adjusted one. They come from one fit, so their
    order plays no role.

    For least squares a part is the control's coefficient times the groups' difference in it
    (Gelbach 2016). For a logistic fit each row's terms are first scaled by the slope of the line
    from the average row's chance to its own, which makes the parts add up exactly.
    """
    matrix = design.matrix
    means = mass @ matrix / mass.sum()
    if binary:
        controls = slice(GROUP + 1, None)
        centre = means[controls] @ coefficients[controls]
        distance = matrix[:, controls] @ coefficients[controls] - centre
        privileged = coefficients[INTERCEPT] + centre
        # The average marginal effect counts everyone on both sides, hence this mix of two curves.
        contrast = contrast * (
            means[GROUP] * logistic_slope(privileged, distance)
            + (1 - means[GROUP]) * logistic_slope(privileged + coefficients[GROUP], distance)
        )
    terms = (contrast @ matrix - contrast.sum() * means) * coefficients
    return {name: float(terms[place].sum()) for name, place in design.places.items()}


def logistic_slope(start: float, distance: Array) -> Array:
    """The mean slope of the logistic curve from `start` to each `distance` further on."""
    chance = special.expit(start)
    near = np.abs(distance) < 1e-8
    rise = special.expit(start + distance) - chance
    return np.where(near, chance * (1 - chance), rise / np.where(near, 1, distance))
