"""The versions of the libraries that can change a result."""

import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from fairml.version import __version__

# Each module, with the distributions that may provide it.
LIBRARIES = {
    "BlackBoxAuditing": ("BlackBoxAuditing",),
    "aif360": ("aif360",),
    "cloudpickle": ("cloudpickle",),
    "cvxpy": ("cvxpy",),
    "fairlearn": ("fairlearn",),
    "keras": ("keras",),
    "lightgbm": ("lightgbm",),
    "lime": ("lime",),
    "numpy": ("numpy",),
    "onnxruntime": ("onnxruntime",),
    "pandas": ("pandas",),
    "scipy": ("scipy",),
    "sentence_transformers": ("sentence-transformers",),
    "sklearn": ("scikit-learn",),
    "tensorflow": ("tensorflow", "tensorflow-cpu"),
    "torch": ("torch",),
    "xgboost": ("xgboost", "xgboost-cpu"),
}


@cache
def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "fairml": __version__}
    for distributions in LIBRARIES.values():
        for distribution in distributions:
            with suppress(PackageNotFoundError):
                versions[distributions[0]] = version(distribution)
    return versions
