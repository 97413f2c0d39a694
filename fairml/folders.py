"""Where FairML keeps downloads and cached fits."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`FAIRML_CACHE` if it is set, or else the user's cache folder."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("FAIRML_CACHE") or user_cache_path("fairml", appauthor=False))


def fits_folder() -> Path:
    return cache_folder() / "fits"
