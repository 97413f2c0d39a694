"""FairML: a small language for measuring and reducing bias in machine learning."""

__version__ = "0.1.0"
