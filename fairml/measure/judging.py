"""Only until its last reader has moved."""

from fairml.measure.assessment import TRIVIAL_BELOW as TRIVIAL_BELOW
