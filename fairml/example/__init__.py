"""A synthetic lending table with a planted bias, and a model that studies it. No row is real."""

from importlib.resources import files

SAMPLE_ROWS = 10_000
MODEL_NAME = "loans.fairml"
DATA_NAME = "data/loans.csv"


def model_text() -> str:
    return files(__name__).joinpath(MODEL_NAME).read_text(encoding="utf-8")
